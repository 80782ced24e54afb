"""The three-way merge of one row of the gradebook.

                 base: the row as we once wrote it
                 /                              \\
    theirs: as the grader saved it       ours: from today's grade
                 \\                              /
                  ours, but for the typed cells

A cell of theirs that differs from the base was typed. The row's key names its base, so this holds as well
for a copy that stayed open in a spreadsheet while we wrote a newer one.

What is typed gets a stamp: a digest of what the row then spoke of. If that changes, a typed mark goes to
review, and an `ok` lapses.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..judge.feedback import EXCUSED, Ruling
from ..judge.grade import Grade
from .cells import Cells, as_text, number, same

OK = "ok"
DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".md")  # what the write-up's points are for
TEXTS = ("submission", "notes", "id", "email", "remarks")  # the columns that count for nothing
UNKNOWN = "unknown"  # the stamp of a mark that may be an old one of ours


class Typed(NamedTuple):
    text: str
    stamp: str


@dataclass(frozen=True)
class Base:
    student: str  # a Submission.identity
    cells: Cells  # ours, also where a typed one took its place
    stamps: dict[str, str] = field(default_factory=dict)  # by column; release 1.1 kept none
    typed: dict[str, Typed] = field(default_factory=dict)


class Merged(NamedTuple):
    cells: Cells  # those to write
    base: Base  # for the next merge
    ruling: Ruling
    messages: list[str]


def typed_cells(theirs: Cells, base: Base) -> dict[str, Typed]:
    """A cell stays typed, with its stamp, even when we have come to agree with it."""
    typed = {}
    for name, text in theirs.items():
        if name in base.typed and same(text, base.typed[name].text):
            typed[name] = Typed(text, base.typed[name].stamp)
        elif text and not same(text, base.cells.get(name, "")):
            typed[name] = Typed(text, base.stamps.get(name, ""))
    return typed


def merge(theirs: Cells, base: Base, ours: Cells, grade: Grade, writeup_points: float) -> Merged:
    stamps, ours = _stamps(grade), dict(ours)
    base = replace(base, stamps=stamps | base.stamps)
    typed = _typed_for_this_run(theirs, base, ours)

    if total := _sum_of_typed_marks(grade, typed, ours):
        ours["score"] = total
        if "score" in typed and same(typed["score"].text, total):
            # The grader has added them up too. That accepts the row, and the score follows the marks again.
            del typed["score"]
            if grade.review:
                typed.setdefault("review", Typed(OK, base.stamps["review"]))

    accepted = typed.get("review") == Typed(OK, stamps["review"]) and bool("score" in typed or ours["score"])
    reasons = _open_reasons(grade, typed, stamps, accepted)
    ours["review"] = OK if grade.review and not reasons else as_text("; ".join(reasons))
    if _is_ok(typed.get("review")) and (reasons or not accepted):  # it has lapsed
        del typed["review"]

    cells = {name: text for name, text in ours.items() if name not in typed}
    if _is_ok(typed.get("review")):
        cells["review"] = OK
    ruling = _ruling(grade, typed, ours, reasons, writeup_points)
    messages = [
        f"{name} stays {cell.text!r}, as typed; the grader gives {ours[name]!r}"
        for name, cell in typed.items()
        if name not in ("writeup", "review") and not same(cell.text, ours[name])
    ]
    messages += [f"warning: {fault}" for fault in ruling.faults]
    # The columns of another rubric are remembered, since a later run may have them again.
    others = {name: cell for name, cell in base.typed.items() if name not in ours}
    return Merged(cells, Base(base.student, base.cells | ours, stamps, others | typed), ruling, messages)


def _typed_for_this_run(theirs: Cells, base: Base, ours: Cells) -> dict[str, Typed]:
    if theirs.get("review", "").lower().rstrip(".!") == OK:
        theirs = theirs | {"review": OK}
    typed = typed_cells(theirs, base)
    for name in TEXTS:
        if name in typed and same(typed[name].text, ours[name]):
            del typed[name]
    if _is_ok(typed.get("review")) and not _is_ok(base.typed.get("review")):
        # A new ok vouches for the whole row, as the grader saw it.
        return {name: Typed(cell.text, base.stamps.get(name, "")) for name, cell in typed.items()}
    return typed


def _sum_of_typed_marks(grade: Grade, typed: dict[str, Typed], ours: Cells) -> str:
    """Empty if no mark was typed, or if one is not a number."""
    names = [mark.name for mark in grade.marks]
    points = [number(typed[name].text if name in typed else ours[name]) for name in names]
    if None in points or typed.keys().isdisjoint(names):
        return ""
    return f"{max(0, sum(filter(None, points)) - grade.deduction):g}"


def _ruling(
    grade: Grade, typed: dict[str, Typed], ours: Cells, reasons: list[str], writeup_points: float
) -> Ruling:
    if "review" in typed and not _is_ok(typed["review"]):  # a reason of the grader's own
        reasons = [typed["review"].text, *reasons]
    if faults := tuple(_faults(grade, typed, writeup_points)):
        return replace(Ruling.of(grade), review=(*faults, *reasons), faults=faults)
    row = ours | {name: _tidy(cell.text) for name, cell in typed.items()}
    return Ruling(tuple(row[mark.name] for mark in grade.marks), row["score"], tuple(reasons), row["writeup"])


def _stamps(grade: Grade) -> dict[str, str]:
    def digest(*facts: object) -> str:
        return hashlib.sha256(ascii(facts).encode()).hexdigest()[:12]

    documents = sorted(sha for name, sha in grade.handin.items() if name.lower().endswith(DOCUMENTS))
    return {
        **dict.fromkeys([*(mark.name for mark in grade.marks), "score"], digest(grade.handin)),
        "writeup": digest(documents),
        "review": digest(grade.handin, grade.review, grade.score),
    }


def _is_ok(cell: Typed | None) -> bool:
    return cell is not None and cell.text == OK


def _open_reasons(grade: Grade, typed: dict[str, Typed], stamps: dict[str, str], accepted: bool) -> list[str]:
    """Why the row is under review, after what was typed into it."""
    fresh = {name for name, cell in typed.items() if cell.stamp == stamps.get(name)}
    marks = [mark.name for mark in grade.marks]
    reasons = [] if accepted or "score" in fresh or fresh.issuperset(marks) else list(grade.review)
    for name in ["writeup"] if "score" in fresh else [*marks, "score", "writeup"]:
        if name in typed and typed[name].stamp == UNKNOWN:
            reasons.append(f"the row had lost its key, so {name} may be an old mark and not a typed one")
        elif name in typed and name not in fresh:
            reasons.append(f"{name} was typed for an earlier hand-in")
    return reasons


def _faults(grade: Grade, typed: dict[str, Typed], writeup_points: float) -> Iterator[str]:
    most = {mark.name: mark.points for mark in grade.marks} | {"score": grade.out_of}
    for name, points in (most | {"writeup": writeup_points}).items():
        text = typed[name].text if name in typed else "0"
        if text.upper() == EXCUSED:
            if name != "score":
                yield f"{EXCUSED} excuses from the whole assignment, so it belongs in score, not in {name}"
        elif (value := number(text)) is None or value > points:
            yield f"{text!r} in {name} is not a number from 0 to {points:g}"


def _tidy(text: str) -> str:
    if text.upper() == EXCUSED:
        return EXCUSED
    value = number(text)
    return text if value is None else f"{round(value, 4):g}"
