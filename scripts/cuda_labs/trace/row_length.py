"""A guess at the length of an array's rows, for drawing, from how far apart neighbouring threads work."""

from __future__ import annotations

import math
from collections import Counter

from .naming import Access, Array
from .question import Index
from .records import TracedLaunch

SHORTEST = 5  # a smaller distance is more likely that of a pixel's channels
SAMPLE = 2048  # threads


def row_length(
    array: Array, elements: int, launch: TracedLaunch, threads: dict[tuple[Index, int], list[Access]]
) -> int:
    if array.sides:
        return array.sides[-1]
    visits: dict[tuple[Index, int, str], list[int]] = {}  # the indices of each thread at each instruction
    for (block, thread), accesses in list(threads.items())[:SAMPLE]:
        for access in accesses:
            if access.of == array:
                visits.setdefault((block, thread, access.step.place), []).append(access.index)

    below, beside, next_turn = Counter[int](), Counter[int](), Counter[int]()
    for ((x, y, z), thread, place), (first, *later) in visits.items():
        under = ((x, y, z), thread + launch.block[0]) if launch.block[1] > 1 else ((x, y + 1, z), thread)
        for distances, other in (below, under), (beside, ((x, y, z), thread + 1)):
            distances.update(abs(index - first) for index in visits.get((*other, place), [])[:1])
        next_turn.update(abs(index - first) for index in later[:1])
    for distances in below, beside, next_turn:
        for length, _ in distances.most_common(1):
            if SHORTEST <= length < elements and elements % length == 0:
                return length
    return 32 if math.isqrt(elements) <= 32 else 64
