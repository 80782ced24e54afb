"""Scaled permutation matrices: every product of them is exact in float, and they do not commute."""

from __future__ import annotations

import random
from array import array
from collections.abc import Sequence
from itertools import accumulate

# One power of two in each row and column, as (column, value) by row.
Matrix = list[tuple[int, float]]


def random_matrices(count: int, side: int) -> list[Matrix]:
    """Each takes back the scales that the one before gave, so that no product overflows."""
    chance = random.Random(1)
    scales = [[2.0 ** chance.randint(-2, 2) for _ in range(side)] for _ in range(count + 1)]
    orders = (chance.sample(range(side), side) for _ in range(count))
    return [
        [(j, scales[n + 1][j] / scales[n][i]) for i, j in enumerate(order)] for n, order in enumerate(orders)
    ]


def identity(side: int) -> Matrix:
    return [(i, 1.0) for i in range(side)]


def times(left: Matrix, right: Matrix) -> Matrix:
    return [(right[k][0], value * right[k][1]) for k, value in left]


def scan(matrices: Sequence[Matrix]) -> list[Matrix]:
    return list(accumulate(matrices, times))


def scan_backwards(matrices: Sequence[Matrix]) -> list[Matrix]:
    """With each product in the wrong order."""
    return list(accumulate(matrices, lambda left, right: times(right, left)))


def flat(matrices: Sequence[Matrix]) -> bytes:
    """As floats, row by row."""
    side = len(matrices[0])
    values = array("f", bytes(4 * len(matrices) * side * side))
    for row, (column, value) in enumerate(entry for matrix in matrices for entry in matrix):
        values[row * side + column] = value
    return values.tobytes()
