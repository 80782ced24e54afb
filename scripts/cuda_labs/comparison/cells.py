"""Compares two lists of live cells, one x,y a line."""

from __future__ import annotations

from ..errors import Failure, UsageError
from .picture import draw_cells
from .table import Table
from .verdict import Rules, Verdict, count

Cell = tuple[int, int]


def is_cell_list(table: Table) -> bool:
    return _first_stranger(table) is None and len(set(table.lines)) == len(table.lines)


def _first_stranger(table: Table) -> str | None:
    pairs = zip(table.rows, table.lines)
    return next((line for row, line in pairs if len(row) != 2 or row[0] % 1 or row[1] % 1), None)


def compare_cells(expected: Table, actual: Table, rules: Rules) -> Verdict:
    if line := _first_stranger(expected):
        raise Failure(f"the expected file has the line {line[:40]!r}, which is not a cell's x,y")
    if line := _first_stranger(actual):
        return Verdict(False, [f"the actual file has the line {line[:40]!r}, which is not a cell's x,y"])
    if rules.border and not rules.size:
        raise UsageError("a list of cells does not say where its border is: add --size XxY")

    lists = [[(int(x), int(y)) for x, y in table.rows] for table in (expected, actual)]
    every = lists[0] + lists[1] + [(0, 0)]
    size = rules.size or (max(x for x, _ in every) + 1, max(y for _, y in every) + 1)
    if 2 * rules.border >= min(size):
        raise UsageError(f"a border of {rules.border} leaves nothing of {size[0]}x{size[1]} to compare")
    wanted, found = (
        [cell for cell in cells if not 0 <= _depth(cell, size) < rules.border] for cells in lists
    )
    right, live = set(wanted), set(found)
    verdict = Verdict(wanted == found, [], picture=lambda: draw_cells(right, live, size))

    if verdict.same:
        verdict.facts = [count(len(right), "live cell") + (" inside the border" if rules.border else "")]
    elif right == live:
        verdict.facts = [f"the same {count(len(right), 'cell')} are live, but the lists differ"]
        verdict.causes = _disorder("actual", found) or _disorder("expected", wanted)
    else:
        wrong = right ^ live
        first = min(wrong)
        verdict.facts = [
            f"{count(len(wrong), 'cell')}: {len(right - live):,} of the {len(right):,} expected are missing,"
            f" and {len(live - right):,} are extra",
            f"first at cell {first[0]},{first[1]}: expected "
            + ("live, got dead" if first in right else "dead, got live"),
        ]
        verdict.causes = _causes(right, live, size, known=bool(rules.size))
    return verdict


def _depth(cell: Cell, size: Cell) -> int:
    """0 on the board's edge, and negative off the board."""
    return min(*cell, size[0] - 1 - cell[0], size[1] - 1 - cell[1])


def _disorder(name: str, cells: list[Cell]) -> list[str]:
    for before, cell in zip(cells, cells[1:]):
        if cell == before:
            return [f"repeated: the {name} file has {cell[0]},{cell[1]} twice"]
        if cell < before:
            return [
                f"unsorted: in the {name} file {cell[0]},{cell[1]} follows {before[0]},{before[1]};"
                " lines go by x, then y, as numbers"
            ]
    return []


def _causes(right: set[Cell], live: set[Cell], size: Cell, known: bool) -> list[str]:
    if {(y, x) for x, y in live} == right:
        return ["transposed: every cell is right with its x and y swapped"]
    if len(right) == len(live) > 1:
        dx, dy = (b - a for a, b in zip(min(right), min(live)))
        if {(x + dx, y + dy) for x, y in right} == live:
            return [f"shifted: every cell is {dx:+} in x and {dy:+} in y from its place"]
    # Without the board's size, the farthest cells only hint at its edge: a stray cell always lies there.
    wrong = right ^ live
    if all(_depth(cell, size) == 0 for cell in wrong) and (known or any(0 in cell for cell in wrong)):
        return [f"only the border: all these cells lie on the edge of a {size[0]}x{size[1]} board"]
    return []
