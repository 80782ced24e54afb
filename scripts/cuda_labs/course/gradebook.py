"""The gradebook as a CSV file, which the grader edits too, and the file for Canvas's import.

A cell that differs from our last value for it was typed, and stays.
"""

from __future__ import annotations

import contextlib
import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import Failure, note
from ..files import write_whole
from ..handin.archives import RESULTS_MARK
from ..handin.machine import locked
from ..handin.submissions import Submission
from ..judge.feedback import SAVED, cell, one_line
from ..judge.grade import Grade
from ..sheet import Sheet, column_name, read_sheet
from ..written import set_aside

Cells = dict[str, str]


def as_text(value: str) -> str:
    """A spreadsheet takes =A1 for a formula, 007 for 7 and 3-4 for a date, but not after an apostrophe."""
    value = one_line(value)
    risky = re.match(r"\s*[=+\-@]|[\d\s.,:/%eE+-]*\d[\d\s.,:/%eE+-]*$|(?i:true|false)$", value)
    return f"'{value}" if risky else value


def cells_of(submission: Submission, grade: Grade) -> Cells:
    plain_number = re.fullmatch(r"[1-9]\d{0,9}", submission.id)
    return {
        "submission": as_text(submission.name),
        **{mark.name: cell(mark) for mark in grade.marks},
        "score": "" if grade.score is None else str(grade.score),
        "writeup": "",
        "notes": as_text("; ".join(grade.notes)),
        "id": submission.id if plain_number else as_text(submission.id),
        "email": as_text(submission.email),
    }


def _number(text: str) -> float | None:
    return float(text.replace(",", ".")) if re.fullmatch(r"-?\d+([.,]\d+)?", text) else None


def _plain(text: str) -> str:
    """As it would come back from a spreadsheet, which may drop the apostrophe, and then zeros."""
    text = " ".join(text.split()).removeprefix("'")
    return re.sub(r"^0*(\d+)([.,]0*)?$", r"\1", text)


def _changed(cells: Cells, before: Cells) -> Cells:
    return {
        name: text for name, text in cells.items() if text and _plain(text) != _plain(before.get(name, ""))
    }


def _score_with_typed_marks(grade: Grade, ours: Cells, typed: Cells) -> str | None:
    """None if no mark was typed, or if one is not a number."""
    points = [_number((ours | typed)[mark.name]) for mark in grade.marks]
    if None in points or not any(mark.name in typed for mark in grade.marks):
        return None
    return f"{max(0, sum(filter(None, points)) - grade.deduction):g}"


def _remarks(grade: Grade, overruling: Cells, ours: Cells) -> Iterator[str]:
    most = {mark.name: mark.points for mark in grade.marks} | {"score": grade.out_of}
    for name, text in overruling.items():
        if name != "writeup":
            yield f"{name} stays {text!r}, as typed; the grader gives {ours[name]!r}"
        if most.get(name) and ((number := _number(text)) is None or not 0 <= number <= most[name]):
            yield f"warning: {text!r} in {name} is not a number from 0 to {most[name]:g}"


def _key(submission: Submission) -> str:
    return submission.id or submission.email or submission.name


