"""A thread's hundreds of reads in a few lines, for a kernel whose arrays hold square matrices."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from ..trace.naming import Access
from ..trace.tiles import reads_for_itself

MOST_PARTS = 4


def reads_by_rows(accesses: Sequence[Access], side: int) -> list[str]:
    """A read of shared memory stands for the load that filled it, and so that load itself does not count."""
    reads: defaultdict[tuple[int, str], list[Access]] = defaultdict(list)
    for one in reads_for_itself(accesses):
        if one.put and one.put.source:
            reads[one.line.number, f"{one.put.source.array}, by way of line {one.put.line.number}"].append(
                one.put.source
            )
        elif one.put:
            reads[one.line.number, f"what line {one.put.line.number} put into {one.array}"].append(one)
        else:
            reads[one.line.number, one.array].append(one)
    return [
        f"  In all, line {line} read {what}: {_cells(each, side)}." for (line, what), each in reads.items()
    ]


def matrices_used(accesses: Sequence[Access], side: int) -> str:
    """Nothing unless an array in global memory holds several."""
    used: defaultdict[tuple[int, bool, str], list[int]] = defaultdict(list)
    for one in accesses:
        numbers, number = (
            used[(one.lines or [one.line])[-1].number, one.write, one.array],
            _cell(one, side)[0],
        )
        if not one.memory.is_shared and _matrices_in(one, side) > 1 and numbers[-1:] != [number]:
            numbers.append(number)
    return "\n".join(
        f"  From this thread's start to its end, its line {line} {'wrote' if write else 'read'} {array}: "
        f"{_counted(numbers, 'matrix', 'matrices')}."
        for (line, write, array), numbers in used.items()
        if numbers
    )


def _matrices_in(access: Access, side: int) -> float:
    return access.memory.size / access.type.size / side**2


def _cell(access: Access, side: int) -> tuple[int, int, int]:
    matrix, place = divmod(access.offset // access.type.size, side**2)
    return matrix, *divmod(place, side)


def _cells(reads: Sequence[Access], side: int) -> str:
    if not _matrices_in(reads[0], side).is_integer():
        return f"{len(reads):,} times"
    counts = Counter(_cell(one, side) for one in reads)
    columns: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    for matrix, row, column in sorted(counts):
        columns[matrix, row].append(column)
    rows: defaultdict[tuple[int, tuple[int, ...]], list[int]] = defaultdict(list)
    for (matrix, row), each in columns.items():
        rows[matrix, tuple(each)].append(row)
    parts = [
        f"{f'matrix {matrix}, ' if _matrices_in(reads[0], side) > 1 else ''}"
        f"{_counted(its_rows, 'row', 'rows')}, {_counted(its_columns, 'column', 'columns')}"
        for (matrix, its_columns), its_rows in rows.items()
    ]
    times = sorted(set(counts.values()))
    often = "" if times == [1] else f" (each {' or '.join(map(str, times[:MOST_PARTS]))} times)"
    return "; ".join(parts[:MOST_PARTS]) + ("; and more" if parts[MOST_PARTS:] else "") + often


def _counted(numbers: Iterable[int], one: str, several: str) -> str:
    """As in "columns 0 to 15, 32 to 47"."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] + 1 == number:
            runs[-1].append(number)
        else:
            runs.append([number])
    texts = [f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    if len(texts) > MOST_PARTS:
        texts[MOST_PARTS - 1 : -1] = ["..."]
    is_one_number = len(runs) == 1 and len(runs[0]) == 1
    return f"{one if is_one_number else several} {', '.join(texts)}"
