"""From a wrong number in any text to its thread, by trying the arrays that could be printed so."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from ..compare.words import WordRules, numbers_in
from ..handin.cases import rules_for
from ..judge.clues import OutputClue
from ..trace.question import Question
from .results import MOST_GUESSES, WIDTHS, device_results, number_of
from .story import Story, Tracer


def follow_words(clue: OutputClue, tracer: Tracer) -> Story:
    """For a teacher's assignment, in which nothing says how an output relates to an array."""
    results = device_results(tracer)[::-1]
    guesses = [
        (wrong, result.source(index * width))
        for name, difference in clue.run.differences.items()
        if (wrong := difference.first) and isinstance(rules := rules_for(clue.case, name), WordRules)
        for count, index in _layouts((clue.case.expected or {})[name], rules, wrong.place)
        for result in results
        for width in WIDTHS
        if result.bytes == count * width and result.launches
    ]
    unwritten = None
    for wrong, byte in list(dict.fromkeys(guesses))[:MOST_GUESSES]:
        trace = tracer.trace(Question(byte))
        if not trace.store:
            unwritten = unwritten or trace
        elif _is_printed_as(number_of(trace.store), wrong.actual):
            story = Story()
            story.tell(trace)
            story.tell_who_made_it(trace, tracer)
            return story
    if unwritten:
        story = Story()
        story.tell(replace(unwritten, element="the element that seems to hold that value"))
        return story
    kernels = [name for _, name, *_ in tracer.plain_log.records["kernel"]]
    return Story(
        ["The host makes that value from what the kernels leave, so no thread can be named."],
        kernels,
        blames_host=True,
    )


def _layouts(expected: bytes, rules: WordRules, place: int) -> Iterator[tuple[int, int]]:
    """How many elements an array would have that is printed so, and which is the number at `place`."""
    numbers = numbers_in(expected, rules)
    yield len(numbers), place
    lines = [[one.numbers_before for one in line] for _, line in groupby(numbers, lambda one: one.line)]
    own = next(line for line in lines if place in line)
    alike = [line for line in lines if len(line) == len(own)]
    row, column = alike.index(own), own.index(place)
    yield len(alike) * len(own), row * len(own) + column
    yield len(alike), row  # each line has one value, beside its label
    yield len(own), column
    yield 1, 0


def _is_printed_as(value: float, printed: float) -> bool:
    if not (math.isfinite(value) and math.isfinite(printed)):
        return math.isfinite(value) == math.isfinite(printed)
    decimals = len(repr(printed).partition(".")[2].rstrip("0"))
    return math.isclose(value, printed, rel_tol=1e-5, abs_tol=0.501 * 10**-decimals)
