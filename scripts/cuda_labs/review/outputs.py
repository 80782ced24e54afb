"""From a wrong output to the thread that wrote its first wrong value.

Where that value lay on the device is a guess from the sizes. What the thread stored must bear it out.
"""

from __future__ import annotations

import math
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..compare.reading import read_table
from ..compare.verdict import Rules, Value
from ..handin.cases import OUT, Case, run_case
from ..handin.program import Program
from ..handin.serial import Serial
from ..judge.clues import OutputClue
from ..judge.rubric import Rubric
from ..judge.table_cases import PROBE
from ..judge.watch import CHECKED
from ..trace.copies import Download
from ..trace.neighbours import Grid, draw_reads
from ..trace.question import Byte, Question
from ..trace.reading import Trace
from ..trace.telling import leading_to_store
from ..watched.plan import Plan
from .results import WIDTHS, device_results, number_of
from .story import Story, Tracer
from .words import follow_words

NOT_FOLLOWED = "No array that comes back from the device has the output's size, so no thread can be named."


def with_fewest_steps(clue: OutputClue, rubric: Rubric, serial: Serial) -> OutputClue:
    """After 100 steps a mistake is everywhere. This stops at the first step that is wrong."""
    if (
        clue.is_probe
        or "steps" not in rubric.settings
        or not clue.run.difference
        or "cases" in rubric.settings
    ):
        return clue
    (path,) = clue.case.inputs.values()
    start = Path(tempfile.mkdtemp(dir=serial.scratch), PROBE)
    start.write_bytes(path.read_bytes())
    words = tuple(PROBE if word in clue.case.inputs else word for word in clue.case.words)
    case = replace(clue.case, words=words, inputs={PROBE: start})
    right, wrong = 0, _steps(case, rubric)
    while wrong - right > 1:
        steps = min(2 * right + 1, (right + wrong) // 2)
        fewer = _after(steps, case, rubric, serial)
        run = run_case(clue.program, fewer, clue.run.grid or case.grids[0])
        if run.passed:
            right = steps
        else:
            name = f"{case.name}, as far as step {steps}, which is the first that goes wrong"
            wrong, clue = steps, OutputClue(clue.program, replace(fewer, name=name), run, is_probe=True)
    return clue


def _steps(case: Case, rubric: Rubric) -> int:
    return int(case.words[rubric.settings["steps"] - 1]) if "steps" in rubric.settings else 0


def _after(steps: int, case: Case, rubric: Rubric, serial: Serial) -> Case:
    words = list(case.words)
    words[rubric.settings["steps"] - 1] = str(steps)
    answer = serial.answer([case.inputs.get(word, word) for word in words]).read_bytes()
    return replace(case, words=tuple(words), expected={OUT: answer})


def follow(clue: OutputClue, watched: Program, rubric: Rubric, serial: Serial) -> Story:
    case, grid = clue.case, clue.run.grid or clue.case.grids[0]

    def run(program: Program, variables: Mapping[str, str]) -> object:
        return run_case(program, case, grid, variables)

    tracer = Tracer(watched, case.values(grid), CHECKED if OUT in case.rules else Plan(), run)
    rules, wrong = case.rules.get(OUT), clue.run.difference
    if not (isinstance(rules, Rules) and wrong and wrong.first):
        return follow_words(clue, tracer)
    table = CellOutput(case, rules, rubric, serial)
    return table.follow(wrong.first, tracer)


@dataclass
class CellOutput:
    """An output that is a grid of cells, or the list of the live ones."""

    case: Case
    rules: Rules
    rubric: Rubric
    serial: Serial

    def __post_init__(self) -> None:
        self.settings: dict[str, Any] = self.rubric.settings.get("trace", {})
        self.steps = _steps(self.case, self.rubric)
        if self.rules.kind == "cells":
            sizes = dict(zip(self.rubric.settings.get("probe_arguments", "").split(), self.case.words[1:]))
            self.grid = Grid(int(sizes.get("{x}", 0)), int(sizes.get("{y}", 0)), 1)
        else:
            widths = read_table((self.case.expected or {})[OUT]).widths
            channels = 3 if self.rules.kind == "frame" else 1
            self.grid = Grid(len(widths), widths[0] // channels, channels)

    def follow(self, wrong: Value, tracer: Tracer) -> Story:
        places = [place for result in device_results(tracer) for place in self._places(wrong, result)]
        if not places:
            return Story([NOT_FOLLOWED], blames_host=True)
        byte = places[min(self.settings.get("download", 0), len(places)) - 1]
        per_step = math.ceil(byte.last_launch / self.steps) if self.steps else byte.last_launch
        trace = tracer.trace(Question(replace(byte, first_launch=byte.last_launch - per_step + 1)))
        story = Story([self.settings["rule"]] if "rule" in self.settings else [])
        row, column = wrong.row, wrong.place // self.grid.channels
        channel = f", channel {wrong.place % self.grid.channels}" if self.grid.channels > 1 else ""
        story.tell(
            replace(trace, element=f"{trace.element or 'the cell'} (row {row}, column {column}{channel})")
        )
        if not trace.store:
            return story
        if not self._agree(number_of(trace.store) * self.settings.get("scale", 1), wrong.actual):
            story.parts.append("The output has another value there, so the host changes it or moves it.")
            story.blames_host = True
            return story
        story.tell_who_made_it(trace, tracer)
        grid = self.grid
        story.parts.append(
            draw_reads(trace, grid.rows, grid.columns, grid.channels, self.settings.get("wraps", False))
        )
        if self.steps:
            self._follow_a_wrong_read(wrong, trace, tracer, per_step, story)
        return story

    def _places(self, wrong: Value, result: Download) -> Iterator[Byte]:
        """One, if that result has the size of the grid, with or without padding."""
        rows, columns, channels = self.grid.rows, self.grid.columns, self.grid.channels
        for padding in range(3):
            pitch = (columns + 2 * padding) * channels
            width = result.bytes / max((rows + 2 * padding) * pitch, 1)
            if width in WIDTHS and wrong.row < rows and 0 <= wrong.place < columns * channels:
                yield result.source(
                    ((wrong.row + padding) * pitch + padding * channels + wrong.place) * int(width)
                )
                return

    def _agree(self, one: float, other: float) -> bool:
        if not (math.isfinite(one) and math.isfinite(other)):
            return not math.isfinite(one)
        if self.rules.kind == "cells":
            return bool(one) == bool(other)
        distance = math.remainder(one - other, self.rules.modulo) if self.rules.modulo else one - other
        return abs(distance) <= 1.01 * (self.rules.tolerance or 0)

    def _follow_a_wrong_read(
        self, wrong: Value, trace: Trace, tracer: Tracer, per_step: int, story: Story
    ) -> None:
        """The step before was right, so a wrong value is an earlier launch's, or the host's."""
        before = self._values(_after(self.steps - 1, self.case, self.rubric, self.serial))
        story.parts.append(self._drawing(before, wrong))
        accesses = (trace.accesses[number] for number in leading_to_store(trace))
        loads = [one.put.source if one.put else one for one in accesses if not one.write]
        cells = [
            (one, cell)
            for one in loads
            if one and not one.memory.is_shared and (cell := self.grid.cell_of(one))
        ]
        for load, (row, column, _) in cells:
            row, column = self._wrapped(row, column)
            right = before.get((row, column), 0)
            if self._agree(number_of(load), right):
                continue
            story.parts.append(
                f"But {load.label} is {load.shown}, and at the start of this step, "
                f"row {row}, column {column} was {right:g}."
            )
            last = trace.of.number - 1
            writer = None
            if last:
                byte = Byte(load.memory.allocation, load.offset, last, max(last - per_step + 1, 1))
                writer = tracer.trace(Question(byte))
            if writer and writer.store:
                story.tell(writer)
            else:
                story.parts[-1] += " No launch of this step has written it."
                story.kernels += [writer.kernel] if writer else []
            story.blames_host |= not (writer and writer.store) or self.steps > 1
            return
        around = {cell for row in self._around(wrong) for cell in row}
        if far := [load for load, (row, column, _) in cells if self._wrapped(row, column) not in around]:
            story.parts.append(
                f"But it also reads {far[0].label}, which is none of these cells: see that index."
            )
        elif cells:
            story.parts.append(
                "What it read held the right values, so see which cells it reads, and what it makes of them."
            )

    def _wrapped(self, row: int, column: int) -> tuple[int, int]:
        return (
            (row % self.grid.rows, column % self.grid.columns)
            if self.settings.get("wraps")
            else (row, column)
        )

    def _around(self, wrong: Value) -> list[list[tuple[int, int]]]:
        """The cell and its eight neighbours, row by row."""
        steps = (-1, 0, 1)
        return [[self._wrapped(wrong.row + down, wrong.place + right) for right in steps] for down in steps]

    def _drawing(self, values: dict[tuple[int, int], float], wrong: Value) -> str:
        def row(cells: list[tuple[int, int]]) -> str:
            return f"{f'row {cells[0][0]}':>12}" + "".join(f" {values.get(cell, 0):8g}" for cell in cells)

        title = (
            f"From these right values the step should give {wrong.expected:g}, and it gives {wrong.actual:g}:"
        )
        return "\n".join([title, *map(row, self._around(wrong))])

    def _values(self, case: Case) -> dict[tuple[int, int], float]:
        rows = read_table((case.expected or {})[OUT]).rows()
        if self.rules.kind == "cells":
            return {(int(x), int(y)): 1 for x, y in rows}
        return {(y, x): value for y, row in enumerate(rows) for x, value in enumerate(row)}
