"""Tells boards, grids and frames apart by their content, and reads them."""

from __future__ import annotations

import re
from array import array
from itertools import islice

from ..compare.reading import IsAPattern, NotATable, plain_text, read_table
from ..compare.table import Table
from ..errors import note
from .content import FARTHEST, Board, Content, Frame, Size, Unreadable, ValueGrid
from .rle import read_rle


def read_content(name: str, data: bytes, kind: str | None) -> Content:
    """`kind` is cells, grid or frame, or None to go by the look of the file."""
    try:
        if plain_text(data[:1024])[0].lstrip().startswith("#Life 1.06"):  # a table, but one that floats
            raise IsAPattern(is_rle=False)
        table = read_table(data)
    except NotATable as error:
        if isinstance(error, IsAPattern) and error.is_rle and kind in (None, "cells"):
            return read_rle(plain_text(data)[0])
        raise Unreadable(str(error)) from None
    if table.doubt:
        note(f"show: {name} {table.doubt}")
    kind = kind or _kind(table)
    if kind == "grid":
        return ValueGrid(list(table.rows()), _shape(table))
    return _board(table) if kind == "cells" else _frame(table)


def _kind(table: Table) -> str:
    if not table.widths:
        return "cells"
    width = table.widths[0]
    if width == 2:
        # The stencil writes three decimals, while a spreadsheet may write a cell as 3.0.
        is_stencils = re.search(r"\.\d{3}\s*$", next(table.lines()))
        return "grid" if is_stencils or not all(map(float.is_integer, table.values)) else "cells"
    if width % 3 or width == len(table.widths) or not table.has_plain_whole_numbers():
        return "grid"
    return "frame" if max(table.values) <= 255 else "grid"


def _board(table: Table) -> Board:
    if line := table.first_that_is_no_cell(least=0):
        raise Unreadable(f"has the line {line[:40]!r}, not a cell's x,y (whole numbers from 0 to {FARTHEST})")
    xs, ys = (array("i", map(int, islice(table.values, axis, None, 2))) for axis in (0, 1))
    return Board(xs, ys, b"\1" * len(xs), Size(max(xs, default=-1) + 1, max(ys, default=-1) + 1))


def _shape(table: Table) -> Size:
    if not table.widths:
        raise Unreadable("holds no values")
    width = table.widths[0]
    for number, length in enumerate(table.widths, 1):
        if length != width:
            raise Unreadable(f"has rows of unequal length: {width} values in row 1, {length} in row {number}")
    return Size(width, len(table.widths))


def _frame(table: Table) -> Frame:
    width, height = _shape(table)
    if width % 3:
        raise Unreadable(f"has {width} values in a row, but a frame has three for each pixel")
    for number, row in enumerate(table.rows(), 1):
        if strangers := set(row).difference(range(256)):
            found = strangers.pop()
            raise Unreadable(f"has {found:g} in row {number}, but a frame has whole numbers from 0 to 255")
    return Frame([bytes(map(int, row)) for row in table.rows()], Size(width // 3, height))
