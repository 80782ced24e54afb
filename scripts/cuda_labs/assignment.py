"""An assignment is a directory with reference cases. What the tools know of it, they read from there."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import Failure, UsageError

SCRIPTS = Path(__file__).resolve().parents[1]
ROOT = SCRIPTS.parent


@dataclass(frozen=True)
class Case:
    """A row of a cases file; scripts/run-cases describes the columns."""

    name: str
    points: int
    arguments: tuple[str, ...]
    expected: str


@dataclass(frozen=True)
class Assignment:
    directory: Path

    @property
    def name(self) -> str:
        return self.directory.name

    def section(self, key: str) -> Any:
        """One top-level entry of assignment.json."""
        path = self.directory / "assignment.json"
        try:
            return json.loads(path.read_text(encoding="utf-8"))[key]
        except (FileNotFoundError, KeyError):
            raise Failure(f'{self.name} has no "{key}" in its assignment.json') from None
        except (ValueError, TypeError) as error:
            raise Failure(f"{path} is not a JSON object: {error}") from None

    def cases(self, course: bool = False) -> list[Case]:
        """The cases on our own inputs, or on the course's files."""
        return read_cases(self.directory / "reference" / ("course-cases.tsv" if course else "cases.tsv"))


def read_cases(path: Path) -> list[Case]:
    cases = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        fields = [field for field in line.split("\t") if field]
        if not fields or fields[0] == "name" or line.startswith("#"):
            continue
        if len(fields) != 4 or not fields[1].isdecimal():
            raise Failure(f"{path}:{number}: expected name, points, arguments and expected, between tabs")
        cases.append(Case(fields[0], int(fields[1]), tuple(fields[2].split()), fields[3]))
    return cases


def is_assignment(directory: Path) -> bool:
    return (directory / "assignment.json").is_file() or (directory / "reference" / "cases.tsv").is_file()


def all_assignments() -> list[Assignment]:
    return [Assignment(directory) for directory in sorted(ROOT.iterdir()) if is_assignment(directory)]


def find_assignment(word: str) -> Assignment:
    """By its name, or by the path of its directory (`.` from inside it)."""
    for directory in (ROOT / word, Path(word)) if word not in (".", "..") else (Path(word),):
        if is_assignment(directory):
            return Assignment(directory.resolve())
    names = ", ".join(assignment.name for assignment in all_assignments())
    raise UsageError(f"{word!r} is not an assignment; there are: {names}")


def find_data(directory: Path, name: str) -> Path | None:
    """What {data}/NAME stands for: a file in the directory, or one level below it."""
    folders = [directory, *sorted(directory.iterdir())]
    return next((folder / name for folder in folders if (folder / name).is_file()), None)
