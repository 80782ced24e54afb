"""Turns a file's content into rows of pixels."""

from __future__ import annotations

import math
from collections.abc import Sequence

from .colours import ALL_LIVE, HOTTEST, NOT_FINITE
from .content import Board, Frame, ValueGrid
from .scale import Scale, interleaved


def paint_board(board: Board, scale: Scale) -> list[bytes]:
    """Indices into LIFE. A pixel is lit if any of its cells lives, so that a lone glider stays in sight."""
    size, shrink = scale.size, scale.shrink
    widths, heights = scale.spans(size.x), scale.spans(size.y)
    right, down = ((side - own) // 2 if board.floating else 0 for side, own in zip(size, board.reach))

    counts = [[0] * len(widths) for _ in heights]
    for x, y, length in zip(board.xs, board.ys, board.lengths):
        row = counts[(y + down) // shrink]
        pixel, taken = divmod(x + right, shrink)
        while taken + length > shrink:
            row[pixel] += shrink - taken
            pixel, taken, length = pixel + 1, 0, length - (shrink - taken)
        row[pixel] += length
    return scale.enlarged(
        [
            bytes(_shade(live / (width * height)) if live else 0 for live, width in zip(row, widths))
            for row, height in zip(counts, heights)
        ]
    )


def _shade(share: float) -> int:
    # Settled boards are about 3% alive, so the root spends most shades on low densities.
    return min(ALL_LIVE, math.ceil(ALL_LIVE * math.sqrt(share)))


def paint_grid(grid: ValueGrid, scale: Scale, low: float, high: float) -> list[bytes]:
    """Indices into HEAT. A value that is not finite marks its whole pixel."""
    levels = [_levels(row, low, high) for row in grid.rows]
    rows = scale.averaged(levels)
    for y, row in enumerate(levels):
        if scale.shrink > 1 and NOT_FINITE in row:
            marked = bytearray(rows[y // scale.shrink])
            for x in (x for x, level in enumerate(row) if level == NOT_FINITE):
                marked[x // scale.shrink] = NOT_FINITE
            rows[y // scale.shrink] = bytes(marked)
    return scale.enlarged(rows)


def _levels(row: Sequence[float], low: float, high: float) -> bytes:
    unit = 0.5 if high - low == math.inf else 1.0  # halved, the span of any two doubles is finite
    start, span = low * unit, high * unit - low * unit
    if span and math.isfinite(sum(row)) and low <= min(row) and max(row) <= high:
        return bytes([round((value * unit - start) / span * HOTTEST) for value in row])

    def level(value: float) -> int:
        if not math.isfinite(value):
            return NOT_FINITE
        return round((min(max(value, low), high) * unit - start) / span * HOTTEST) if span else HOTTEST // 2

    return bytes(map(level, row))


def paint_frame(frame: Frame, scale: Scale) -> list[bytes]:
    """R, G and B for each pixel."""
    planes = (scale.enlarged(scale.averaged([row[at::3] for row in frame.rows])) for at in (2, 1, 0))
    return [interleaved(list(channels)) for channels in zip(*planes)]
