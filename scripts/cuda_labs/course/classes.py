"""Turns the command line's paths into one named submission for each student.

Every file of a class ends up with a student, or is named in a warning.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from os.path import commonprefix
from pathlib import Path

from ..child import MIB
from ..errors import Failure, note
from ..handin.archives import DAMAGE, BadHandin, entries, is_archive, is_clutter, without_suffix
from ..handin.sources import MAKEFILES, entry_points
from ..handin.submissions import Person, Submission
from ..judge.feedback import printable
from ..text import decode
from .exports import Student, is_code, read_export
from .results import SUMMARY


@dataclass
class Listing:
    """The files in a directory or an archive, by their names below the folder `top`."""

    path: Path
    names: list[str]
    top: str = ""

    def read(self, name: str) -> str:
        for entry in entries(self.path):
            if entry.name == self.top + name and entry.is_file and (file := entry.open()):
                with file:
                    return decode(file.read(256 * MIB))[0]
        return ""

    def tops(self, without: Collection[str] = ()) -> dict[str, list[str]]:
        """Each file and each folder/ at the top, with the files that it stands for."""
        tops: dict[str, list[str]] = {}
        for name in self.names:
            if name not in without:
                tops.setdefault("".join(name.partition("/")[:2]), []).append(name)
        return tops

    def inside(self) -> Listing | None:
        """If one folder holds everything."""
        tops = list(self.tops())
        if len(tops) != 1 or not tops[0].endswith("/"):
            return None
        return Listing(self.path, [name.removeprefix(tops[0]) for name in self.names], self.top + tops[0])

    def submission(self, student: Student, service: str = "") -> Submission:
        name = " & ".join(person.name for person in student.people)
        files = tuple((self.top + old, new) for old, new in student.files.items())
        people, notes, doubts = tuple(student.people), tuple(student.notes), tuple(student.doubts)
        return Submission(name, self.path, files, service, people, notes, doubts)


def find_submissions(
    paths: list[Path], proper: Collection[str] = (), outputs: Sequence[Path] = (), each_is: str = ""
) -> list[Submission]:
    """`proper` are the names of a hand-in's sources. `each_is` may settle "one" or "class" for every path."""
    found: list[Submission] = []
    for path in dict.fromkeys(paths):
        if not path.exists():
            raise Failure(f"{path}: no such file or directory")
        try:
            members = [] if each_is == "one" else _members(path, proper, outputs, each_is == "class")
        except (BadHandin, *DAMAGE) as error:
            if each_is == "class":
                raise Failure(f"cannot read {path}: {error}. Download it again, or unpack it.") from None
            members = []  # it may be one student's, and goes to review when it is graded
        if each_is == "class" and not members:
            raise Failure(f"{path} holds no hand-in")
        name = path.resolve().name if path.is_dir() else _without_type(path.name)
        found += members or [Submission(name, path)]
    return _made_unique(found)


def _without_type(name: str) -> str:
    return without_suffix(name).removesuffix(".cu") or name


def _is_ours(path: Path, outputs: Sequence[Path]) -> bool:
    """Also grades.1.csv, if grades.csv is an output."""
    plain = path.with_name(re.sub(r"\.\d+(?=\.\w+$)", "", path.name))
    return path.match("slurm-*.out") or plain.resolve() in [output.resolve() for output in outputs]


def _members(
    path: Path, proper: Collection[str], outputs: Sequence[Path], is_class: bool
) -> list[Submission]:
    """The hand-ins in a directory or archive, or none if it is one itself."""
    names = [entry.name for entry in entries(path) if not is_clutter(entry.name)]
    names = [name for name in names if Path(name).name[:1] != "." and not _is_ours(path / name, outputs)]
    listing = outermost = Listing(path, names)
    service, students = read_export(listing.names, listing.read)
    while not service and (inner := listing.inside()):
        listing = inner
        if inner.top == f"{_without_type(path.name)}/":  # class.zip of the folder class
            outermost = inner
        service, students = read_export(listing.names, listing.read)

    if not service:
        holders = [top for top, files in listing.tops().items() if any(map(is_code, files))]
        if not is_class:
            if len(holders) == 1 and is_archive(archive := path / listing.top / holders[0]):
                return _members(archive, proper, outputs, False)
            if not _looks_like_class(listing, holders, proper):
                return []
        elif _has_own_files(listing, proper) or sum(not top.endswith(".cu") for top in holders) < 2:
            listing = outermost  # the folder that holds everything is the only student's

    members = [listing.submission(student, service) for student in students if student.people]
    members += map(listing.submission, _by_file_names(listing, students))
    said = f"{path} holds {len(members)} {'hand-in' if len(members) == 1 else 'hand-ins'}"
    if service:
        said += f", as {service} exports them"
    elif not is_class:
        said += "; --one would take it for one"
    note(printable(f"{said}."))
    return sorted(members, key=lambda member: member.name)


