"""summary.html: the class on one page, with no script and nothing from the network."""

from __future__ import annotations

import html
import os
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from ..judge.feedback import HIDDEN, one_line
from .overview import Totals, add_up, spread
from .results import FEEDBACK, Result

BANDS = 10  # of the scores between none and full marks
MOST_SCORES = 12  # if no more than these occur, each gets a bar of its own

STYLE = """
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }
body { max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: 0.2rem }
h2 { font-size: 1.15rem; margin: 2rem 0 0.4rem }
table { border-collapse: collapse; width: 100% }
th, td { padding: 0.2rem 0.8rem 0.2rem 0; text-align: left; vertical-align: baseline }
thead th { position: sticky; top: 0; background: Canvas }
tbody tr { border-top: 1px solid #8883 }
td { overflow-wrap: anywhere }
.name { width: 14rem }
.number { text-align: right; white-space: nowrap; width: 1%; font-variant-numeric: tabular-nums }
.label { white-space: nowrap; width: 1% }
.bar { height: 0.8rem; background: #3b7dd8 }
.wide { width: 30% }
.beside { display: grid; grid-template-columns: repeat(auto-fit, minmax(20rem, 1fr)); column-gap: 3rem }
.review { color: #c4550a; font-weight: 600 }
.aside { opacity: 0.7 }
summary { cursor: pointer }
"""


def summary_page(title: str, results: Sequence[Result]) -> str:
    totals, grade = add_up(results), results[0].grade
    latest = max(result.grade.date for result in results)
    return f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{_text(title)}: the class</title>
<style>{STYLE}</style>
<h1>{_text(title)}</h1>
<p>Hand-ins: {len(results)}. <a href="#review">Under review: {len(totals.under_review)}.</a>
{spread(totals.scores, grade.out_of)}
<p class="aside">{_text(grade.inputs)} The latest grade is of {_text(latest)}.
<div class="beside">
<section><h2>Scores</h2>{_scores(totals.scores, grade.out_of)}</section>
<section><h2>Passed</h2>{_passed(totals)}</section>
</div>
<h2 id="review">Under review</h2>
{_under_review(totals.under_review)}
<h2>Commonest mistakes</h2>
{_mistakes(totals)}
<h2>Everyone</h2>
{_everyone(results)}
</html>
"""


def _text(text: str) -> str:
    return html.escape(one_line(text))


def _link(result: Result, file: str = FEEDBACK, label: str = "") -> str:
    address = quote(os.fsencode(f"{result.submission.folder}/{file}"))
    return f'<a href="{address}"><bdi>{_text(label or result.submission.name)}</bdi></a>'


def _table(columns: Sequence[tuple[str, str]], rows: Iterable[Sequence[str]]) -> str:
    """Each column has a heading, which may be empty, and a class. The rows' cells are HTML already."""
    head = "".join(f'<th class="{kind}">{_text(heading)}' for heading, kind in columns)
    lines = [f"<thead><tr>{head}" if any(heading for heading, _ in columns) else "", "<tbody>"]
    for row in rows:
        lines.append("<tr>" + "".join(f'<td class="{kind}">{cell}' for cell, (_, kind) in zip(row, columns)))
    return "\n".join(["<table>", *lines, "</table>"])


def _bar(part: int, whole: int) -> str:
    return f'<div class="bar" style="width: {part / max(whole, 1):.1%}"></div>'


def _scores(scores: Sequence[float], out_of: float) -> str:
    if len(set(scores)) <= MOST_SCORES:
        counts = {f"{score:g}": scores.count(score) for score in sorted(set(scores), reverse=True)}
    else:
        counts = {f"{out_of:g}": scores.count(out_of)}
        for band in reversed(range(BANDS)):
            low, high = out_of * band / BANDS, out_of * (band + 1) / BANDS
            counts[f"{low:g} to under {high:g}"] = sum(low <= score < high for score in scores)
    most = max(counts.values(), default=0)
    rows = [(label, str(count), _bar(count, most)) for label, count in counts.items()]
    return _table([("score", "number"), ("hand-ins", "number"), ("", "")], rows)


def _passed(totals: Totals) -> str:
    rows = [
        (_text(name), f"{count} of {marked}", f"{count / marked:.0%}" if marked else "", _bar(count, marked))
        for name, (count, marked) in totals.passed.items()
    ]
    return _table([("row", "label"), ("hand-ins", "number"), ("share", "number"), ("", "")], rows)


def _under_review(results: Sequence[Result]) -> str:
    if not results:
        return "<p>Nobody."
    alike = sorted(results, key=lambda result: result.ruling.review)
    rows = [(_link(one), _text(one.ruling.score), _text("; ".join(one.ruling.review))) for one in alike]
    return (
        "<p>These stay out of the file for Canvas. In the gradebook, type a score, "
        "or type <b>ok</b> over the reason to accept the one shown.\n"
        + _table([("hand-in", "name"), ("score", "number"), ("what to look at", "")], rows)
    )


def _mistakes(totals: Totals) -> str:
    if not totals.mistakes:
        return "<p>None."
    most = max(map(len, totals.mistakes.values()))
    rows = [
        (
            f"<details><summary>{_text(mistake)}</summary>{', '.join(map(_link, who))}</details>",
            str(len(who)),
            _bar(len(who), most),
        )
        for mistake, who in totals.mistakes.items()
    ]
    return _table([("mistake", ""), ("hand-ins", "number"), ("", "wide")], rows)


def _everyone(results: Sequence[Result]) -> str:
    marks, rows = results[0].grade.marks, []
    for result in results:
        ruling = result.ruling
        said = [_text("; ".join(result.notes))]
        if ruling.review:
            said.insert(0, '<a class="review" href="#review">under review</a>')
        if result.grade.remarks:
            said.append(f'<span class="aside">({_text("; ".join(result.grade.remarks))})</span>')
        if any(mark.hidden for mark in marks):
            said.append(_link(result, f"{HIDDEN}/{FEEDBACK}", "hidden cases"))
        rows.append(
            [_link(result), *map(_text, ruling.marks), f"<b>{_text(ruling.score)}</b>", " ".join(said)]
        )
    numbers = [(name, "number") for name in (*(mark.name for mark in marks), "score")]
    return _table([("hand-in", "name"), *numbers, ("notes", "")], rows)
