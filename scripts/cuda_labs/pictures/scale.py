"""Enlarging and shrinking by whole factors, so that all cells come out the same size."""

from __future__ import annotations

import math
from dataclasses import dataclass

from .content import Size

# Small inputs grow up to the first side. The second keeps a 1080p frame at its own size.
ENLARGE_TO, SHRINK_TO = 768, 2048


@dataclass(frozen=True)
class Scale:
    """At least one of the two factors is 1."""

    size: Size  # of the input
    shrink: int
    zoom: int

    @staticmethod
    def fitting(size: Size, pixels: int | None) -> Scale:
        side = max(size)
        return Scale(size, math.ceil(side / (pixels or SHRINK_TO)), max(1, (pixels or ENLARGE_TO) // side))

    @property
    def pixels(self) -> Size:
        return Size(*(math.ceil(side / self.shrink) * self.zoom for side in self.size))

    def spans(self, side: int) -> list[int]:
        """How many cells each pixel covers along a side. The last may have fewer."""
        return [min(self.shrink, side - start) for start in range(0, side, self.shrink)]

    def averaged(self, rows: list[bytes]) -> list[bytes]:
        """One byte a cell becomes the mean of each block."""
        if self.shrink == 1:
            return rows
        blocks = list(zip(range(0, self.size.x, self.shrink), self.spans(self.size.x)))
        means = []
        for top in range(0, self.size.y, self.shrink):
            band = rows[top : top + self.shrink]
            columns, height = list(map(sum, zip(*band))), len(band)
            means.append(bytes(round(sum(columns[x : x + span]) / (span * height)) for x, span in blocks))
        return means

    def enlarged(self, rows: list[bytes]) -> list[bytes]:
        if self.zoom == 1:
            return rows
        return [wide for row in rows for wide in [interleaved([row] * self.zoom)] * self.zoom]


def interleaved(parts: list[bytes]) -> bytes:
    """The first byte of each part, then the second of each, and so on."""
    whole = bytearray(len(parts) * len(parts[0]))
    for place, part in enumerate(parts):
        whole[place :: len(parts)] = part
    return bytes(whole)
