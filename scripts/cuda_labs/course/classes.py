"""Turns the command line's paths into one named submission for each student.

Every file of a class ends up with a student, or is named in a warning.
"""

from __future__ import annotations

import contextlib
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

    def enter_wrappers(self) -> tuple[str, list[Student]]:
        """Goes down through folders that hold everything, and stops at an export."""
        while True:
            service, students = read_export(self.names, self.read)
            folders = {name.partition("/")[0] + "/" for name in self.names}
            if service or len(folders) != 1 or "/" not in self.names[0]:
                return service, students
            wrapper = folders.pop()
            self.top, self.names = self.top + wrapper, [name[len(wrapper) :] for name in self.names]

    def submission(self, student: Student, service: str = "") -> Submission:
        name = " & ".join(person.name for person in student.people)
        files = tuple((self.top + old, new) for old, new in student.files.items())
        return Submission(name, self.path, files, service, tuple(student.people), tuple(student.notes))


def find_submissions(
    paths: list[Path], proper: Collection[str] = (), outputs: Sequence[Path] = (), each_is: str = ""
) -> list[Submission]:
    """`proper` are the names of a hand-in's sources. `each_is` may settle "one" or "class" for every path."""
    found: list[Submission] = []
    for path in dict.fromkeys(paths):
        if not path.exists():
            raise Failure(f"{path}: no such file or directory")
        members: list[Submission] = []
        if each_is != "one":
            with contextlib.suppress(BadHandin, OSError, *DAMAGE):  # reported when it is graded
                members = _members(path, proper, outputs, each_is == "class")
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
    listing = Listing(path, names)
    service, students = listing.enter_wrappers()
    taken = {name for student in students for name in student.files}
    tops: dict[str, list[str]] = {}
    for name in listing.names:
        if name not in taken:
            tops.setdefault("".join(name.partition("/")[:2]), []).append(name)
    if path.is_dir() and not listing.top and not service:  # a student's folder may be empty
        tops |= {f"{one.name}/": [] for one in path.glob("[!.]*") if one.is_dir() and not any(one.iterdir())}
    holders = [top for top, files in tops.items() if any(map(is_code, files))]

    if not (service or is_class):
        if len(holders) == 1 and is_archive(inner := path / listing.top / holders[0]):
            return _members(inner, proper, outputs, False)
        if not _looks_like_class(listing, holders, proper):
            return []
    others = [top for top in tops if top in holders or top.endswith("/")]
    late = [Student([Person(top[:-1] if top.endswith("/") else _without_type(top))]) for top in others]
    for student, top in zip(late, others):
        student.files = {name: name.removeprefix(top) or name for name in tops[top]}
    if strays := [top for top in tops if top not in others and not _give_to_namesake(top, late)]:
        note(printable(f"warning: in {path}, these files belong to no hand-in: {', '.join(strays)}"))

    members = [listing.submission(student, service) for student in students if student.people]
    members += [listing.submission(student) for student in late]
    how = (
        f", as {service} exports them." if service else "." if is_class else "; --one would take it for one."
    )
    note(printable(f"{path} holds {len(members)} hand-in{'s' * (len(members) != 1)}{how}"))
    return sorted(members, key=lambda member: member.name)


def _looks_like_class(listing: Listing, holders: list[str], proper: Collection[str]) -> bool:
    """Loose sources can be one program unless two of them define the same kernel, or both have a main."""
    loose = [top for top in holders if top.endswith(".cu")]
    parts = [name.removesuffix(".cu") for name in proper] * (len(proper) > 1)  # of one hand-in
    part_of = {top: next((part for part in parts if part in top), "") for top in loose}
    rivals = Counter((part_of[top], name) for top in loose for name in entry_points(listing.read(top)))
    packed, programs = len(holders) - len(loose), max([*rivals.values(), int(bool(loose))])
    if packed + programs < 2:
        return False
    if not any(name in (*MAKEFILES, *proper) for name in listing.names):
        return True
    if max(packed, programs) > 1:
        note(
            printable(
                f"warning: {listing.path} is graded as one hand-in, but could be a class: "
                f"{', '.join(holders)}. Say --class or --one to settle it."
            )
        )
    return False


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
    taken: set[str] = set()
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
        count = names[submission.name.casefold()] = names[submission.name.casefold()] + 1
        unique.append(replace(submission, name=submission.name + f" ({count})" * (count > 1), folder=folder))
    return unique
