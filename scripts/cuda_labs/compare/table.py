"""A table of numbers, once it is read."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain

Numbers = Sequence[float]
DECIMAL_COMMAS, NO_LAST_LINE_END = "decimal commas", "no line end after its last line"  # two of the habits


@dataclass
class Table:
    """Rows may differ in length. A list of cells has millions, so no row is kept as an object."""

    habits: list[str]  # how the file departs from plain values, commas and LF; each follows "has"
    values: array[float] = field(default_factory=lambda: array("d"))
    widths: array[int] = field(default_factory=lambda: array("I"))
    pieces: list[str] = field(default_factory=list)  # the rows' text, without labels and comments
    doubt: str = ""  # a reading that may be wrong, worded to follow the file's name

    def rows(self) -> Iterator[Numbers]:
        return (self.values[end - width : end] for width, end in zip(self.widths, accumulate(self.widths)))

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(piece.split("\n") for piece in self.pieces)

    def has_plain_whole_numbers(self) -> bool:
        """Whether no value has a sign, a decimal mark or a letter."""
        return DECIMAL_COMMAS not in self.habits and not any(re.search("[-.eEnN]", p) for p in self.pieces)

    def first_that_is_no_cell(self, least: int = -(2**31)) -> str | None:
        """The first line that is not two whole numbers from `least` up to the largest int."""

        def fit(values: Numbers) -> bool:
            return all(map(float.is_integer, values)) and least <= min(values) and max(values) < 2**31

        if not self.widths or (set(self.widths) == {2} and fit(self.values)):
            return None
        return next(line for row, line in zip(self.rows(), self.lines()) if len(row) != 2 or not fit(row))

    def notice(self, habit: str, present: bool = True) -> None:
        if present and habit not in self.habits:
            self.habits.append(habit)