@dataclass
class Book:
    path: Path
    out: Path

    @property
    def record(self) -> Path:
        """What we last wrote, by student."""
        return self.out / f".{self.path.name}.json"

    def remember(self, submissions: Sequence[Submission]) -> None:
        """Before any grade changes. A gradebook that has no record was written from the saved grades."""
        with locked(self.out / RESULTS_MARK):
            if self.path.is_file() and not self.record.exists():
                saved = {one: Grade.load(self.out / one.folder / SAVED) for one in submissions}
                rows = {_key(one): cells_of(one, grade) for one, grade in saved.items() if grade}
                write_whole(self.record, json.dumps(rows))

    def update(self, grades: Mapping[Submission, Grade]) -> dict[Submission, Cells]:
        """Returns each student's cells as they now stand."""
        with locked(self.out / RESULTS_MARK):
            sheet, written = self.open()
            places = _places(sheet, list(grades), written)
            rows, result, doubted = dict(sheet.records()), {}, False
            stale: set[str] = set()
            unused = {name for name in ("id", "email") if not any(getattr(one, name) for one in grades)}
            for submission, grade in grades.items():
                cells, place = cells_of(submission, grade), places.get(submission)
                ours = {name: text for name, text in cells.items() if name not in unused}
                there = {name: rows.get(place or 0, {}).get(column_name(name), "") for name in ours}
                last = written.get(_key(submission))
                if last is None:  # our earlier cells cannot be told from typed ones
                    last = ours | {name: there[name] for name in ours.keys() - {"writeup", "id", "email"}}
                    doubted |= bool(_changed(last, ours))
                typed = _changed(there, last)
                following = {"notes"}  # what is ours again as soon as it agrees
                if score := _score_with_typed_marks(grade, ours, typed):
                    ours["score"] = score
                    following.add("score")
                overruling = _changed(typed, ours)
                agreeing = {name: typed[name] for name in typed.keys() - overruling - following}
                typed = overruling | agreeing
                for remark in _remarks(grade, overruling, ours):
                    note(one_line(f"{self.path}: {submission.name}: {remark}"))
                stale |= {
                    name for name in last.keys() - ours - {"id", "email"} if column_name(name) in sheet.header
                }
                sheet.put(place, {name: ours[name] for name in ours if name not in typed})
                # A typed cell that we agree with today must still count as typed tomorrow.
                written[_key(submission)] = last | ours | dict.fromkeys(agreeing, "")
                result[submission] = ours | typed
            if doubted:
                note(
                    f"warning: {self.out} has no record of what was typed into {self.path}, so its marks and "
                    f"scores are the grader's again. A copy of it stays as {set_aside(self.path)}."
                )
            if stale:
                note(
                    f"warning: in {self.path}, the columns {', '.join(sorted(stale))} do not count in these "
                    "scores. They are from a run with another --data, or another assignment."
                )
            sheet.save()
            write_whole(self.record, json.dumps(written))
        return result

    def open(self) -> tuple[Sheet, dict[str, Cells]]:
        if not self.path.is_file() or not self.path.stat().st_size:
            return Sheet(self.path), {}
        try:
            sheet = read_sheet(self.path, ["submission"], "a gradebook")
        except Failure as error:
            note(f"{error}. It is kept as {set_aside(self.path)}.")
            return Sheet(self.path), {}
        with contextlib.suppress(OSError, ValueError):
            return sheet, json.loads(self.record.read_text())
        return sheet, {}


def _places(sheet: Sheet, submissions: list[Submission], written: dict[str, Cells]) -> dict[Submission, int]:
    """By id or email, and then by name, but never the row of another whom we know by one of those."""
    free, places = dict(sheet.records()), {}
    for column, field in (("id", "id"), ("email", "email"), ("submission", "name")):
        for same in (lambda text: " ".join(text.split()).removeprefix("'"), _plain):  # 007 before 7
            for submission in submissions:
                value = same(as_text(getattr(submission, field)))
                found = (place for place, row in free.items() if same(row.get(column, "")) == value)
                if value and submission not in places and (place := next(found, None)):
                    places[submission] = place
                    del free[place]
        known = {_plain(cells.get(column, "")) for cells in written.values()} - {""}
        if column == "id" and any(submission.id for submission in submissions):
            emails = {submission.email for submission in submissions} - {""}
            free = {
                place: row
                for place, row in free.items()
                if _plain(row.get(column, "")) not in known or row.get("email") in emails
            }
    return places


def for_canvas(rows: Mapping[Submission, Cells], title: str) -> str:
    """Canvas finds a student by its own ID, else by the school's ID or login, else by name."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["Student", "ID", "SIS User ID", "SIS Login ID", "Section", as_text(title)])
    for submission, cells in rows.items():
        score, writeup = _number(cells["score"]), _number(cells["writeup"] or "0")
        total = "" if score is None or writeup is None else f"{score + writeup:g}"
        if not total:
            note(
                one_line(
                    f"warning: Canvas gets no grade for {submission.name}: score or writeup is no number"
                )
            )
        for person in submission.people or [None]:
            name, ids = person.name if person else submission.name, ["", "", ""]
            if person and submission.service == "Canvas":
                ids[0] = person.id
            elif person and submission.service == "Gradescope":
                ids[1:] = person.id if person.id.isalnum() else as_text(person.id), as_text(person.email)
            writer.writerow([as_text(name), *ids, "", total])
    return text.getvalue()
