"""Draws where two outputs differ."""

from __future__ import annotations

import math
from collections.abc import Iterable

from ..png import encode_png

AGREES, WRONG, IGNORED, MISSING, LIVE = range(5)
PALETTE = [(255, 255, 255), (213, 48, 32), (200, 200, 200), (30, 100, 220), (130, 130, 130)]
SMALLEST_SIDE, LARGEST_SIDE = 512, 2048


def draw_marks(marks: list[bytes], width: int, height: int, channels: int, border: int) -> bytes:
    """`marks` has a byte for each value inside the border that both files have."""
    inner = width - 2 * border
    edge = bytes([IGNORED])
    rows = []
    for y in range(height - 2 * border):
        row = marks[y] if y < len(marks) else b""
        if channels == 3:
            row = bytes(b | g | r for b, g, r in zip(row[0::3], row[1::3], row[2::3]))
        rows.append(edge * border + row.ljust(inner, bytes([MISSING])) + edge * border)
    return _enlarged([edge * width] * border + rows + [edge * width] * border or [edge])


def draw_cells(layers: dict[int, Iterable[tuple[int, int]]], size: tuple[int, int]) -> bytes:
    """The cells of each colour, with x across. Where they share a pixel, the later colour wins."""
    shrink = math.ceil(max(size) / LARGEST_SIDE)
    rows = [bytearray(math.ceil(size[0] / shrink)) for _ in range(math.ceil(size[1] / shrink))]
    for colour, cells in layers.items():
        for x, y in cells:
            if 0 <= x < size[0] and 0 <= y < size[1]:
                rows[y // shrink][x // shrink] = colour
    return _enlarged([bytes(row) for row in rows])


def _enlarged(rows: list[bytes]) -> bytes:
    times = max(1, SMALLEST_SIDE // max(len(rows), len(rows[0])))
    if times > 1:
        wide = (bytes(colour for colour in row for _ in range(times)) for row in rows)
        rows = [row for row in wide for _ in range(times)]
    return encode_png(rows, PALETTE)
