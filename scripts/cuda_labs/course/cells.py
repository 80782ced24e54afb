"""The gradebook's cells: as we write them, and as they come back from a spreadsheet."""

from __future__ import annotations

import re

from ..judge.feedback import one_line
from ..sheet import decimal_mark, read_number
from .results import Result

Cells = dict[str, str]


def as_text(value: str) -> str:
    """A spreadsheet takes =A1 for a formula, 007 for 7 and 3-4 for a date, but not after an apostrophe."""
    value = one_line(value)
    risky = re.match(r"\s*[=+\-@]|[\d\s.,:/%eE+-]*\d[\d\s.,:/%eE+-]*$|(?i:true|false)$", value)
    return f"'{value}" if risky else value


def number(text: str) -> float | None:
    try:
        return read_number(text, decimal_mark([text]))
    except ValueError:
        return None


def plain(text: str) -> str:
    """As it may come back from a spreadsheet, which drops the apostrophe, and then writes numbers its way."""
    text = " ".join(text.split()).removeprefix("'")
    value = number(text)
    return text if value is None else repr(value)


def same(theirs: str, ours: str) -> bool:
    """A spreadsheet also writes ? for each letter that its encoding lacks."""
    theirs, ours = plain(theirs), plain(ours)
    letters = zip(theirs, ours)
    return len(theirs) == len(ours) and all(a == b or (a == "?" and not b.isascii()) for a, b in letters)


def cells_of(result: Result) -> Cells:
    submission, ruling = result.submission, result.ruling
    survives = re.fullmatch(r"[1-9]\d{0,9}", submission.id)
    return {
        "submission": as_text(submission.name),
        **{mark.name: text for mark, text in zip(result.grade.marks, ruling.marks)},
        "score": ruling.score,
        "writeup": "",
        "notes": as_text("; ".join(result.notes)),
        "id": submission.id if survives else as_text(submission.id),
        "email": as_text(submission.email),
        "review": as_text("; ".join(ruling.review)),
        "remarks": as_text("; ".join(result.grade.remarks)),
    }
