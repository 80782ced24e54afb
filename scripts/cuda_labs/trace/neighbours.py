"""The cells that were read around the one that was written, for a kernel that works on a grid."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from .naming import Access
from .reading import Trace
from .telling import leading_to_store
from .tiles import reads_for_itself

WIDEST_PADDING = 8
FARTHEST = 4  # cells that are drawn on each side
MOST_LISTED = 6


@dataclass(frozen=True)
class Grid:
    rows: int
    columns: int
    channels: int

    def cell_of(self, access: Access) -> tuple[int, int, int] | None:
        """Its row, column and channel, if its memory has the size of this grid, with or without padding."""
        each = access.type.size if self.channels > 1 else access.of.element.size
        for padding in range(WIDEST_PADDING + 1):
            pitch = self.columns + 2 * padding
            if (self.rows + 2 * padding) * pitch * self.channels * each == access.memory.size:
                cell, channel = divmod(access.offset // each, self.channels)
                return cell // pitch - padding, cell % pitch - padding, channel
        return None


def draw_reads(trace: Trace, rows: int, columns: int, channels: int = 1, wraps: bool = False) -> str:
    """Nothing if it cannot tell. With `wraps`, the far edge counts as next to the near one."""
    grid = Grid(rows, columns, channels)
    centre = grid.cell_of(trace.store) if trace.store else None
    if not centre:
        return ""
    counts: dict[str, Counter[tuple[int, int, int]]] = {}
    for load in _global_loads(trace, grid) or []:
        if cell := grid.cell_of(load):
            down, right = cell[0] - centre[0], cell[1] - centre[1]
            if wraps and 0 <= cell[0] < rows and 0 <= cell[1] < columns:
                down, right = _shorter_way(down, rows), _shorter_way(right, columns)
            counts.setdefault(load.array, Counter())[down, right, cell[2]] += 1
    return "\n\n".join(_drawing(array, reads, centre, grid, wraps) for array, reads in counts.items())


def _shorter_way(distance: int, side: int) -> int:
    return min(distance, distance - side, distance + side, key=abs)


def _global_loads(trace: Trace, grid: Grid) -> list[Access] | None:
    """A read of a shared tile stands for the load that filled it. None if values took a longer way."""
    accesses = [trace.accesses[number] for number in leading_to_store(trace)]
    tiled = [one for one in accesses if one.memory.is_shared and not one.write]
    if any(one.put and not one.put.source and any(one.raw) for one in tiled):  # a zero may be the border's
        return None
    direct = [one for one in reads_for_itself(accesses) if not one.memory.is_shared]
    own = [one for one in accesses if one.write and trace.store and one.address == trace.store.address]
    if len(own) > 1:  # it sums with out[i] += ...
        direct = [one for one in direct if one.of != own[0].of]
    return direct + [one.put.source for one in tiled if one.put and one.put.source]


def _drawing(
    array: str, reads: Counter[tuple[int, int, int]], centre: tuple[int, int, int], grid: Grid, wraps: bool
) -> str:
    row, column, channel = centre
    near = {cell for cell in reads if max(abs(cell[0]), abs(cell[1])) <= FARTHEST}
    reach = max([1, *(max(abs(down), abs(right)) for down, right, _ in near)])
    steps = range(-reach, reach + 1)
    # The channels stand side by side, unless only the written one is read.
    shown = range(grid.channels) if any(cell[2] != channel for cell in reads) else [channel]

    def number(index: int, side: int, distance: int) -> int:
        return (index + distance) % side if wraps else index + distance

    def cell(down: int, right: int, its_channel: int) -> str:
        text = str(reads[down, right, its_channel] or ".")
        return f"{f'[{text}]' if (down, right, its_channel) == (0, 0, channel) else f'{text} ':>5}"

    heads = "".join(f"{number(column, grid.columns, right):>4} " for right in steps)
    lines = [f"How often it read each cell of {array}, around the one that it wrote, which is in brackets:"]
    if grid.channels > 1:
        lines.append(" " * 12 + "   ".join(f"   channel {one}".ljust(len(heads)) for one in shown))
    lines.append(f"{'column':>12}" + "   ".join(heads for _ in shown))
    for down in steps:
        cells = "   ".join("".join(cell(down, right, one) for right in steps) for one in shown)
        lines.append(f"{f'row {number(row, grid.rows, down)}':>12}{cells}")
    if far := sorted({(row + down, column + right) for down, right, _ in reads.keys() - near}):
        places = ", ".join(
            f"({one % grid.rows}, {other % grid.columns})" if wraps else f"({one}, {other})"
            for one, other in far[:MOST_LISTED]
        )
        lines.append(
            f"  Farther off, it read (row, column) {places}{' and more' if far[MOST_LISTED:] else ''}."
        )
    return "\n".join(line.rstrip() for line in lines)
