"""The bulk downloads of course platforms. Each reader takes the files' names, and returns its students."""

from __future__ import annotations

import contextlib
import math
import re
import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime

from ..handin.archives import SUFFIXES, some
from ..handin.submissions import Person

METADATA = "submission_metadata.yml"
# name_LATE_USER_UPLOAD_essay.pdf, or name_USER_text.html. Anonymous marking puts anon_CODE for name_USER.
CANVAS_FILE = r"_(?:(?P<upload>\d+)_(?P<file>[^/]+)|(?P<page>text\.html|link\.html))"
CANVAS_ANONYMOUS = re.compile(r"(?P<late>LATE_)?(?P<name>anon_[^\W_]+)(?P<id>)" + CANVAS_FILE)
# A name keeps its letters with their combining marks, and may end in a number, as team_1 does.
CANVAS_NAMED = [
    re.compile(rf"(?P<name>[\w\x80-\U0010ffff]*?{end})_(?P<late>LATE_|late_)?(?P<id>\d+){CANVAS_FILE}")
    for end in ("", r"_\d+")
]
LOWEST_CANVAS_ID = 100  # a lower number is more likely a team's
# USER-ASSIGNMENT - Name - Sep 24, 2024 926 PM, and then /FILE or " - FILE".
BRIGHTSPACE = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>[^/]+?) ?- (?P<date>(?:(?! - )[^/])*\d{4}[^/]*?)(?:/| - )(?P<file>.+)"
)
# Name_PARTICIPANT_assignsubmission_file, and then /FILE or _FILE.
MOODLE = re.compile(r"(?P<name>[^/]+?)_(?:(?P<id>\d+)_)?assignsubmission_[a-z]*_?/?(?P<file>.+)")


@dataclass
class Student:
    people: list[Person]
    files: dict[str, str] = field(default_factory=dict)  # the name in the download: the student's name for it
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


def is_code(name: str) -> bool:
    return name.lower().endswith((".cu", *SUFFIXES))


def read_export(names: list[str], read: Callable[[str], str]) -> tuple[str, list[Student]]:
    """The service and its students, or none. What the service added itself goes to a student of no people."""
    if students := _gradescope(names, read(METADATA) if METADATA in names else ""):
        return "Gradescope", students
    for service, reader in (("Moodle", _moodle), ("Brightspace", _brightspace), ("Canvas", _canvas)):
        if students := reader(names):
            return service, students
    return "", []


def _matches(pattern: re.Pattern[str], names: Iterable[str]) -> list[re.Match[str]]:
    return [match for name in names if (match := pattern.fullmatch(name))]


def _canvas(names: list[str]) -> list[Student]:
    readings = [found for name in names if (found := _canvas_readings(name))]
    certain = [found[0] for found in readings if len(found) == 1]
    likeliest = [_likeliest(found, certain) for found in readings]
    if "makefile" in map(str.lower, names) or not _could_be_canvas([found[0] for found in likeliest]):
        return []
    students: dict[Person, Student] = {}
    for match, *others in sorted(likeliest, key=lambda found: int(found[0]["upload"] or 0)):
        person = Person(match["name"], match["id"])
        student = students.setdefault(person, Student([person]))
        student.files[match[0]] = match["file"] or match["page"]
        student.notes = ["late"] if match["late"] else []
        student.doubts += [f"if its id is {other['id']}, rename {match[0]}" for other in others]
    return list(students.values())


def _canvas_readings(name: str) -> list[re.Match[str]]:
    """team_1_101_9001_a.cu may be team_1's a.cu, with the id 101; or team's 9001_a.cu, with the id 1."""
    if match := CANVAS_ANONYMOUS.fullmatch(name):
        return [match]
    short, long = (pattern.fullmatch(name) for pattern in CANVAS_NAMED)
    if not short:
        return []
    if short["late"] or not long or long["name"] != f"{short['name']}_{short['id']}":
        return [short]
    return [long] if long["late"] else [short, long]


def _likeliest(readings: list[re.Match[str]], certain: list[re.Match[str]]) -> list[re.Match[str]]:
    """Several, if nothing speaks for one. In one course the ids are of a size, and so are the uploads."""
    if len(readings) == 1:
        return readings
    known = {(match["name"], match["id"]) for match in certain}
    if again := [match for match in readings if (match["name"], match["id"]) in known]:
        return again[:1]

    def oddness(match: re.Match[str], part: str) -> float:
        usual = [math.log1p(int(other[part])) for other in certain if other[part]]
        return abs(math.log1p(int(match[part])) - statistics.median(usual)) if usual and match[part] else 0

    if any(match["upload"] and match["id"] for match in certain):
        return [min(readings, key=lambda match: oddness(match, "id") + oddness(match, "upload"))]
    # A school has more uploads than users.
    sound = [
        match for match in readings if LOWEST_CANVAS_ID <= int(match["id"]) < float(match["upload"] or "inf")
    ]
    return sound or readings


