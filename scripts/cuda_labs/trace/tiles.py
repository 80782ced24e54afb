"""Tells what a thread reads for itself from what it only carries into a shared tile."""

from __future__ import annotations

from collections.abc import Sequence

from .naming import Access


def reads_for_itself(accesses: Sequence[Access]) -> list[Access]:
    """All its reads but those that fill a tile, for which the reads of that tile stand as their `put.source`.

    As for the tracer, a load fills a tile if it is the one global load between a store and a shared store.
    """
    filling: set[int] = set()
    loads: set[int] = set()  # the steps since the last store; a float4's four reads are one
    for one in accesses:
        if one.write:
            if one.memory.is_shared and len(loads) == 1:
                filling |= loads
            loads = set()
        elif not one.memory.is_shared:
            loads.add(id(one.step))
    return [one for one in accesses if not one.write and id(one.step) not in filling]
