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
from ..compare.verdict import Rules
from ..errors import Failure
from ..handin.running import Form, Row

HOT = 100
PROBE, PROBE_ANSWER = "probe.csv", "probe-expected.csv"


@dataclass(frozen=True)
class Rubric:
    assignment: Assignment
    settings: dict[str, Any]
    inputs: str  # a sentence on where they come from
    rows: tuple[Row, ...] = ()
    probes: tuple[Row, ...] = ()
    forms: tuple[Form, ...] = ()

    @property
    def columns(self) -> dict[str, float]:
        """The points of each."""
        claims = {check["name"]: 0 for check in self.settings.get("checks", [])}
        return {**{row.name: row.points for row in self.rows}, **self.settings.get("points", {}), **claims}

    def digest(self) -> str:
        """Changes with anything here that could change a grade."""
        total = hashlib.sha256(json.dumps(self.settings).encode())
        if "judge" in self.settings:
            for path in sorted((self.assignment.directory / self.settings["judge"]).parent.glob("*.py")):
                total.update(path.read_bytes())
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
        return Rubric(assignment, settings, f"Each program reports on itself{unused}.")
    if "judge" in settings:
        return Rubric(assignment, settings, f"The kernels are tried on the grader's own data{unused}.")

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
    """Writes its input, and its answer if the description `gives` one."""
    (width, height), (grid_x, grid_y) = probe["size"], probe["grid"]
    rules = Rules(**settings["compare"], size=(width, height))

    def write(name: str, cells: list[list[int]]) -> Path:
        """The cells are live in a list of cells. In a grid of zeros they are hot, or hold a third number."""
        values = {(x, y): value[0] if value else HOT for x, y, *value in cells}
        lines = [f"{x},{y}" for x, y in sorted(values)]
        if rules.kind != "cells":
            lines = [",".join(f"{values.get((x, y), 0):.1f}" for x in range(width)) for y in range(height)]
        path = Path(tempfile.mkdtemp(dir=scratch)) / name
        path.write_text("".join(line + "\n" for line in lines))
        return path

    words = (write(PROBE, probe["cells"]), *settings["probe_arguments"].format(x=width, y=height).split())
    expected = write(PROBE_ANSWER, probe["gives"]) if "gives" in probe else None
    return Row(probe["name"], 0, words, expected, rules, ((grid_x, grid_y),), probe["hint"])
