"""What the judges of the exercises share."""

from __future__ import annotations

from array import array

from cuda_labs.judge.interface import Buffer, Launch, Outcome

UNTOUCHED = b"\xa5"


class Fault(Exception):
    """The reason, and then the launch. It is not certain where a right program might be written so."""

    def __init__(self, message: str, is_certain: bool = True) -> None:
        super().__init__(message)
        self.is_certain = is_certain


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
    got = outcome.content(buffer)
    if not outcome.ended:
        raise Fault(f"the kernel does not come to its end\n{where}")
    if not got:
        raise Fault(f"the kernel writes nothing into its result\n{where}")
    if got == expected:
        return
    width = array(code).itemsize
    ours, theirs = (array(code, data[: len(data) // width * width]) for data in (expected, got))
    place = next((place for place, (one, other) in enumerate(zip(ours, theirs)) if one != other), 0)
    if place * width >= end:
        raise Fault(f"it writes past the end, at element {place:,}: see the guard\n{where}")
    if theirs[place : place + 1].tobytes() == UNTOUCHED * width:
        raise Fault(f"element {place:,} is never written: see the guard and the stride loop\n{where}")
    raise Fault(
        f"element {place:,} is wrong\nIt is {theirs[place]:g}, and should be {ours[place]:g}.\n{where}"
    )
