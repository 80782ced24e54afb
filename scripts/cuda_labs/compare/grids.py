"""Compares two tables value by value: a grid has one value a cell, and a frame has B, G and R."""

from __future__ import annotations

import math
import re
from array import array
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, islice

from ..errors import UsageError
from .picture import draw_marks
from .table import Numbers, Table
from .values import mark_row, rows_agree
from .verdict import Cause, Comparison, Rules, Value, count

WIDEST_BORDER = 15  # half of the largest filter


def compare_grids(expected: Table, actual: Table, rules: Rules) -> Comparison:
    return _Differences(expected, actual, rules).verdict()


def _shape(table: Table) -> str:
    widths = sorted(set(table.widths)) or [0]
    span = count(widths[0], "value") if len(widths) == 1 else f"{widths[0]:,} to {widths[-1]:,} values"
    return f"{count(len(table.widths), 'row')} of {span}"


class _Differences:
    def __init__(self, expected: Table, actual: Table, rules: Rules) -> None:
        self.expected, self.actual, self.rules = expected, actual, rules
        self.channels = 3 if rules.kind == "frame" else 1
        self.height = len(expected.widths)
        self.width = math.ceil(max(expected.widths, default=0) / self.channels)
        if rules.border and 2 * rules.border >= min(self.width, self.height):
            raise UsageError(
                f"a border of {rules.border} leaves nothing of {self.width}x{self.height} to compare"
            )
        self.same_shape = expected.widths == actual.widths

        # From here on, rows and places are those inside the border.
        self.marks: list[bytes] = []
        self.largest, self.largest_at = 0.0, (0, 0)
        shared: dict[bytes, bytes] = {}  # a long list of short rows has few patterns of marks
        for row, (ours, theirs) in enumerate(zip(self.wanted(), self.found())):
            marks, distance, place = mark_row(ours, theirs, rules)
            self.marks.append(shared.setdefault(marks, marks))
            if distance > self.largest:
                self.largest, self.largest_at = distance, (row, place)
        self.wrong = sum(marks.count(1) for marks in self.marks)

    def wanted(self) -> Iterator[Numbers]:
        return self.inside(self.expected)

    def found(self) -> Iterator[Numbers]:
        return self.inside(self.actual)

    def inside(self, table: Table) -> Iterator[Numbers]:
        border = self.rules.border
        if not border:
            return table.rows()
        first, last = border * self.channels, (self.width - border) * self.channels
        return (row[first:last] for row in islice(table.rows(), border, self.height - border))

    def verdict(self) -> Comparison:
        compared = sum(map(len, self.marks))
        values = count(compared, "value") + (" inside the border" if self.rules.border else "")
        verdict = Comparison(self.same_shape and not self.wrong, [], picture=self.draw)
        if verdict.same:
            verdict.facts = [values + (f", none more than {self.largest:.6g} apart" if self.largest else "")]
            return verdict
        if not self.same_shape:
            verdict.facts.append(f"expected {_shape(self.expected)}, got {_shape(self.actual)}")
            values += " that both have"
        if self.wrong:
            row = next(row for row, marks in enumerate(self.marks) if 1 in marks)
            verdict.first = self.value_at(row, self.marks[row].index(1))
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

    def value_at(self, row: int, place: int) -> Value:
        ours, theirs = (next(islice(rows, row, None))[place] for rows in (self.wanted(), self.found()))
        return Value(row + self.rules.border, place + self.rules.border * self.channels, ours, theirs)

    def describe(self, row: int, place: int) -> str:
        value = self.value_at(row, place)
        x, y = value.place // self.channels, value.row
        where = (
            f"row {y}, column {x}"
            if self.channels == 1
            else f"pixel x={x}, y={y}, channel {'BGR'[place % 3]}"
        )
        return f"{where}: expected {value.expected:.12g}, got {value.actual:.12g}"

    def draw(self) -> bytes:
        return draw_marks(self.marks, self.width, self.height, self.channels, self.rules.border)

    def causes(self) -> Iterator[Cause]:
        """Each cause that explains every difference, the most telling first."""
        if self.transposed():
            yield Cause("transposed", "the values are right with rows and columns swapped")
        if not self.same_shape:
            if not self.wrong and len(self.actual.values) < len(self.expected.values):
                yield Cause("truncated", "the actual file is right as far as it goes")
            return
        if not any(map(any, self.found())):
            yield Cause("only zeros", "nothing was computed, or nothing was copied back")
        if self.negated():
            yield Cause("flipped sign", "each value that differs is the negative of the expected one")
        if self.channels == 3 and rows_agree(self.wanted(), map(_other_order, self.found()), self.rules):
            yield Cause("channels swapped", "the values are right as R,G,B, and a frame is B,G,R")
        if depth := self.border_depth():
            noun = "pixel" if self.channels == 3 else "cell"
            yield Cause(
                "only the border", f"all but the outer {count(depth, noun)} agree", f"--ignore-border {depth}"
            )
        if sum(map(hash, self.expected.lines())) == sum(map(hash, self.actual.lines())):
            yield Cause("unsorted", "the same lines are there, in another order")
        yield from self.rounding()

    def transposed(self) -> bool:
        values, step, border = self.actual.values, self.channels, self.rules.border
        if len(self.actual.widths) != self.width or set(self.actual.widths) != {self.height * step}:
            return False
        starts = range(0, len(values), self.height * step)[border : self.width - border]
        columns = (
            [value for start in starts for value in values[start + y * step : start + (y + 1) * step]]
            for y in range(border, self.height - border)
        )
        return rows_agree(self.wanted(), columns, self.rules)

    def negated(self) -> bool:
        rules = replace(self.rules, modulo=256) if self.channels == 3 else self.rules
        return rows_agree(
            ([-value for value in compress(row, marks)] for row, marks in zip(self.wanted(), self.marks)),
            (list(compress(row, marks)) for row, marks in zip(self.found(), self.marks)),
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

    def rounding(self) -> Iterator[Cause]:
        if self.channels == 3:
            if rows_agree(self.wanted(), self.found(), Rules(tolerance=1, modulo=256)):
                yield Cause(
                    "rounding", "another order of summation moves values by 1", "--tolerance 1 --modulo 256"
                )
            return
        ours, theirs = _decimals(self.expected), _decimals(self.actual)
        if theirs != ours and self.largest <= 0.501 * 10 ** -min(ours, theirs):
            yield Cause("only number format", f"the values have {count(theirs, 'decimal')}, not {ours}")
        elif ours and self.largest <= 1.01 * 10**-ours:
            yield Cause("rounding", "only the last digit differs, by 1", f"--tolerance {10**-ours:g}")


def _other_order(row: Numbers) -> Numbers:
    values = array("d", row)
    if len(values) % 3 == 0:
        values[0::3], values[2::3] = values[2::3], values[0::3]
    return values


def _decimals(table: Table) -> int:
    return max((len(digits) for line in table.lines() for digits in re.findall(r"\.(\d+)", line)), default=0)
