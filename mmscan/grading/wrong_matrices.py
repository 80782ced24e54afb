"""The first wrong value that a phase leaves, and which product its matrix is instead of the right one."""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cuda_labs.judge.interface import Buffer, Outcome, WrongValue

from .matrices import Matrix, flat, identity, scan, scan_backwards, times

MOST_SEARCHED = 64  # matrices of X


@dataclass(frozen=True)
class Wanted:
    """One matrix of a phase's result."""

    block: int  # whose run it belongs to
    factors: range  # of X
    matrix: Matrix


@dataclass(frozen=True)
class WrongMatrix:
    text: str
    value: WrongValue


def first_wrong(
    outcome: Outcome, buffers: Sequence[Buffer], wanted: Sequence[Wanted], x: Sequence[Matrix]
) -> WrongMatrix | None:
    """The result is taken to lie where most of it is right. An exclusive scan starts after an identity."""
    side = len(x[0])
    contents = {one: _matrices_in(outcome.content(one), side) for one in buffers}

    def fit(place: tuple[Buffer, int]) -> tuple[int, bool]:
        found, start = contents[place[0]], place[1]
        pairs = zip(wanted, found[start:])
        right = sum(
            got[i * side + j] == value for one, got in pairs for i, (j, value) in enumerate(one.matrix)
        )
        likely_start = 1 if found and _is(found[0], identity(side)) else 0
        return right, start == likely_start

    if not buffers:
        return None
    starts = {one: (0, 1) if len(found) > len(wanted) else (0,) for one, found in contents.items()}
    buffer, start = max(((one, start) for one in buffers for start in starts[one]), key=fit)
    for number, (one, got) in enumerate(zip(wanted, contents[buffer][start:]), start):
        right = array("f", flat([one.matrix]))
        if got == right:
            continue
        place = next(place for place in range(side**2) if got[place] != right[place])
        instead = next((name for name, matrix in _products(x, one.factors) if _is(got, matrix)), "")
        text = (
            f"Matrix {number}, which is for block {one.block}: row {place // side}, column {place % side} "
            f"is {got[place]:g}, and should be {right[place]:g}.\n"
            f"That matrix should be {_spelled(one.factors)}{f', and it is {instead}' if instead else ''}."
        )
        return WrongMatrix(text, WrongValue(outcome, buffer, 4 * (number * side**2 + place), side))
    return None


def _matrices_in(content: bytes, side: int) -> list[array[float]]:
    size = 4 * side**2
    return [array("f", content[start : start + size]) for start in range(0, len(content) - size + 1, size)]


def _is(values: array[float], matrix: Matrix) -> bool:
    side = len(matrix)
    has_them = all(values[i * side + j] == value for i, (j, value) in enumerate(matrix))
    return has_them and values.count(0) == side**2 - side


def _spelled(factors: range) -> str:
    if len(factors) > 3:
        return f"X[{factors[0]}] * ... * X[{factors[-1]}]"
    return " * ".join(f"X[{number}]" for number in factors)


def _products(x: Sequence[Matrix], factors: range) -> Iterator[tuple[str, Matrix]]:
    """Those that a slip in an index or in the order would give."""
    yield "the identity", identity(len(x[0]))
    if len(x) > MOST_SEARCHED:
        return
    runs = {range(a, b): one for a in range(len(x)) for b, one in enumerate(scan(x[a:]), a + 1)}
    for run, matrix in runs.items():
        yield _spelled(run), matrix
        yield f"{_spelled(run)}, transposed", [(i, matrix[i][1]) for i in _rows_by_column(matrix)]
    for a in range(len(x)):
        for b, matrix in enumerate(scan_backwards(x[a:]), a + 1):
            yield _spelled(range(a, b)[::-1]), matrix
    for head in (run for run in runs if run.start == factors.start):
        for tail in (run for run in runs if run.stop == factors.stop):
            yield f"({_spelled(head)}) * ({_spelled(tail)})", times(runs[head], runs[tail])
            yield f"({_spelled(tail)}) * ({_spelled(head)})", times(runs[tail], runs[head])


def _rows_by_column(matrix: Matrix) -> list[int]:
    return sorted(range(len(matrix)), key=lambda row: matrix[row][0])