def _by_file_names(listing: Listing, exported: list[Student]) -> list[Student]:
    """A student for each folder, archive and source that no service has named."""
    tops = listing.tops(without={name for student in exported for name in student.files})
    if listing.path.is_dir() and not listing.top and not exported:  # a student's folder may be empty
        folders = [folder for folder in listing.path.glob("[!.]*") if folder.is_dir()]
        tops |= {f"{folder.name}/": [] for folder in folders if not any(folder.iterdir())}
    students, others = [], []
    for top, files in tops.items():
        if top.endswith("/"):
            students.append(Student([Person(top[:-1])], {name: name.removeprefix(top) for name in files}))
        elif is_code(top):
            students.append(Student([Person(_without_type(top))], {top: top}))
        else:
            others.append(top)
    if strays := [file for file in others if not _give_to_namesake(file, students)]:
        note(printable(f"warning: in {listing.path}, these files belong to no hand-in: {', '.join(strays)}"))
    return students


def _has_own_files(listing: Listing, proper: Collection[str]) -> bool:
    """A Makefile or a source with the course's name lies at the top of a hand-in, and not of a class."""
    return any(name in (*MAKEFILES, *proper) for name in listing.names)


def _looks_like_class(listing: Listing, holders: list[str], proper: Collection[str]) -> bool:
    loose = [top for top in holders if top.endswith(".cu")]
    packed, programs = len(holders) - len(loose), _count_programs(listing, loose, proper)
    if packed + programs < 2:
        return False
    if not _has_own_files(listing, proper):
        return True
    if max(packed, programs) > 1:
        note(
            printable(
                f"warning: {listing.path} is graded as one hand-in, but could be a class: "
                f"{', '.join(holders)}. Say --class or --one to settle it."
            )
        )
    return False


def _count_programs(listing: Listing, sources: list[str], proper: Collection[str]) -> int:
    """Loose sources can be one program unless two of them define the same kernel, or both have a main.

    Where a hand-in has several exercises, each may have a main of its own.
    """
    exercises = [name.removesuffix(".cu") for name in proper] if len(proper) > 1 else []
    definitions: Counter[tuple[str, str]] = Counter()
    for source in sources:
        exercise = next((name for name in exercises if name in source), "")
        definitions.update((exercise, name) for name in entry_points(listing.read(source)))
    return max(definitions.values(), default=1) if sources else 0


def _give_to_namesake(file: str, students: list[Student]) -> bool:
    """Lee-Ann-report.pdf goes with Lee-Ann-assign4.tar.gz, if no other name starts as much like it."""

    def words(name: str) -> list[str]:
        return re.findall(r"[^\W_]+", name.casefold())

    shared = [len(commonprefix([words(file), words(student.people[0].name)])) for student in students]
    if not any(shared) or shared.count(max(shared)) > 1:
        return False
    students[shared.index(max(shared))].files[file] = file
    return True


def _made_unique(submissions: list[Submission]) -> list[Submission]:
    """A folder holds a grader's edits, so it must not pass to a namesake who hands in later."""

    def safe(text: str) -> str:
        return re.sub(r"[^\w.-]+", "_", text).strip("._-")[:60] or "submission"

    namesakes = Counter(safe(submission.name).casefold() for submission in submissions)
    names: Counter[str] = Counter()
    identities: Counter[str] = Counter()
    taken = {SUMMARY}
    unique = []
    for submission in submissions:
        stem = safe(submission.name)
        if namesakes[stem.casefold()] > 1 and (key := submission.id or submission.email):
            stem += f"-{safe(key)}"
        number, folder = 1, stem
        while folder.casefold() in taken:
            number += 1
            folder = f"{stem}-{number}"
        taken.add(folder.casefold())
        name = _numbered(submission.name, names)
        identity = _numbered(submission.id or submission.email or name, identities)
        unique.append(replace(submission, name=name, folder=folder, identity=identity))
    return unique


def _numbered(name: str, seen: Counter[str]) -> str:
    seen[name.casefold()] += 1
    count = seen[name.casefold()]
    return name if count == 1 else f"{name} ({count})"
