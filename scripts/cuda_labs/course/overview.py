"""The class at a glance: its totals, and the table for the terminal."""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..judge.feedback import cell, one_line
from ..judge.grade import Grade
from .cells import number
from .results import Result

MOST_MISTAKES = 10


@dataclass(frozen=True)
class Totals:
    under_review: list[Result]
    scores: list[float]
    passed: dict[str, tuple[int, int]]  # for each row of the rubric: how many passed, of how many with a mark
    mistakes: dict[str, list[Result]]  # the commonest first


def add_up(results: Sequence[Result]) -> Totals:
    scores = [score for result in results if (score := number(result.ruling.score)) is not None]
    passed = {}
    for column, mark in enumerate(results[0].grade.marks):
        marks = [result.ruling.marks[column] for result in results if result.ruling.marks[column]]
        passed[mark.name] = marks.count(cell(replace(mark, passed=True))), len(marks)
    counts = Counter(mistake for result in results for mistake in _mistakes(result.grade))
    mistakes = {
        mistake: [result for result in results if mistake in _mistakes(result.grade)]
        for mistake, _ in counts.most_common(MOST_MISTAKES)
    }
    return Totals([result for result in results if result.ruling.review], scores, passed, mistakes)


def _mistakes(grade: Grade) -> list[str]:
    """A finding counts by its kind, since its own words differ from one hand-in to the next."""
    errors = [finding for finding in grade.findings if finding["severity"] == "error"]
    return list(dict.fromkeys([*grade.mistakes, *(f"check: {finding['kind']}" for finding in errors)]))


def spread(scores: Sequence[float], out_of: float) -> str:
    if not scores:
        return "Nobody has a score."
    return (
        f"The median score is {statistics.median(scores):g} of {out_of}, and the mean "
        f"{statistics.mean(scores):.1f}. Full marks: {scores.count(out_of)}. No points: {scores.count(0)}."
    )


def totals_text(results: Sequence[Result]) -> str:
    totals = add_up(results)
    passed = ", ".join(f"{name} {count}/{marked}" for name, (count, marked) in totals.passed.items())
    lines = [
        f"Hand-ins: {len(results)}. Under review: {len(totals.under_review)}.",
        spread(totals.scores, results[0].grade.out_of),
        f"Passed: {passed}.",
    ]
    if common := [f"{mistake} ({len(who)})" for mistake, who in totals.mistakes.items() if len(who) > 1]:
        lines.append(one_line(f"Commonest: {'; '.join(common[:3])}."))
    return "\n".join(lines)


def table(results: Sequence[Result]) -> str:
    """The reasons for review stand before the notes, since a column of their own would be mostly blank."""
    rows = [["submission", *(mark.name for mark in results[0].grade.marks), "score", "notes"]]
    for result in results:
        ruling = result.ruling
        said = "; ".join(note for note in result.notes if note not in ruling.review)
        if ruling.review:
            said = f"REVIEW ({'; '.join(ruling.review)}) {said}"
        numbers = [text or "-" for text in (*ruling.marks, ruling.score)]
        rows.append([one_line(result.submission.name), *numbers, one_line(said)])
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), said]).rstrip()
        for name, *numbers, said in rows
    )
