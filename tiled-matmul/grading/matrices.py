"""What the buffers of a launch may mean, and the grader's matrices for each meaning."""

from __future__ import annotations

import math
import operator
import random
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

from cuda_labs.judge.interface import Buffer, Launch

TYPES = {"f": "float", "i": "int", "d": "double", "q": "long"}  # by the codes of `array`
PERIOD = 10007  # of the data: a prime, so that no wrong index meets the same values


@dataclass(frozen=True)
class Reading:
    """One meaning: `left` is m x k and `right` is k x n, with elements of the type `code`."""

    left: Buffer
    right: Buffer
    code: str
    m: int
    k: int
    n: int
    pitched: bool = False  # each matrix's rows are spread evenly over its buffer
    transposed: tuple[Buffer, ...] = ()  # the operands that lie column by column

    @property
    def width(self) -> int:
        return array(self.code).itemsize

    def bytes_in(self, operand: Buffer) -> int:
        return self.k * (self.m if operand == self.left else self.n) * self.width

    @property
    def layout(self) -> tuple[object, ...]:
        """The same for readings that put the same bytes into the buffers."""
        rows = {self.left: self.m, self.right: self.k} if self.pitched else {}
        return self.code, frozenset(
            (one, self.bytes_in(one), rows.get(one)) for one in (self.left, self.right)
        )

    def pads(self, elements: int) -> bool:
        """Whether it is a square matrix of so many elements, with its side rounded up to a tile."""
        return self.m == self.k == self.n and _is_padded(elements, self.n)

    @cached_property
    def operands(self) -> dict[Buffer, array[float]]:
        return {one: array(self.code, self._dense(one)) for one in (self.left, self.right)}

    def _dense(self, operand: Buffer) -> bytes:
        """Small numbers, whose product is exact in any order of summation. Halves show a sum in an int."""
        numbers = [byte % 16 - 3 for byte in random.Random(operand.number).randbytes(PERIOD)]
        values = [number / 2 if self.code in "fd" else number for number in numbers]
        period = array(self.code, values).tobytes()
        return (period * (self.bytes_in(operand) // len(period) + 1))[: self.bytes_in(operand)]

    def content(self, operand: Buffer) -> bytes:
        """What a trial puts into that buffer."""
        dense = self._dense(operand)
        if not self.pitched:
            return dense
        rows = self.m if operand == self.left else self.k
        length, pitch = len(dense) // rows, operand.size // rows
        return b"".join(dense[row * length : (row + 1) * length].ljust(pitch, b"\0") for row in range(rows))

    def result(self, content: bytes) -> array[float]:
        """The m x n elements in a buffer of that content, or fewer if it is too short."""
        length = self.n * self.width
        pitch = len(content) // self.m if self.pitched else length
        rows = b"".join(content[row * pitch : row * pitch + length] for row in range(self.m))
        return array(self.code, rows[: len(rows) - len(rows) % self.width])

    def expected(self, place: int) -> float:
        return float(sum(self.terms(place)))

    def terms(self, place: int) -> list[float]:
        (i, j), k = divmod(place, self.n), self.k
        left, right = self.operands[self.left], self.operands[self.right]
        row = left[i :: self.m] if self.left in self.transposed else left[i * k : (i + 1) * k]
        column = right[j * k : (j + 1) * k] if self.right in self.transposed else right[j :: self.n]
        return list(map(operator.mul, row, column))

    def __str__(self) -> str:
        turned = [
            place for place, one in (("first", self.left), ("second", self.right)) if one in self.transposed
        ]
        how = f", the {' and the '.join(turned)} transposed" if turned else ""
        return f"{TYPES[self.code]} matrices, {self.m} x {self.k} by {self.k} x {self.n}{how}"


def readings(
    launch: Launch, result: Buffer, uploaded: dict[Buffer, int], codes: Iterable[str]
) -> Iterator[Reading]:
    """Every meaning that the sizes of its buffers allow, with no operand transposed."""
    operands = [buffer for buffer in launch.buffers if buffer != result]
    operands.sort(key=lambda buffer: (buffer not in launch.loaded, -buffer.size))
    integers = [launch.integer(place) for place in launch.values]
    for code in codes:
        width = array(code).itemsize
        for left, right in permutations(operands[:2], 2):
            room = [buffer.size // width for buffer in (left, right, result)]
            for m, k, n in dict.fromkeys(_shapes(room, uploaded[left] // width, integers)):
                yield Reading(left, right, code, m, k, n)
                if room != [m * k, k * n, m * n]:
                    yield Reading(left, right, code, m, k, n, pitched=True)


def _is_padded(elements: int, side: int) -> bool:
    own = math.isqrt(elements)
    return own**2 == elements and max(side // 2, side - 32) < own < side


def _shapes(room: list[int], uploaded: int, integers: list[int]) -> Iterator[tuple[int, int, int]]:
    """`room` is the elements that fit the left, the right and the result. `uploaded` counts the left's."""
    a, b, c = room
    # A side that the kernel is given, in buffers with room to spare, as for a pitch, padding or doubles.
    for side in integers:
        has_room_for_doubles = side**2 == a // 2
        is_in_use = side**2 == uploaded or has_room_for_doubles or _is_padded(uploaded, side)
        if side > 0 and side**2 <= min(room) and is_in_use:
            yield side, side, side
    # Full buffers: a = m k, b = k n and c = m n, so m² = a c / b.
    m = math.isqrt(a * c // max(b, 1))
    if m and a % m == 0 and c % m == 0 and (a // m) * (c // m) == b:
        yield m, a // m, c // m