def _could_be_canvas(matches: list[re.Match[str]]) -> bool:
    """One student's own files may look alike, as matmul_1024_16_tiled.cu does.

    But in Canvas an id has one name, and only the members of a group share an upload.
    """
    people = {(match["id"], match["name"]) for match in matches if match["id"]}
    uploads = [match for match in matches if match["upload"]]
    files = {(match["upload"], match["file"]) for match in uploads}
    return (
        any(is_code(match[0]) for match in matches)
        and len(people) == len(dict(people))
        and len(files) == len(dict(files))
        and len(uploads) == len({(match["upload"], match["name"]) for match in uploads})
    )


def _moodle(names: list[str]) -> list[Student]:
    students: dict[Person, Student] = {}
    for match in _matches(MOODLE, names):
        person = Person(match["name"], match["id"] or "")
        students.setdefault(person, Student([person])).files[match[0]] = match["file"]
    return list(students.values())


def _brightspace(names: list[str]) -> list[Student]:
    """It keeps every upload. The last one with code counts, with the other files of them all."""
    uploads: dict[Person, list[re.Match[str]]] = {}
    for match in sorted(
        _matches(BRIGHTSPACE, names), key=lambda match: _moment(match["date"]) or datetime.min
    ):
        uploads.setdefault(Person(match["name"], match["id"]), []).append(match)
    students, unused = [], Student([], {"index.html": ""})
    for person, matches in uploads.items():
        dates = list(dict.fromkeys(match["date"] for match in matches if is_code(match[0])))
        latest = {match["file"]: match for match in matches}
        student = Student([person])
        for match in matches:
            if match is latest[match["file"]] and (not is_code(match[0]) or match["date"] == dates[-1]):
                student.files[match[0]] = match["file"]
            else:
                unused.files[match[0]] = match["file"]
        if len(dates) > 1:
            student.notes.append(f"graded the upload of {dates[-1]}, not of {' or '.join(dates[:-1])}")
        replaced = len(student.files) < len(matches)
        if replaced and not all(_moment(match["date"]) for match in matches):
            student.doubts.append("cannot read the dates of its uploads: keep only the last in the download")
        elif lost := [name for name in latest if name.endswith(".cu") and name not in student.files.values()]:
            student.doubts.append(f"only an earlier upload has {some(lost)}")
        students.append(student)
    return [*students, unused] if students else []


def _moment(date: str) -> datetime | None:
    """Its time has no colon, and its order of day and month follows the grader's language."""
    words = re.sub(r"\b(\d{1,2})[:_]?(\d\d)(?= ?[AP]M$|$)", r"\1:\2", date.replace(",", ""))
    for day in ("%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%Y-%m-%d"):
        for time in ("%I:%M %p", "%H:%M"):
            with contextlib.suppress(ValueError):
                return datetime.strptime(words, f"{day} {time}")
    return None


def _gradescope(names: list[str], metadata: str) -> list[Student]:
    """submission_NUMBER folders, and beside them a file that names the students."""
    students = {key: Student(people or [Person(key)]) for key, people in _submitters(metadata).items()}
    for match in _matches(re.compile(r"(submission_\d+)/(.+)"), names):
        students.setdefault(match[1], Student([Person(match[1])])).files[match[0]] = match[2]
    if not metadata and len(students) < 2:
        return []
    return [*(students[key] for key in sorted(students)), Student([], {METADATA: ""})]


def _submitters(metadata: str) -> dict[str, list[Person]]:
    """The little of YAML that this file needs. Names that stand deeper belong to earlier uploads."""
    teams: dict[str, list[dict[str, str]]] = {}
    team: list[dict[str, str]] = []
    section = ""
    for line in metadata.splitlines():
        if match := re.fullmatch(r"(submission_\d+):\s*", line):
            team = teams.setdefault(match[1], [])
        elif match := re.match(r"  :(\w+):", line):
            section = match[1]
        elif section == "submitters" and (match := re.match(r"  ([- ]) :(\w+): *(.*)", line)):
            if match[1] == "-" or not team:
                team.append({})
            team[-1][match[2]] = _unquoted(match[3].strip())
    return {
        key: [Person(one.get("name") or key, one.get("sid", ""), one.get("email", "")) for one in team]
        for key, team in teams.items()
    }


def _unquoted(scalar: str) -> str:
    if scalar[:1] == scalar[-1:] == "'":
        return scalar[1:-1].replace("''", "'")
    if scalar[:1] == scalar[-1:] == '"':
        with contextlib.suppress(UnicodeError):
            return scalar[1:-1].encode("ascii", "backslashreplace").decode("unicode_escape")
    return scalar
