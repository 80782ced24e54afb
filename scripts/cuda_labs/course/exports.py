"""The bulk downloads of course platforms. Each reader takes the files' names, and returns its students."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime

from ..handin.archives import SUFFIXES
from ..handin.submissions import Person

METADATA = "submission_metadata.yml"
# name_LATE_USER_FILE_essay.pdf, or name_USER_text.html. Anonymous marking puts anon_CODE for name_USER.
CANVAS = re.compile(
    r"(?:anon_(?P<code>[^\W_]+)|LATE_anon_(?P<late_code>[^\W_]+)|(?P<name>\w*?)_(?P<late>LATE_|late_)?(?P<id>\d+))"
    r"_(?:(?P<upload>\d+)_(?P<file>[^/]+)|(?P<page>text\.html|link\.html))"
)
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
    """One student's own files may look alike, as matmul_1024_16_tiled.cu does."""
    matches = _matches(CANVAS, names)
    uploads = [match["upload"] for match in matches if match["upload"]]
    if (
        not any(is_code(match[0]) for match in matches)
        or len(set(uploads)) < len(uploads)
        or "makefile" in map(str.lower, names)
    ):
        return []
    students: dict[str, Student] = {}
    for match in sorted(matches, key=lambda match: int(match["upload"] or 0)):
        code = match["code"] or match["late_code"]
        person = Person(f"anon_{code}") if code else Person(match["name"], match["id"])
        student = students.setdefault(code or person.id, Student([person]))
        student.files[match[0]] = match["file"] or match["page"]
        student.notes = ["late"] * bool(match["late"] or match["late_code"])
    return list(students.values())


def _moodle(names: list[str]) -> list[Student]:
    students: dict[Person, Student] = {}
    for match in _matches(MOODLE, names):
        person = Person(match["name"], match["id"] or "")
        students.setdefault(person, Student([person])).files[match[0]] = match["file"]
    return list(students.values())


def _brightspace(names: list[str]) -> list[Student]:
    """It keeps every upload. The last one with code counts, with the other files of them all."""
    uploads: dict[Person, list[re.Match[str]]] = {}
    for match in sorted(_matches(BRIGHTSPACE, names), key=lambda match: _moment(match["date"])):
        uploads.setdefault(Person(match["name"], match["id"]), []).append(match)
    students, unused = [], Student([], {"index.html": ""})
    for person, matches in uploads.items():
        dates = list(dict.fromkeys(match["date"] for match in matches if is_code(match[0])))
        student = Student([person])
        for match in matches:
            earlier = is_code(match[0]) and match["date"] != dates[-1]
            (unused if earlier else student).files[match[0]] = match["file"]
        if len(dates) > 1:
            student.notes.append(f"graded the upload of {dates[-1]}, not of {' or '.join(dates[:-1])}")
        students.append(student)
    return [*students, unused] if students else []


def _moment(date: str) -> datetime:
    """Its time has no colon, and its order of day and month follows the grader's language."""
    words = re.sub(r"\b(\d{1,2})[:_]?(\d\d)(?= ?[AP]M$|$)", r"\1:\2", date.replace(",", ""))
    for day in ("%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%Y-%m-%d"):
        for time in ("%I:%M %p", "%H:%M"):
            with contextlib.suppress(ValueError):
                return datetime.strptime(words, f"{day} {time}")
    return datetime.min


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
