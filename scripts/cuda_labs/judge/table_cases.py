"""The cases of a cases.tsv, each of which writes one table, and the probes that go with them."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path
from typing import Any

from ..assignment import ROOT, Assignment, ReferenceCase, find_data, read_cases
from ..child import run_child
from ..compare.verdict import Rules
from ..errors import Failure
from ..handin.cases import OUT, Case, Grid

HOT = 100
DATA = "{data}/"
PROBE, PROBE_ANSWER = "probe.csv", "probe-expected.csv"

Settings = dict[str, Any]


def load(assignment: Assignment, settings: Settings, data: Path | None = None) -> list[Case]:
    """The rows with points: on the course's files in `data`, or else on ours."""
    inputs, answers = (data, data) if data else (ROOT / "data", assignment.directory / "reference")
    return [
        _case(row, settings, inputs, answers) for row in assignment.cases(course=bool(data)) if row.points
    ]


def generate(assignment: Assignment, settings: Settings, scratch: Path) -> list[Case]:
    script, folder = assignment.directory / settings["generate"], scratch / "generated"
    folder.mkdir(mode=0o700, exist_ok=True)  # a confined hand-in must not find the expected outputs
    done = run_child([sys.executable, "-B", script, folder])
    if done.problem:
        raise Failure(f"{script} {done.problem}:\n{done.tail()}")
    return [_case(row, settings, folder, folder) for row in read_cases(folder / "cases.tsv") if row.points]


def grids(settings: Settings) -> tuple[Grid, ...]:
    return tuple(map(tuple, settings.get("grids", []))) or ((),)


def _case(row: ReferenceCase, settings: Settings, inputs: Path, answers: Path) -> Case:
    def find(folder: Path, name: str) -> Path:
        if path := find_data(folder, name):
            return path.absolute()
        raise Failure(f"the row {row.name} needs {name}, which is not in {folder} or one level below it")

    words = tuple(word.removeprefix(DATA) for word in row.arguments)
    files = {name: find(inputs, name) for name, word in zip(words, row.arguments) if name != word}
    rules = Rules(**{**settings["compare"], **settings.get("compare_rows", {}).get(row.name, {})})
    answer = None if row.expected == "-" else find(answers, row.expected)
    expected = {OUT: answer.read_bytes()} if answer else None
    return Case(
        row.name, row.points, words, files, {OUT: rules}, expected, grids(settings), expected_file=answer
    )


def probes(settings: Settings, scratch: Path) -> list[Case]:
    try:
        return [_probe(probe, settings, scratch) for probe in settings.get("probes", [])]
    except KeyError as error:
        raise Failure(f'the "probes" in assignment.json need the key "{error.args[0]}"') from None


def _probe(probe: Settings, settings: Settings, scratch: Path) -> Case:
    width, height = probe["size"]
    rules = Rules(**settings["compare"], size=(width, height))

    def table(cells: list[list[int]]) -> bytes:
        """The cells are live in a list of cells. In a grid of zeros they are hot, or hold a third number."""
        values = {(x, y): value[0] if value else HOT for x, y, *value in cells}
        lines = [f"{x},{y}" for x, y in sorted(values)]
        if rules.kind != "cells":
            lines = [",".join(f"{values.get((x, y), 0):.1f}" for x in range(width)) for y in range(height)]
        return "".join(line + "\n" for line in lines).encode()

    path = Path(tempfile.mkdtemp(dir=scratch)) / PROBE
    path.write_bytes(table(probe["cells"]))
    words = (PROBE, *settings["probe_arguments"].format(x=width, y=height).split())
    expected = {OUT: table(probe["gives"])} if "gives" in probe else None
    grid = tuple(probe["grid"])
    return Case(probe["name"], 0, words, {PROBE: path}, {OUT: rules}, expected, (grid,), hint=probe["hint"])
