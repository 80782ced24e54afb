"""Which values of two rows differ. A frame has six million, so built-ins do the loops over values."""

from __future__ import annotations

import math
from collections.abc import Iterable
from fractions import Fraction
from operator import sub

from .table import Numbers
from .verdict import Rules


def mark_row(expected: Numbers, actual: Numbers, rules: Rules) -> tuple[bytes, float, int]:
    """A 1 for each pair that differs and a 0 for the others; the largest distance, and its place."""
    if expected == actual or not expected or not actual:
        return bytes(min(len(expected), len(actual))), 0.0, 0
    steps = list(map(sub, actual, expected))
    if not math.isfinite(sum(steps)):
        steps = list(map(_step, expected, actual))
    tolerance = rules.tolerance or 0.0
    distances = {step: _distance(step, rules.modulo) for step in set(steps)}
    wrong = {step for step, distance in distances.items() if distance > tolerance}
    marks = bytearray(map(wrong.__contains__, steps))

    # In binary, 72.001 - 72.000 is a little more than 0.001. Near misses are settled in decimal.
    if near := {step for step in wrong if distances[step] < tolerance * 1.01}:
        for place, step in enumerate(steps):
            if step in near:
                marks[place] = _beyond(expected[place], actual[place], rules)
    farthest = max(distances, key=distances.__getitem__)
    return bytes(marks), distances[farthest], steps.index(farthest)


def rows_agree(expected: Iterable[Numbers], actual: Iterable[Numbers], rules: Rules) -> bool:
    return not any(1 in mark_row(ours, theirs, rules)[0] for ours, theirs in zip(expected, actual))


def _step(expected: float, actual: float) -> float:
    if expected == actual or (math.isnan(expected) and math.isnan(actual)):
        return 0.0
    return actual - expected if math.isfinite(actual - expected) else math.inf


def _distance(step: float, modulo: float | None) -> float:
    return abs(math.remainder(step, modulo) if modulo and math.isfinite(step) else step)


def _beyond(expected: float, actual: float, rules: Rules) -> bool:
    step = abs(Fraction(repr(actual)) - Fraction(repr(expected)))
    if rules.modulo:
        modulo = Fraction(repr(rules.modulo))
        step = min(step % modulo, -step % modulo)
    return step > Fraction(repr(rules.tolerance))
