"""Compares two lists of live cells, one x,y a line."""

from __future__ import annotations

import heapq
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from operator import lt

from ..errors import Failure, UsageError
from .picture import LIVE, MISSING, WRONG, draw_cells
from .table import Table
from .verdict import Cause, Comparison, Rules, Value, count

Cell = tuple[int, int]

# A set of millions of tuples would take gigabytes. So a cell is one number, its key, which sorts as x,y
# does, and a set is a sorted array of keys that is worked on a block at a time.
SPAN, HALF = 1 << 32, 1 << 31
BLOCK = 1 << 14


def is_cell_list(table: Table) -> bool:
    return table.first_that_is_no_cell() is None and len(_as_set(_keys(table))) == len(table.widths)


def compare_cells(expected: Table, actual: Table, rules: Rules) -> Comparison:
    if line := expected.first_that_is_no_cell():
        raise Failure(f"the expected file has the line {line[:40]!r}, which is not a cell's x,y")
    if line := actual.first_that_is_no_cell():
        return Comparison(False, [f"the actual file has the line {line[:40]!r}, which is not a cell's x,y"])
    if rules.border and not rules.size:
        raise UsageError("a list of cells does not say where its border is: add --size XxY")

    size = rules.size or (_reach(expected, actual, 0), _reach(expected, actual, 1))
    if 2 * rules.border >= min(size):
        raise UsageError(f"a border of {rules.border} leaves nothing of {size[0]}x{size[1]} to compare")
    wanted, found = (_inside(_keys(table), size, rules.border) for table in (expected, actual))
    right, live = _as_set(wanted), _as_set(found)
    missing, extra = _without(right, live), _without(live, right)
    layers = {LIVE: right, MISSING: missing, WRONG: extra}
    verdict = Comparison(
        wanted == found, [], picture=lambda: draw_cells({c: _cells(keys) for c, keys in layers.items()}, size)
    )

    if verdict.same:
        verdict.facts = [count(len(right), "live cell") + (" inside the border" if rules.border else "")]
    elif right == live:
        verdict.facts = [f"the same {count(len(right), 'cell')} are live, but the lists differ"]
        verdict.causes = _disorder("actual", found) or _disorder("expected", wanted)
    else:
        first = min(missing[:1] + extra[:1])
        verdict.first = Value(*next(_cells([first])), first in missing[:1], first in extra[:1])
        verdict.facts = [
            f"{count(len(missing) + len(extra), 'cell')}: {len(missing):,} of the {len(right):,} expected"
            f" are missing, and {len(extra):,} are extra",
            f"first at cell {_spoken(first)}: expected "
            + ("live, got dead" if first in missing[:1] else "dead, got live"),
        ]
        verdict.causes = _moved(right, live) or _on_the_edge((missing, extra), size, known=bool(rules.size))
    return verdict


def _reach(expected: Table, actual: Table, axis: int) -> int:
    return 1 + int(
        max(0, *(max(islice(table.values, axis, None, 2), default=0) for table in (expected, actual)))
    )


def _keys(table: Table) -> array[int]:
    numbers = map(int, table.values)
    return array("q", (x * SPAN + y + HALF for x, y in zip(numbers, numbers)))


def _cells(keys: Iterable[int]) -> Iterator[Cell]:
    return ((key // SPAN, key % SPAN - HALF) for key in keys)


def _spoken(key: int) -> str:
    return "{},{}".format(*next(_cells([key])))


def _as_set(keys: array[int]) -> array[int]:
    if all(map(lt, keys, islice(keys, 1, None))):
        return keys
    blocks = [array("q", sorted(keys[start : start + BLOCK])) for start in range(0, len(keys), BLOCK)]
    return array("q", (key for key, _ in groupby(heapq.merge(*blocks))))


def _without(keys: array[int], others: array[int]) -> array[int]:
    left = array("q")
    for start in range(0, len(keys), BLOCK):
        block = keys[start : start + BLOCK]
        near = others[bisect_left(others, block[0]) : bisect_right(others, block[-1])]
        if near != block:
            left.extend(sorted(set(block).difference(near)))
    return left


def _depth(cell: Cell, size: Cell) -> int:
    """0 on the board's edge, and negative off the board."""
    return min(*cell, size[0] - 1 - cell[0], size[1] - 1 - cell[1])


def _inside(keys: array[int], size: Cell, border: int) -> array[int]:
    if not border:
        return keys
    return array("q", (key for key, cell in zip(keys, _cells(keys)) if not 0 <= _depth(cell, size) < border))


def _disorder(name: str, keys: array[int]) -> list[Cause]:
    for before, key in zip(keys, islice(keys, 1, None)):
        if key == before:
            return [Cause("repeated", f"the {name} file has {_spoken(key)} twice")]
        if key < before:
            return [
                Cause(
                    "unsorted",
                    f"in the {name} file {_spoken(key)} follows {_spoken(before)};"
                    " lines go by x, then y, as numbers",
                )
            ]
    return []


def _moved(right: array[int], live: array[int]) -> list[Cause]:
    if len(right) != len(live):
        return []
    swapped = (y * SPAN + x + HALF for x, y in _cells(live))
    if all(right[bisect_right(right, key) - 1] == key for key in swapped):
        return [Cause("transposed", "every cell is right with its x and y swapped")]
    steps = ((to[0] - x, to[1] - y) for (x, y), to in zip(_cells(right), _cells(live)))
    dx, dy = next(steps)
    if len(right) > 1 and all(step == (dx, dy) for step in steps):
        return [Cause("shifted", f"every cell is {dx:+} in x and {dy:+} in y from its place")]
    return []


def _on_the_edge(wrong: tuple[array[int], ...], size: Cell, known: bool) -> list[Cause]:
    if any(_depth(cell, size) != 0 for keys in wrong for cell in _cells(keys)):
        return []
    # Without the board's size, the farthest cells only hint at its edge: a stray cell always lies there.
    if known or any(0 in cell for keys in wrong for cell in _cells(keys)):
        return [Cause("only the border", f"all these cells lie on the edge of a {size[0]}x{size[1]} board")]
    return []
