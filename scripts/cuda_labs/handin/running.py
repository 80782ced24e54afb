"""Runs a built hand-in on a row, and finds out which command line it takes."""

from __future__ import annotations

import re
import shlex
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..child import Finished
from ..compare.files import compare
from ..compare.verdict import Rules, Verdict
from .machine import Machine

Grid = tuple[int, int]
OUTPUT = "output.csv"


@dataclass(frozen=True)
class Form:
    """A command line that a hand-in may take. {1}, {2}... are the words of a row's arguments."""

    arguments: str
    writes: str = "{out}"
    likely_with: str = ""  # a word in the sources, with which it is tried first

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
class Run:
    form: Form
    grid: Grid
    command: str  # as a student would type it
    finished: Finished
    output: bytes | None
    verdict: Verdict | None  # None if the run failed, or if nothing is expected yet

    @property
    def problem(self) -> str:
        return self.finished.problem or ("wrote no output file" if self.output is None else "")

    @property
    def passed(self) -> bool:
        return not self.problem and (self.verdict is None or self.verdict.same)

    @property
    def stopped(self) -> bool:
        return self.finished.stopped

    def text(self) -> str:
        if self.verdict:
            # That option is compare's, which a student does not run.
            return f"$ {self.command}\n" + re.sub(r" \(--ignore-border \d+\)", "", self.verdict.text())
        return "\n".join(
            filter(None, [f"$ {self.command}", self.finished.tail(8), f"It {self.problem or 'ran'}."])
        )


@dataclass
class Program:
    executable: Path
    home: Path  # the directory that it may write in
    machine: Machine
    forms: Sequence[Form]
    seconds: float
    form: Form | None = None  # once it is known
    stdin: str = ""

    def run_row(self, row: Row, until_failure: bool = False) -> list[Run]:
        """A run for each grid, or a failed run for each form that it might take."""
        runs = [self.run(row, self.form, row.grids[0])] if self.form else self.find_form(row)
        for grid in row.grids[1:]:
            if runs[-1].stopped or (until_failure and not runs[-1].passed):
                break
            if self.form and self.form.has_grid:
                runs.append(self.run(row, self.form, grid))
        return runs

    def find_form(self, row: Row) -> list[Run]:
        """A program misreads a form that is not its own, and then writes elsewhere or nothing."""
        tried = []
        for form in self.forms:
            tried.append(self.run(row, form, row.grids[0]))
            if tried[-1].output is not None:
                break
        chosen = [run for run in tried if run.output is not None] or [run for run in tried if run.stopped]
        if chosen:
            self.form = chosen[0].form
        return chosen[:1] or tried

    def run(self, row: Row, form: Form, grid: Grid, env: Mapping[str, str] | None = None) -> Run:
        """In a new directory with a copy of the input, so that no earlier output can pass for this one's."""
        names = [word.name if isinstance(word, Path) else word for word in row.words]

        def fill(template: str) -> str:
            values = {str(number): name for number, name in enumerate(names, 1)}
            return filled(template, {**values, "grid": f"{grid[0]} {grid[1]}", "out": OUTPUT})

        def map_words(template: str) -> list[str]:
            return [fill(word) for word in shlex.split(template.replace("{grid}", fill("{grid}")))]

        with tempfile.TemporaryDirectory(prefix="run-", dir=self.home) as name:
            folder = Path(name)
            for word in row.words:
                if isinstance(word, Path):
                    shutil.copyfile(word, folder / word.name)
            arguments = fill(form.arguments)
            finished = self.machine.run(
                [self.executable, *map_words(form.arguments)],
                folder,
                self.home,
                self.seconds,
                fill(self.stdin),
                env,
            )
            path = folder / fill(form.writes)
            output = _read(path) if path.is_file() and not path.is_symlink() else None
        verdict = None
        if output is not None and row.expected and not finished.problem:
            verdict = _judge(row.expected.read_bytes(), output, row)
        return Run(form, grid, f"./{self.executable.name} {arguments}", finished, output, verdict)


def filled(template: str, values: Mapping[str, object]) -> str:
    """Other braces stay, since a grader may have typed them."""
    return re.sub(r"\{(\w+)\}", lambda match: str(values.get(match[1], match[0])), template)


def _read(path: Path) -> bytes:
    path.chmod(0o600)
    return path.read_bytes()


def _judge(expected: bytes, output: bytes, row: Row) -> Verdict:
    # Reading a table takes many times its size in memory.
    if len(output) > 16 * len(expected) + (1 << 24):
        return Verdict(False, [f"expected {len(expected):,} bytes, got {len(output):,}"])
    return compare(expected, output, row.rules)
