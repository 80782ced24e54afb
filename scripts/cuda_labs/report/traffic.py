"""What a sweep's counts show, as a table and sentences. They are true of any GPU, and predict no time."""

from __future__ import annotations

from collections.abc import Iterator

from ..sweep.findings import Findings, TextTable, listed
from ..sweep.results import Timing

# The assignments ask why a block of half a warp loses to a usual one.
NARROW, USUAL = 4, 16


def _total(row: Timing, memory: str, unit: str) -> int:
    return row.counts.get(f"{memory}_load_{unit}", 0) + row.counts.get(f"{memory}_store_{unit}", 0)


def explain(findings: Findings) -> Iterator[tuple[TextTable, list[str]]]:
    """For each small input that was counted."""
    side = findings.plan.side
    name = list(findings.plan.parameters)[side]
    rows = sorted((row for row in findings.timed if row.counts), key=lambda row: row.shape[side])
    for small in sorted({row.counted_on for row in rows}):
        by_side = {row.shape[side]: row for row in rows if row.counted_on == small}
        sentences = [_lanes(name, by_side), _sectors(name, by_side), _banks(name, by_side)]
        sentences.append(_contrast(findings.plan.contrast.get("name", ""), name, by_side))
        yield _table(name, small, by_side), list(filter(None, sentences))


def _table(name: str, small: str, by_side: dict[int, Timing]) -> TextTable:
    shared = any(_total(row, "shared", "requests") for row in by_side.values())
    table = TextTable(
        f"Counted on {small}, over all kernels. A request is a warp's load or store; a sector is 32 bytes.",
        [name, "lanes active", "global requests", "sectors", "sectors a request"],
    )
    if shared:
        table.header += ["shared requests", "wavefronts a request"]
    for side, row in by_side.items():
        requests, sectors = _total(row, "global", "requests"), _total(row, "global", "sectors")
        cells = [str(side), f"{row.counts.get('active_lanes_percent', 0)}%", f"{requests:,}", f"{sectors:,}"]
        cells.append(f"{sectors / max(requests, 1):.1f}")
        if shared:
            cells += [f"{_total(row, 'shared', 'requests'):,}", f"{_turns(row):.2f}"]
        table.rows.append(cells)
    return table


def _turns(row: Timing) -> float:
    return _total(row, "shared", "wavefronts") / max(_total(row, "shared", "requests"), 1)


def _nearest(by_side: dict[int, Timing], wanted: int) -> int:
    return min(by_side, key=lambda side: abs(side - wanted))


def _lanes(name: str, by_side: dict[int, Timing]) -> str:
    narrow, usual = _nearest(by_side, NARROW), _nearest(by_side, USUAL)
    lanes = [by_side[side].counts.get("active_lanes_percent", 0) for side in (narrow, usual)]
    requests = [_total(by_side[side], "global", "requests") for side in (narrow, usual)]
    if narrow**2 >= 32 or lanes[0] >= lanes[1] or not requests[1]:
        return ""
    return (
        f"With {name} = {narrow}, a block fills only {narrow**2} of a warp's 32 lanes. "
        f"So {lanes[0]}% of the lanes work, against {lanes[1]}% with {name} = {usual}, "
        f"and the same result takes {requests[0] / requests[1]:.1f} times the requests to global memory."
    )


def _sectors(name: str, by_side: dict[int, Timing]) -> str:
    """A shared tile saves loads at every step. Otherwise a wider row only uses more of each sector."""
    loads = {side: row.counts.get("global_load_sectors", 0) for side, row in by_side.items()}
    if len(loads) < 2 or not min(loads.values()):
        return ""
    if max(loads.values()) < 1.05 * min(loads.values()):
        return f"The sectors that are loaded from global memory hardly depend on {name}."
    sides = [side for side in loads if side >= NARROW and _is_power_of_two(side)]
    sides = sides if len(sides) > 1 else list(loads)
    steps = [f"{_change(loads[old], loads[new])} with {name} = {new}" for old, new in zip(sides, sides[1:])]
    return (
        f"With {name} = {sides[0]}, the kernels load {loads[sides[0]]:,} sectors from global memory. "
        f"From each of these shapes to the next, they load {listed(steps)}."
    )


def _is_power_of_two(number: int) -> bool:
    return number & (number - 1) == 0


def _change(old: int, new: int) -> str:
    share = abs(new / old - 1)
    if share < 0.005:
        return "as many"
    return f"{share:.0%} more" if new > old else f"{share:.0%} fewer"


def _banks(name: str, by_side: dict[int, Timing]) -> str:
    side = max(by_side, key=lambda side: _turns(by_side[side]))
    if _turns(by_side[side]) < 1.2:
        return ""
    return (
        f"Shared memory takes the most turns with {name} = {side}: {_turns(by_side[side]):.1f} wavefronts "
        "a request. One is enough when the lanes read four bytes each, from different banks."
    )


def _contrast(option: str, name: str, by_side: dict[int, Timing]) -> str:
    side = _nearest(by_side, USUAL)
    plain, other = (by_side[side].counts.get(key) for key in ("global_load_sectors", "contrast_load_sectors"))
    if not plain or not other:
        return ""
    return (
        f"With {option} and {name} = {side}, the same loads fetch {other:,} sectors: "
        f"{other / plain:.1f} times as many."
    )
