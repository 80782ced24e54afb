"""Turns the command line's paths into one named submission for each student."""

from __future__ import annotations

import contextlib
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import Failure, note
from .archives import DAMAGE, RESULTS_MARK, SUFFIXES, BadHandin, entries, is_archive, unpack, without_suffix

METADATA = "submission_metadata.yml"


@dataclass(frozen=True)
class Submission:
    name: str
    source: Path
    prefix: str = ""  # its folder, if `source` is an export that holds the whole class
    folder: str = ""  # a name for its results that is safe and unique

    def unpack(self, target: Path) -> list[str]:
        """Also opens the archives inside it, until there is source code. Returns notes."""
        notes = unpack(self.source, target, self.prefix)
        for _ in range(2):
            if any(target.rglob("*.cu")):
                break
            for inner in sorted(filter(is_archive, target.rglob("*")))[:4]:
                notes += unpack(inner, inner.with_name(f"{inner.name}.files"))
                inner.unlink()
        return notes


def digest(tree: Path) -> str:
    total = hashlib.sha256()
    for path in sorted(filter(Path.is_file, tree.rglob("*"))):
        total.update(bytes(path.relative_to(tree)) + b"\0" + hashlib.sha256(path.read_bytes()).digest())
    return total.hexdigest()


def find_submissions(
    paths: list[Path], outputs: Sequence[Path] = (), single: bool = False
) -> list[Submission]:
    """With `single`, a folder is never taken for a folder of hand-ins. `outputs` are no hand-ins."""
    found: list[Submission] = []
    for path in dict.fromkeys(paths):
        if not path.exists():
            raise Failure(f"{path}: no such file or directory")
        if export := _export(path):
            found += export
        elif not single and len(members := _members(path, outputs)) > 1:
            note(f"{path} holds {len(members)} hand-ins.")
            found += [Submission(without_suffix(member.name), member) for member in members]
        else:
            if not single and (count := _handins_packed_in(path)) > 1:
                note(
                    f"warning: {path} seems to hold {count} hand-ins, but is graded as one. Unpack it first."
                )
            found.append(
                Submission(without_suffix(path.resolve().name if path.is_dir() else path.name), path)
            )
    return _made_unique(found)


def _members(path: Path, outputs: Sequence[Path]) -> list[Path]:
    """The hand-ins in a directory that is not one itself."""
    if not path.is_dir() or any(path.glob("*.cu")) or any(path.glob("[Mm]akefile")):
        return []
    children = [child for child in sorted(path.iterdir()) if not child.name.startswith((".", "__MACOSX"))]
    sources = [child for child in children if is_archive(child) or _holds_handin(child)]
    if len(sources) < 2:
        return []
    # Once it is plain that this is a class, a student who sent something else gets a row too.
    ours = {output.resolve() for output in outputs}
    return [
        child
        for child in children
        if child.resolve() not in ours
        and not child.match("slurm-*.out")
        and not (child / RESULTS_MARK).exists()
    ]


def _holds_handin(path: Path) -> bool:
    return path.is_dir() and any(inner.suffix == ".cu" or is_archive(inner) for inner in path.rglob("*"))


def _handins_packed_in(path: Path) -> int:
    """Other services than Gradescope export a class as an archive of archives, or of folders."""
    places = set()
    with contextlib.suppress(BadHandin, OSError, *DAMAGE):  # reported when it is graded
        for file in (Path(entry.name) for entry in (entries(path) if path.is_file() else ())):
            if not file.name.startswith(".") and file.name.lower().endswith((".cu", *SUFFIXES)):
                places.add(file.parent if file.suffix == ".cu" else file)
    return sum(places.isdisjoint(place.parents) for place in places)  # a folder inside a hand-in is its own


def _export(path: Path) -> list[Submission]:
    """Gradescope's export has submission_NUMBER folders, and beside them a file that names the students."""
    folders: dict[str, str] = {}
    metadata = ""
    with contextlib.suppress(BadHandin, OSError, *DAMAGE):  # reported when it is graded
        for entry in entries(path):
            if match := re.match(r"((?:\./)?(?:assignment_[^/]*/)?(submission_\d+)/)", entry.name):
                folders[match[2]] = match[1]
            elif re.fullmatch(rf"(\./)?(assignment_[^/]*/)?{METADATA}", entry.name) and (
                file := entry.open()
            ):
                with file:
                    metadata = file.read(1 << 28).decode(errors="replace")
    if not metadata and len(folders) < 2:
        return []
    names = read_submitters(metadata)
    return [
        Submission(" & ".join(names.get(key) or [key]), path, folders.get(key, f"{key}/"))
        for key in sorted({*folders, *names}, key=lambda key: (names.get(key) or [key], key))
    ]


def read_submitters(metadata: str) -> dict[str, list[str]]:
    """The little of YAML that this file needs. Names that stand deeper belong to earlier uploads."""
    names: dict[str, list[str]] = {}
    current: list[str] = []
    section = ""
    for line in metadata.splitlines():
        if match := re.fullmatch(r"(submission_\d+):\s*", line):
            current = names.setdefault(match[1], [])
        elif match := re.match(r"  :(\w+):", line):
            section = match[1]
        elif section == "submitters" and (match := re.match(r"  [- ] :name: +(\S.*)", line)):
            current.append(_unquoted(match[1].strip()))
    return names


def _unquoted(scalar: str) -> str:
    if scalar[0] == scalar[-1] == "'":
        return scalar[1:-1].replace("''", "'")
    if scalar[0] == scalar[-1] == '"':
        with contextlib.suppress(UnicodeError):
            return scalar[1:-1].encode("ascii", "backslashreplace").decode("unicode_escape")
    return scalar


def _made_unique(submissions: list[Submission]) -> list[Submission]:
    taken: set[str] = set()
    unique = []
    for submission in submissions:
        stem = re.sub(r"[^\w.-]+", "_", submission.name).strip("._-")[:60] or "submission"
        number, folder = 1, stem
        while folder.casefold() in taken:
            number += 1
            folder = f"{stem}-{number}"
        taken.add(folder.casefold())
        name = submission.name + (f" ({number})" if number > 1 else "")
        unique.append(replace(submission, name=name, folder=folder))
    return unique
