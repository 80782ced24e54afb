"""An assignment is a directory with an assignment.json. What the tools know of it, they read from there."""

from __future__ import annotations

import difflib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import Failure, UsageError
from .text import read_text

SCRIPTS = Path(__file__).resolve().parents[1]
ROOT = SCRIPTS.parent
DOCS = ROOT / "docs"


@dataclass(frozen=True)
class ReferenceCase:
    """A row of a cases file; scripts/run-cases describes the columns."""

    name: str
    points: int
    arguments: tuple[str, ...]
    expected: str

    @property
    def takes_an_option(self) -> bool:
        return any(word.startswith("--") for word in self.arguments)


@dataclass(frozen=True)
class Assignment:
    directory: Path

    @property
    def name(self) -> str:
        return self.directory.name

    @property
    def description(self) -> dict[str, Any]:
        """Its assignment.json."""
        path = self.directory / "assignment.json"
        try:
            content = json.loads(read_text(path)) if path.is_file() else {}
        except json.JSONDecodeError as error:
            raise Failure(f"{path}:{error.lineno}:{error.colno}: this is not JSON: {error.msg}") from None
        if not isinstance(content, dict):
            raise Failure(f"{path} is not a JSON object")
        return content

    def section(self, key: str) -> Any:
        """One top-level entry of assignment.json."""
        description = self.description
        if key not in description:
            alike = difflib.get_close_matches(key, description, 1)
            hint = f'; is "{alike[0]}" meant to be that?' if alike else ""
            raise Failure(f'{self.name} has no "{key}" in its assignment.json{hint}')
        return description[key]

    def cases(self, course: bool = False) -> list[ReferenceCase]:
        """The cases on our own inputs, or on the course's files."""
        return read_cases(self.directory / "reference" / ("course-cases.tsv" if course else "cases.tsv"))


def read_cases(path: Path) -> list[ReferenceCase]:
    cases = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        fields = [field for field in line.split("\t") if field]
        if not fields or fields[0] == "name" or line.startswith("#"):
            continue
        if len(fields) != 4 or not fields[1].isdecimal():
            raise Failure(f"{path}:{number}: expected name, points, arguments and expected, between tabs")
        cases.append(ReferenceCase(fields[0], int(fields[1]), tuple(fields[2].split()), fields[3]))
    return cases


def is_assignment(directory: Path) -> bool:
    return (directory / "assignment.json").is_file() or (directory / "reference" / "cases.tsv").is_file()


def all_assignments() -> list[Assignment]:
    return [Assignment(directory) for directory in sorted(ROOT.iterdir()) if is_assignment(directory)]


def find_assignment(word: str) -> Assignment:
    """By its name, or by the path of its directory (`.` from inside it)."""
    is_path = word in (".", "..") or "/" in word.rstrip("/")
    for directory in [Path(word)] if is_path else [ROOT / word, Path(word)]:
        if is_assignment(directory):
            return _within_reach(Assignment(directory.resolve()))
    if names := ", ".join(assignment.name for assignment in all_assignments()):
        raise UsageError(f"{word!r} is not an assignment; there are: {names}")
    raise UsageError(
        f"{word!r} is not a directory with an assignment.json, and these tools hold no assignment.\n"
        "The six of CUDA Labs come with their answers. For one of them, students get its starter from their\n"
        "teacher, and teachers `git clone` CUDA Labs and run scripts/cuda-labs there.\n"
        f"For an assignment of your own, see {DOCS / 'assignments.md'}."
    )


def _within_reach(assignment: Assignment) -> Assignment:
    """One of ours needs the inputs that lie beside it, and the package has none."""
    its_tools = assignment.directory.parent / "scripts" / "cuda-labs"
    if its_tools.is_file() and not all_assignments() and "solution" not in assignment.section("grading"):
        raise Failure(f"{assignment.name} needs the tools that came with it: run {its_tools} instead")
    return assignment


def find_data(directory: Path, name: str) -> Path | None:
    """What {data}/NAME stands for: a file in the directory, or one level below it."""
    folders = [directory, *sorted(directory.iterdir())]
    return next((folder / name for folder in folders if (folder / name).is_file()), None)
