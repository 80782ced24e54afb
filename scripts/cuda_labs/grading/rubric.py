"""What is run and how it is judged: the rows with points, and "grading" in assignment.json.

docs/graders.md describes the keys.
"""

from __future__ import annotations

import hashlib
import json
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..assignment import ROOT, Assignment, Case, find_data, read_cases
from ..child import run_child
from ..comparison.verdict import Rules
from ..errors import Failure

Grid = tuple[int, int]
HOT = "100.0"
PROBE, PROBE_ANSWER = "probe.csv", "probe-expected.csv"


@dataclass(frozen=True)
class Form:
    """A command line that a hand-in may take. {1}, {2}... are the words of a row's arguments."""

    arguments: str
    writes: str = "{out}"

    @property
    def has_grid(self) -> bool:
        return "{grid}" in self.arguments


@dataclass(frozen=True)
class Row:
    """A rubric row or a probe, which is a small run that costs no points and shows one kind of mistake."""

    name: str
    points: int
    words: tuple[str | Path, ...]  # a Path is an input file
    expected: Path | None  # None: whatever our own hand-in writes
    rules: Rules
    grids: tuple[Grid, ...]
    hint: str = ""


@dataclass(frozen=True)
class Check:
    """A run that can only be judged by what it says of itself."""

    name: str
    program: str
    arguments: str = ""
    source: str = "*.cu"
    target: str = ""
    bare: bool = False
    points: int = 0


@dataclass(frozen=True)
class Rubric:
    assignment: Assignment
    settings: dict[str, Any]
    inputs: str  # a sentence on where they come from
    rows: tuple[Row, ...] = ()
    probes: tuple[Row, ...] = ()
    forms: tuple[Form, ...] = ()
    checks: tuple[Check, ...] = ()

    @property
    def columns(self) -> tuple[Row | Check, ...]:
        return (*self.rows, *self.checks)

    def digest(self) -> str:
        """Changes with anything here that could change a grade."""
        total = hashlib.sha256(json.dumps(self.settings).encode())
        for row in self.rows:
            for part in (row.name, row.points, row.rules, *row.words, row.expected):
                total.update(part.read_bytes() if isinstance(part, Path) else repr(part).encode())
        return total.hexdigest()


def load_rubric(
    assignment: Assignment, scratch: Path, data: Path | None = None, exact: bool = False
) -> Rubric:
    if data and not data.is_dir():
        raise Failure(f"--data {data} is not a directory")
    settings = assignment.section("grading")
    unused = "; --data is not used" if data else ""
    if "checks" in settings:
        checks = tuple(Check(**check) for check in settings["checks"])
        return Rubric(assignment, settings, f"Each program reports on itself{unused}.", checks=checks)

    if "generate" in settings:
        files = answers = _generate(assignment.directory / settings["generate"], scratch / "generated")
        cases, inputs = read_cases(files / "cases.tsv"), f"The input is generated{unused}."
    elif data:
        files = answers = data
        cases, inputs = assignment.cases(course=True), "The inputs are the course's own."
    else:
        files, answers = ROOT / "data", assignment.directory / "reference"
        cases = assignment.cases()
        inputs = "The inputs are our stand-ins for the course's files (--data DIR supplies those)."
    rows = [_row(case, settings, files, answers) for case in cases if case.points]
    probes = [_probe(probe, settings, scratch) for probe in settings.get("probes", [])]
    if exact:
        rows = [replace(row, rules=Rules(row.rules.kind)) for row in rows]
    forms = tuple(Form(**form) for form in settings["forms"])
    return Rubric(assignment, settings, inputs, tuple(rows), tuple(probes), forms)


def _generate(script: Path, folder: Path) -> Path:
    folder.mkdir(mode=0o700, exist_ok=True)  # a confined hand-in must not find the expected outputs
    done = run_child([sys.executable, "-B", script, folder])
    if done.problem:
        raise Failure(f"{script} {done.problem}:\n{done.tail()}")
    return folder


def _row(case: Case, settings: dict[str, Any], files: Path, answers: Path) -> Row:
    def find(folder: Path, name: str) -> Path:
        if path := find_data(folder, name):
            return path.absolute()
        raise Failure(f"the row {case.name} needs {name}, which is not in {folder} or one level below it")

    prefix = "{data}/"
    words: tuple[str | Path, ...] = tuple(
        find(files, word[len(prefix) :]) if word.startswith(prefix) else word for word in case.arguments
    )
    rules = Rules(**{**settings["compare"], **settings.get("compare_rows", {}).get(case.name, {})})
    expected = None if case.expected == "-" else find(answers, case.expected)
    return Row(case.name, case.points, words, expected, rules, tuple((x, y) for x, y in settings["grids"]))


def _probe(probe: dict[str, Any], settings: dict[str, Any], scratch: Path) -> Row:
    """Writes its input: `cells` are live in a list of cells, and hot in a grid of zeros."""
    (width, height), (grid_x, grid_y) = probe["size"], probe["grid"]
    rules = Rules(**settings["compare"], size=(width, height))
    if rules.kind == "cells":
        lines = [[str(x), str(y)] for x, y in sorted(probe["cells"])]
    else:
        lines = [[HOT if [x, y] in probe["cells"] else "0.0" for x in range(width)] for y in range(height)]
    path = Path(tempfile.mkdtemp(dir=scratch)) / PROBE
    path.write_text("".join(",".join(line) + "\n" for line in lines))
    words = settings["probe_arguments"].format(x=width, y=height).split()
    return Row(probe["name"], 0, (path, *words), None, rules, ((grid_x, grid_y),), probe["hint"])
