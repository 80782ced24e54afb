"""A trace as text for a terminal."""

from __future__ import annotations

from collections import Counter

from .naming import Access, Array
from .reading import Trace, shape_of
from .records import TracedLaunch, spell

MOST_KINDS = 6  # that a fold lists
MOST_CHANNELS = 4  # so many stores in a row share their loads
MOST_QUOTED = 12


def headline(trace: Trace) -> str:
    launch = f"launch {trace.launch} of {trace.kernel} ({shape_of(trace.of)})"
    if trace.block is None or trace.thread is None:
        return f"No thread wrote {trace.element or 'that element'} in {launch}."
    thread = f"{spell(trace.thread, trace.of.block)} of block {spell(trace.block, trace.of.grid)}"
    if trace.element:
        return f"{trace.element} was last written by thread {thread}, in {launch}."
    return f"Thread {thread}, in {launch}."


def tell(trace: Trace, most_rows: int = 40) -> str:
    """Who it was, a row for each access, and the source lines that those rows name."""
    if trace.thread is None:
        return headline(trace)
    if not trace.accesses and not trace.left_out:
        return f"{headline(trace)}\n  It touches no global, shared or constant memory."
    shown = [trace.accesses[number] for number in _unfolded(trace, most_rows)]
    return "\n".join([headline(trace), *rows_of(trace, most_rows), "", *_quotations(trace, shown)])


def rows_of(trace: Trace, most_rows: int) -> list[str]:
    shown = _unfolded(trace, most_rows)
    cells = {number: _cells(trace, trace.accesses[number]) for number in shown}
    widths = [max((len(row[column]) for row in cells.values()), default=0) for column in range(4)]
    rows = []
    for before, number in zip([-1, *shown], [*shown, len(trace.accesses)]):
        if number > before + 1:
            rows.append(f"  {_fold(trace.accesses[before + 1 : number])}")
        if number in cells:
            mark = ">" if trace.accesses[number] is trace.store else " "
            padded = (cell.ljust(min(width, 32)) for cell, width in zip(cells[number], [*widths, 0]))
            rows.append(f"{mark} {'  '.join(padded)}".rstrip())
    if trace.left_out:
        rows.append(f"  There was no room for its last {trace.left_out:,} accesses.")
        if trace.element:
            rows[-1] += " Ask for it by --block and --thread, or use a smaller input."
    return rows


def stretches(accesses: list[Access]) -> dict[tuple[Array, int], range]:
    """For each element that a thread writes, the accesses that lead to it: since it wrote the one before."""
    found: dict[tuple[Array, int], range] = {}
    latest: dict[Array, tuple[int, range]] = {}
    for position, store in enumerate(accesses):
        if not store.write:
            continue
        index, before = latest.get(store.of, (store.index, range(0)))
        is_same_pixel = before.stop == position and abs(store.index - index) < MOST_CHANNELS
        stretch = range(before.start if store.index == index or is_same_pixel else before.stop, position + 1)
        latest[store.of] = store.index, stretch
        if (store.of, store.index) in found and not store.memory.is_shared:  # a sum; a tile is filled anew
            stretch = range(found[store.of, store.index].start, stretch.stop)
        found[store.of, store.index] = stretch
    return found


def leading_to_store(trace: Trace) -> range:
    if not trace.store:
        return range(len(trace.accesses))
    # The same element may be written again later.
    ends = (number for number, one in enumerate(trace.accesses, 1) if one is trace.store)
    return stretches(trace.accesses[: next(ends, None)])[trace.store.of, trace.store.index]


def _unfolded(trace: Trace, most_rows: int) -> list[int]:
    if len(trace.accesses) <= most_rows:
        return list(range(len(trace.accesses)))
    part = leading_to_store(trace)
    ends = max(most_rows // 3, 1)
    return list(part) if len(part) <= most_rows else [*part[:ends], *part[-ends:]]


def _fold(accesses: list[Access]) -> str:
    kinds = Counter((one.write, one.array) for one in accesses)
    parts = [
        f"{count:,} {'write' if write else 'read'}{'s' if count > 1 else ''} of {array}"
        for (write, array), count in kinds.most_common(MOST_KINDS)
    ]
    return f"... {len(accesses):,} folded: {', '.join(parts)}{' and more' if len(kinds) > MOST_KINDS else ''}"


def _cells(trace: Trace, access: Access) -> list[str]:
    value = f"= {access.shown}" if access.raw else ""
    verb = "writes" if access.write else "reads"
    return [access.line.name(trace.directory), verb, access.label, value, remark(trace.of, access)]


def remark(launch: TracedLaunch, access: Access) -> str:
    remarks = []
    if not access.raw:
        remarks.append("a bad address")
    elif access.put:
        thread = spell(launch.thread_index(access.put.thread), launch.block)
        remarks.append(f"put there by thread {thread} at line {access.put.line.number}")
        if access.put.source:
            remarks.append(f"after reading {access.put.source.label}")
    elif access.memory.is_shared and not access.write:
        remarks.append("no thread has put anything there yet")
    if access.step.atomic:
        remarks.append("atomic")
    if access.lines[1:] and access.lines[-1] != access.line:
        remarks.insert(0, f"called from line {access.lines[-1].number}")
    return ", ".join(remarks)


def _quotations(trace: Trace, accesses: list[Access]) -> list[str]:
    lines = {line for one in accesses for line in (one.line, *one.lines[-1:])}
    lines |= {one.put.line for one in accesses if one.put}
    quoted = [line for line in sorted(lines) if line.source()][:MOST_QUOTED]
    width = max((len(line.name(trace.directory)) for line in quoted), default=0)
    return [f"  {line.name(trace.directory):{width}} | {line.source().strip()[:200]}" for line in quoted]
