"""The file that a problem runs on: the course's if we are given it, and else our stand-in."""

from __future__ import annotations

import functools
import sys
from dataclasses import dataclass
from pathlib import Path

from ..assignment import ROOT, Assignment, find_data
from ..child import run_child
from ..errors import Failure, note
from ..handin.sources import digest
from .plan import Problem


@dataclass(frozen=True)
class Input:
    path: Path | None
    description: str
    digest: str  # of the file and of the command line


def find_input(assignment: Assignment, problem: Problem, data: Path | None, scratch: Path) -> Input:
    path, description = _locate(assignment, problem, data, scratch)
    parts = [f"{problem.arguments} {problem.options}"]
    if path is not None:
        with path.open("rb") as file:
            parts.append(digest(iter(functools.partial(file.read, 1 << 20), b"")))
    return Input(path, description, digest(part.encode() for part in parts))


def _locate(
    assignment: Assignment, problem: Problem, data: Path | None, scratch: Path
) -> tuple[Path | None, str]:
    if data and problem.course_input:
        path = find_data(data, problem.course_input)
        if path is None:
            raise Failure(
                f"there is no {problem.course_input} in {data}; without DATA=, our stand-in is used"
            )
        return path.absolute(), f"the course's {problem.course_input}"
    if data:
        note(f"DATA is not used for {problem.name}, which takes no file of the course.")
    if "{input}" not in problem.arguments:
        return None, ""
    path, name = stand_in(assignment, problem, scratch), problem.input
    if not problem.course_input:
        note(f"Using our stand-in, {name}, and no file of the course.")
        return path, f"{name}, our stand-in"
    note(f"Using our stand-in for the course's {problem.course_input}; DATA=DIR supplies the real one.")
    words = f"our stand-in for the course's {problem.course_input}"
    return path, words if name == problem.course_input else f"{name}, {words}"


def stand_in(assignment: Assignment, problem: Problem, scratch: Path) -> Path:
    if problem.generate:
        command = [sys.executable, "-B", *problem.generate.split(), str(scratch / problem.input)]
        if (done := run_child(command, cwd=assignment.directory)).problem:
            raise Failure(f"{problem.generate} {done.problem}:\n{done.tail()}")
    if path := find_data(scratch if problem.generate else ROOT / "data", problem.input):
        return path
    raise Failure(f"there is no {problem.input} in {ROOT / 'data'}")
