"""Compares two tables value by value: a grid has one value a cell, and a frame has B, G and R."""

from __future__ import annotations

import math
import re
from array import array
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

from ..errors import UsageError
from .picture import draw_marks
from .table import Row, Table
from .values import mark_row, rows_agree
from .verdict import Rules, Verdict, count

WIDEST_BORDER = 15  # half of the largest filter


def compare_grids(expected: Table, actual: Table, rules: Rules) -> Verdict:
    return _Comparison(expected, actual, rules).verdict()


def _shape(table: Table) -> str:
    widths = sorted({len(row) for row in table.rows}) or [0]
    span = count(widths[0], "value") if len(widths) == 1 else f"{widths[0]:,} to {widths[-1]:,} values"
    return f"{count(len(table.rows), 'row')} of {span}"


class _Comparison:
    def __init__(self, expected: Table, actual: Table, rules: Rules) -> None:
        self.expected, self.actual, self.rules = expected, actual, rules
        self.channels = 3 if rules.kind == "frame" else 1
        self.height = len(expected.rows)
        self.width = -(-max(map(len, expected.rows), default=0) // self.channels)
        if rules.border and 2 * rules.border >= min(self.width, self.height):
            raise UsageError(
                f"a border of {rules.border} leaves nothing of {self.width}x{self.height} to compare"
            )
        self.same_shape = list(map(len, expected.rows)) == list(map(len, actual.rows))

        # From here on, rows and places are those inside the border.
        self.wanted, self.found = self.inside(expected.rows), self.inside(actual.rows)
        rows = [mark_row(ours, theirs, rules) for ours, theirs in zip(self.wanted, self.found)]
        self.marks = [marks for marks, _, _ in rows]
        self.wrong = sum(marks.count(1) for marks in self.marks)
        distances = ((distance, (row, place)) for row, (_, distance, place) in enumerate(rows))
        self.largest, self.largest_at = max(distances, key=lambda pair: pair[0], default=(0.0, (0, 0)))

    def inside(self, rows: list[Row]) -> list[Row]:
        border = self.rules.border
        if not border:
            return rows
        first, last = border * self.channels, (self.width - border) * self.channels
        return [row[first:last] for row in rows[border : self.height - border]]

    def verdict(self) -> Verdict:
        compared = sum(map(len, self.marks))
        values = count(compared, "value") + (" inside the border" if self.rules.border else "")
        verdict = Verdict(self.same_shape and not self.wrong, [], picture=self.draw)
        if verdict.same:
            verdict.facts = [values + (f", none more than {self.largest:.6g} apart" if self.largest else "")]
            return verdict
        if not self.same_shape:
            verdict.facts.append(f"expected {_shape(self.expected)}, got {_shape(self.actual)}")
            values += " that both have"
        if self.wrong:
            row = next(row for row, marks in enumerate(self.marks) if 1 in marks)
            largest = f"{self.largest:.6g}" if self.largest < math.inf else "not finite"
            verdict.facts += [
                f"{self.wrong:,} of {values} ({100 * self.wrong / compared:.3g}%)"
                + (f", by more than {self.rules.tolerance:g}" if self.rules.tolerance else "")
                + (f", modulo {self.rules.modulo:g}" if self.rules.modulo else ""),
                f"first at {self.describe(row, self.marks[row].index(1))}",
                f"the largest difference is {largest}, at {self.describe(*self.largest_at)}",
            ]
        elif compared:
            verdict.facts.append(f"the {values} agree")
        verdict.causes = [cause] if (cause := next(self.causes(), None)) else []
        return verdict

    def describe(self, row: int, place: int) -> str:
        x, y = place // self.channels + self.rules.border, row + self.rules.border
        where = (
            f"row {y}, column {x}"
            if self.channels == 1
            else f"pixel x={x}, y={y}, channel {'BGR'[place % 3]}"
        )
        return f"{where}: expected {self.wanted[row][place]:.12g}, got {self.found[row][place]:.12g}"

    def draw(self) -> bytes:
        return draw_marks(self.marks, self.width, self.height, self.channels, self.rules.border)

    def causes(self) -> Iterator[str]:
        """Each cause that explains every difference, the most telling first."""
        if self.transposed():
            yield "transposed: the values are right with rows and columns swapped"
        if not self.same_shape:
            if not self.wrong and sum(map(len, self.actual.rows)) < sum(map(len, self.expected.rows)):
                yield "truncated: the actual file is right as far as it goes"
            return
        if not any(map(any, self.found)):
            yield "only zeros: nothing was computed, or nothing was copied back"
        if self.negated():
            yield "flipped sign: each value that differs is the negative of the expected one"
        if self.channels == 3 and rows_agree(self.wanted, map(_other_order, self.found), self.rules):
            yield "channels swapped: the values are right as R,G,B, and a frame is B,G,R"
        if depth := self.border_depth():
            noun = "pixel" if self.channels == 3 else "cell"
            yield f"only the border: all but the outer {count(depth, noun)} agree (--ignore-border {depth})"
        if sorted(self.expected.lines) == sorted(self.actual.lines):
            yield "unsorted: the same lines are there, in another order"
        yield from self.rounding()

    def transposed(self) -> bool:
        rows, step = self.actual.rows, self.channels
        if len(rows) != self.width or {len(row) for row in rows} != {self.height * step}:
            return False
        border = self.rules.border
        columns = (
            [value for row in rows[border : self.width - border] for value in row[y * step : (y + 1) * step]]
            for y in range(border, self.height - border)
        )
        return rows_agree(self.wanted, columns, self.rules)

    def negated(self) -> bool:
        rules = replace(self.rules, modulo=256) if self.channels == 3 else self.rules
        return rows_agree(
            ([-value for value in compress(row, marks)] for row, marks in zip(self.wanted, self.marks)),
            (list(compress(row, marks)) for row, marks in zip(self.found, self.marks)),
            rules,
        )

    def border_depth(self) -> int:
        border = self.rules.border
        deepest = min(
            WIDEST_BORDER, max(1, min(self.width, self.height) // 8), (min(self.width, self.height) - 1) // 2
        )
        for depth in range(1, deepest - border + 1):
            cut = depth * self.channels
            if not any(1 in marks[cut:-cut] for marks in self.marks[depth:-depth]):
                return border + depth
        return 0

    def rounding(self) -> Iterator[str]:
        if self.channels == 3:
            if rows_agree(self.wanted, self.found, Rules(tolerance=1, modulo=256)):
                yield "rounding: another order of summation moves values by 1 (--tolerance 1 --modulo 256)"
            return
        ours, theirs = _decimals(self.expected), _decimals(self.actual)
        if theirs != ours and self.largest <= 0.501 * 10 ** -min(ours, theirs):
            yield f"only number format: the values have {count(theirs, 'decimal')}, not {ours}"
        elif ours and self.largest <= 1.01 * 10**-ours:
            yield f"rounding: only the last digit differs, by 1 (--tolerance {10**-ours:g})"


def _other_order(row: Row) -> Row:
    values = array("d", row)
    if len(values) % 3 == 0:
        values[0::3], values[2::3] = values[2::3], values[0::3]
    return values


def _decimals(table: Table) -> int:
    return max((len(digits) for line in table.lines for digits in re.findall(r"\.(\d+)", line)), default=0)
