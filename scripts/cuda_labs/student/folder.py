"""Where a student's files are: the assignment, their own source if they have one, and their results."""

from __future__ import annotations

import argparse
import os
from dataclasses import dataclass
from pathlib import Path

from ..assignment import Assignment, find_assignment
from ..errors import UsageError
from ..written import OURS, OWN


@dataclass(frozen=True)
class Folder:
    assignment: Assignment
    results: Path
    source: Path | None

    @property
    def origin(self) -> str:
        return OWN if self.source else OURS

    @property
    def sweep(self) -> Path:
        return self.results / "sweep.csv"

    @property
    def plot(self) -> Path:
        return self.results / "sweep.png"

    @property
    def review(self) -> Path:
        return self.results / "review"

    @property
    def report_text(self) -> Path:
        """With SRC, the assignment's questions; without it, our own report."""
        return self.text("handin/report.md" if self.source else "report.md")

    def text(self, name: str) -> Path:
        """An editable text of the assignment, or the student's copy of it."""
        if self.source and (copy := self.source / Path(name).name).is_file():
            return copy
        return Path(os.path.relpath(self.assignment.directory / name))


def add_folder_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("assignment", metavar="ASSIGNMENT", help="its name or its directory")
    parser.add_argument("--src", default="", metavar="DIR", help="your own code, in place of ours (SRC=)")
    parser.add_argument(
        "--results", default="", metavar="DIR", help="holds the sweep, the report and the archive (RESULTS=)"
    )


def read_folder(arguments: argparse.Namespace) -> Folder:
    assignment = find_assignment(arguments.assignment)
    source = directory("SRC", arguments.src)
    if source and source.samefile(assignment.directory):
        source = None
    return Folder(assignment, Path(os.path.expanduser(arguments.results)), source)


def directory(variable: str, word: str) -> Path | None:
    """Only some shells expand the ~ in `make SRC=~/mine`."""
    path = Path(os.path.expanduser(word))
    if word and not path.is_dir():
        raise UsageError(f"{variable}={word} is not a directory")
    return path if word else None
