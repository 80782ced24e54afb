"""What a sweep shows, as sentences and tables. Every figure comes from its rows."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ..errors import Failure
from .plan import SweepPlan
from .results import Timing

CPU_LABEL = "Measured on the CPU, not on a GPU"

# Further columns of a table: a title, and the times that add up to its numerator and to its denominator.
Ratios = Mapping[str, Sequence[Sequence[str]]]


@dataclass
class TextTable:
    caption: str
    header: list[str]
    rows: list[list[str]] = field(default_factory=list)
    bold: set[tuple[int, int]] = field(default_factory=set)  # (row, column)


def figure(value: float) -> str:
    """Three significant digits or more, with no exponent."""
    return f"{value:,.{max(0, 2 - math.floor(math.log10(value)))}f}" if value > 0 else "0"


def listed(words: Iterable[object]) -> str:
    """a, b and c; each once."""
    *others, last = [word for word in dict.fromkeys(map(str, words)) if word] or [""]
    return f"{', '.join(others)} and {last}" if others else last


def fastest(rows: Iterable[Timing]) -> Timing:
    return min(rows, key=lambda row: row.median)


class Findings:
    def __init__(self, plan: SweepPlan, rows: Sequence[Timing]) -> None:
        self.plan = plan
        self.rows = list(rows)
        self.timed = [row for row in rows if row.status == "ok"]
        if not self.timed:
            raise Failure("the sweep has no shape with a time")
        if len({row.device for row in rows}) > 1:
            raise Failure(f"the sweep mixes devices: {listed(row.device for row in rows)}")
        self.on_cpu = rows[0].device == "cpu"
        self.card = "CPU (host executor)" if self.on_cpu else rows[0].device
        # In the plan's order, however a spreadsheet has sorted the rows.
        planned = [problem.name for problem in plan.problems + plan.quick_problems]
        self.problems = {
            name: sorted((row for row in self.timed if row.problem == name), key=lambda row: row.shape)
            for name in [*planned, *(row.problem for row in rows)]
            if any(row.problem == name for row in self.timed)
        }

    def each(self, column: str) -> str:
        return listed(getattr(row, column) for row in self.rows)

    def _for(self, problem: str, sentence: str) -> str:
        return f"For {problem}, {sentence}" if len(self.problems) > 1 else sentence[0].upper() + sentence[1:]

    def best(self) -> list[str]:
        sentences = []
        for problem, rows in self.problems.items():
            best = fastest(rows)
            spread = f"{figure(best.ms['min'])} to {figure(best.ms['max'])} ms in {best.runs} runs"
            sentence = f"the best time is {figure(best.median)} ms, with {self.plan.describe(best.shape)}"
            sentence += f" ({spread})." if best.runs > 1 else " (one run)."
            close = [row for row in rows if row is not best and row.ms["min"] <= best.ms["max"]]
            if close:
                shapes = "; ".join(self.plan.describe(row.shape) for row in close)
                sentence += f" The spread of the runs overlaps with that of {shapes}."
            sentences.append(self._for(problem, sentence))
        return sentences

    def effects(self) -> list[str]:
        """For each problem: how the time goes with one parameter, the others staying at their best."""
        paragraphs = []
        for problem, rows in self.problems.items():
            sentences = [self._effect(rows, index) for index in range(len(self.plan.parameters))]
            rest = "".join(f" {sentence[0].upper()}{sentence[1:]}" for sentence in sentences[1:])
            paragraphs.append(self._for(problem, sentences[0]) + rest)
        return paragraphs

    def _effect(self, rows: list[Timing], index: int) -> str:
        best, names = fastest(rows), list(self.plan.parameters)
        held = [other for other in range(len(names)) if other != index]
        line = [row for row in rows if all(row.shape[other] == best.shape[other] for other in held)]
        if len(line) == 1:
            return f"only {names[index]} = {best.shape[index]} was measured."

        def point(row: Timing) -> str:
            factor = "" if row is best else f" ({row.median / best.median:.2f} times the best)"
            return f"{figure(row.median)} ms at {names[index]} = {row.shape[index]}{factor}"

        start = "".join(f"with {names[other]} = {best.shape[other]}, " for other in held)
        if best is line[0]:
            return f"{start}the time rises from {point(best)} to {point(line[-1])}."
        rise = "" if best is line[-1] else f", and rises again to {point(line[-1])}"
        return f"{start}the time falls from {point(line[0])} to {point(best)}{rise}."

    def verdict(self, expected: Mapping[str, Sequence[int]]) -> str:
        """Whether each best value lies in its expected range."""
        if not expected:
            return "The assignment names no expected range."
        if self.on_cpu:
            return (
                "This sweep can neither confirm nor refute that. It ran on the CPU, which has no warps, "
                "no coalescing and no occupancy."
            )
        ranges = listed(f"{name} from {low} to {high}" for name, (low, high) in expected.items())
        surprises = [
            f"{name} = {value}" + (f" for {problem}" if len(self.problems) > 1 else "")
            for problem, rows in self.problems.items()
            for name, value in zip(self.plan.parameters, fastest(rows).shape)
            if name in expected and not expected[name][0] <= value <= expected[name][1]
        ]
        if surprises:
            return f"The results are not as expected: the best is {listed(surprises)}, not {ranges}."
        return f"The results are as expected: the best time is found with {ranges}."

    def left_out(self) -> list[str]:
        """The shapes that have no time, and why."""
        sentences = [
            self._for(row.problem, f"the shape {self.plan.describe(row.shape)} ")
            + ("was refused" if row.status == "refused" else "failed")
            + (f": {row.note.rstrip('.')}." if row.note else ".")
            for row in self.rows
            if row.status != "ok"
        ]
        names, done = {row.problem for row in self.rows}, {(row.problem, row.shape) for row in self.rows}
        for problems in (self.plan.problems, self.plan.quick_problems):
            if names <= {problem.name for problem in problems}:
                planned = {(problem.name, shape) for problem in problems for shape in problem.shapes()}
                if planned - done:
                    count = f"{len(planned & done)} of its {len(planned)} shapes"
                    sentences.append(f"The sweep is incomplete: it has only {count}.")
                if problems is not self.plan.problems:
                    wanted = "; ".join(problem.name for problem in self.plan.problems)
                    sentences.append(f"This is the quick sweep. The assignment asks for: {wanted}.")
                break
        return sentences

    def tables(self, ratios: Ratios) -> list[TextTable]:
        if len(self.plan.parameters) != 2:
            return [self._list("Times are medians. The best is bold.", self.problems, ratios)]
        tables = [self._matrix(problem, rows) for problem, rows in self.problems.items()]
        if self.plan.also:
            best = {problem: [fastest(rows)] for problem, rows in self.problems.items()}
            tables.append(self._list("The best shape for each problem. Times are medians.", best, ratios))
        return tables

    def _list(self, caption: str, problems: Mapping[str, list[Timing]], ratios: Ratios) -> TextTable:
        table = TextTable(caption, [])
        for problem, rows in problems.items():
            for row in rows:
                cells = {"problem": problem} if len(problems) > 1 else {}
                cells |= self._cells(row, ratios)
                table.header = list(cells)
                if row is fastest(rows):
                    table.bold.add((len(table.rows), table.header.index("kernels (ms)")))
                table.rows.append(list(cells.values()))
        return table

    def _cells(self, row: Timing, ratios: Ratios) -> dict[str, str]:
        """By their columns' titles, which are the same for every row."""
        cells = dict(zip(self.plan.parameters, map(str, row.shape)))
        if any(problem.cover for problem in self.plan.problems):
            cells["grid"] = row.grid.replace("x", " × ")
        cells["kernels (ms)"] = figure(row.median)
        if len(self.plan.parameters) != 2 and any(timed.runs > 1 for timed in self.timed):
            cells["least to most (ms)"] = f"{figure(row.ms['min'])} – {figure(row.ms['max'])}"
        for name, title in self.plan.also.items():
            cells[f"{title} (ms)"] = figure(row.ms[name]) if name in row.ms else "–"
        return cells | {title: _ratio(row, *ratio) for title, ratio in ratios.items()}

    def _matrix(self, problem: str, rows: list[Timing]) -> TextTable:
        down, across = self.plan.parameters
        by_shape = {row.shape: row for row in rows}
        columns = sorted({row.shape[1] for row in rows})
        caption = f"{problem}: median time in ms, ± half the range of the runs. The best is bold."
        table = TextTable(caption, [down, *(f"{across} = {value}" for value in columns)])
        for value in sorted({row.shape[0] for row in rows}):
            found = [by_shape.get((value, column)) for column in columns]
            if fastest(rows) in found:
                table.bold.add((len(table.rows), 1 + found.index(fastest(rows))))
            table.rows.append([str(value), *(_with_spread(row) if row else "–" for row in found)])
        return table


def _with_spread(row: Timing) -> str:
    if row.runs == 1:
        return figure(row.median)
    return f"{figure(row.median)} ± {(row.ms['max'] - row.ms['min']) / 2 / row.median:.1%}"


def _ratio(row: Timing, above: Sequence[str], below: Sequence[str]) -> str:
    if not all(name in row.ms for name in [*above, *below]):
        return "–"
    return figure(sum(row.ms[name] for name in above) / sum(row.ms[name] for name in below))
