"""What the judges of the exercises share."""

from __future__ import annotations

from array import array
from collections.abc import Iterable

from cuda_labs.judge.interface import Buffer, Launch, Outcome, WrongValue

UNTOUCHED = b"\xa5"


class Fault(Exception):
    """The reason, and then the launch. It is not certain where a right program might be written so."""

    def __init__(
        self, message: str, is_certain: bool = True, of: Launch | None = None, value: WrongValue | None = None
    ) -> None:
        super().__init__(message)
        self.is_certain, self.value = is_certain, value
        self.kernels = (of.name,) if of else ()


def described(launch: Launch, shape: list[int]) -> str:
    return f"{launch} on {' x '.join(map(str, shape))} elements"


def smaller_shapes(sizes: list[int]) -> list[list[int]]:
    """Both ways round, since a guard may have its two limits swapped."""
    shapes = {1: [[1001]], 2: [[37, 101], [101, 37]]}.get(len(sizes), [])
    limits = [max(size - 1 - place, 1) for place, size in enumerate(sizes)]  # they differ even for a square
    return [[min(side, limit) for side, limit in zip(shape, limits)] for shape in shapes]


def require_content(
    outcome: Outcome, buffer: Buffer, expected: bytes, code: str, where: str, end: int
) -> None:
    """`code` is the elements' type for `array`, and `end` is the byte at which the problem ends."""
    got, launch = outcome.content(buffer), outcome.trial.first
    if not outcome.ended:
        raise Fault(f"the kernel does not come to its end\n{where}", of=launch)
    if not got:
        raise Fault(f"the kernel writes nothing into its result\n{where}", of=launch)
    if got == expected:
        return
    width = array(code).itemsize
    ours, theirs = (array(code, data[: len(data) // width * width]) for data in (expected, got))
    place = first_difference(ours, theirs)
    if place * width >= end:
        reason = f"it writes past the end, at element {place:,}: see the guard"
    elif theirs[place : place + 1].tobytes() == UNTOUCHED * width:
        reason = f"element {place:,} is never written: see the guard and the stride loop"
    else:
        reason = f"element {place:,} is wrong\nIt is {theirs[place]:g}, and should be {ours[place]:g}."
    raise Fault(f"{reason}\n{where}", of=launch, value=WrongValue(outcome, buffer, place * width))


def first_difference(ours: Iterable[float], theirs: Iterable[float]) -> int:
    return next((place for place, (one, other) in enumerate(zip(ours, theirs)) if one != other), 0)
