"""Tells boards, grids and frames apart by their content, and reads them."""

from __future__ import annotations

import re
from array import array
from collections.abc import Sequence

from ..comparison.table import NotATable, Table, plain_text, read_table
from ..errors import note
from .content import FARTHEST, Board, Content, Frame, Grid, Size, Unreadable
from .rle import is_rle, read_rle

HEAD_BYTES = 1 << 16
PIECE_BYTES = 1 << 20
OTHER_PATTERN = re.compile(r"\s*(#Life 1\.0[56]|!|[.O*]+\n)")


def read_content(name: str, data: bytes, kind: str | None) -> Content:
    """`kind` is cells, grid or frame, or None to go by the look of the file."""
    if kind in (None, "cells"):
        head = plain_text(data[:HEAD_BYTES])[0]
        if is_rle(head):
            return read_rle(plain_text(data)[0])
        if OTHER_PATTERN.match(head):
            raise Unreadable("is a Life pattern, but not RLE: run it for 0 generations, and show the output")
        if numbers := _clean_pairs(data):
            return _list_of_cells(numbers[0::2], numbers[1::2])
    try:
        table = read_table(data)
    except NotATable as error:
        raise Unreadable(str(error)) from None
    if table.doubt:
        note(f"show: {name} {table.doubt}")
    kind = kind or _kind(table)
    if kind == "grid":
        return Grid(table.rows, _shape(table))
    return _board(table) if kind == "cells" else _frame(table)


def _kind(table: Table) -> str:
    if not table.rows:
        return "cells"
    width = len(table.rows[0])
    if width == 2:
        # The stencil writes three decimals, while a spreadsheet may write a cell as 3.0.
        is_stencils = re.search(r"\.\d{3}\s*$", table.lines[0])
        return "grid" if is_stencils or any(value % 1 for row in table.rows for value in row) else "cells"
    if width % 3 or width == len(table.rows) or any(re.search(r"[-.eEnN]", line) for line in table.lines):
        return "grid"
    holds_bytes = all(max(row) <= 255 for row in table.rows)
    return "frame" if holds_bytes and "decimal commas" not in table.habits else "grid"


def _clean_pairs(data: bytes) -> array[int] | None:
    """The numbers of a list just as Life writes it. A Table of millions of cells would take gigabytes."""
    if not data.endswith(b"\n") or data.translate(None, b"0123456789") != b",\n" * data.count(b"\n"):
        return None
    numbers, start = array("i"), 0
    try:
        while start < len(data):
            end = data.find(b"\n", start + PIECE_BYTES) + 1 or len(data)
            numbers.extend(map(int, data[start : end - 1].replace(b"\n", b",").split(b",")))
            start = end
    except (ValueError, OverflowError):
        return None
    return numbers


def _list_of_cells(xs: Sequence[int], ys: Sequence[int]) -> Board:
    return Board(xs, ys, b"\1" * len(xs), Size(max(xs, default=-1) + 1, max(ys, default=-1) + 1))


def _board(table: Table) -> Board:
    for row, line in zip(table.rows, table.lines):
        if len(row) != 2 or not all(0 <= value <= FARTHEST and value % 1 == 0 for value in row):
            raise Unreadable(
                f"has the line {line[:40]!r}, not a cell's x,y (whole numbers from 0 to {FARTHEST})"
            )
    xs, ys = (array("i", (int(row[axis]) for row in table.rows)) for axis in (0, 1))
    return _list_of_cells(xs, ys)


def _shape(table: Table) -> Size:
    if not table.rows:
        raise Unreadable("holds no values")
    width = len(table.rows[0])
    for number, row in enumerate(table.rows, 1):
        if len(row) != width:
            raise Unreadable(
                f"has rows of unequal length: {width} values in row 1, {len(row)} in row {number}"
            )
    return Size(width, len(table.rows))


def _frame(table: Table) -> Frame:
    width, height = _shape(table)
    if width % 3:
        raise Unreadable(f"has {width} values in a row, but a frame has three for each pixel")
    for number, row in enumerate(table.rows, 1):
        if strangers := set(row).difference(range(256)):
            found = strangers.pop()
            raise Unreadable(f"has {found:g} in row {number}, but a frame has whole numbers from 0 to 255")
    return Frame([bytes(map(int, row)) for row in table.rows], Size(width // 3, height))
