"""The gradebook as a CSV file, which the grader edits too, and the file for Canvas's import.

A cell that is neither what we last wrote nor what we would write now was typed, and stays.
"""

from __future__ import annotations

import contextlib
import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import Failure, note
from ..files import write_whole
from ..handins.archives import RESULTS_MARK
from ..handins.machine import locked
from ..handins.submissions import Submission
from ..sheet import Sheet, column_name, read_sheet
from ..written import set_aside
from .grade import Grade
from .gradebook import SAVED, cell, one_line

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
            for submission, grade in grades.items():
                ours, place = cells_of(submission, grade), places.get(submission)
                for column in ("id", "email"):
                    if not any(getattr(one, column) for one in grades):
                        del ours[column]
                there = {name: rows.get(place or 0, {}).get(column_name(name), "") for name in ours}
                last = written.get(_key(submission))
                other = {name for name in ours if there[name] and _plain(there[name]) != _plain(ours[name])}
                if last is None:  # our earlier cells cannot be told from typed ones
                    last = {name: there[name] for name in other - {"writeup", "id", "email"}}
                    doubted |= bool(last)
                typed = {
                    name: there[name] for name in other if _plain(there[name]) != _plain(last.get(name, ""))
                }
                points = [_number({**ours, **typed}[mark.name]) for mark in grade.marks]
                if any(mark.name in typed for mark in grade.marks) and None not in points:
                    ours["score"] = f"{max(0, sum(filter(None, points)) - grade.deduction):g}"
                for name in (name for name in ours if name in typed and name != "writeup"):
                    if _plain(typed[name]) != _plain(ours[name]):
                        said = f"{name} stays {typed[name]!r}, as typed; the grader gives {ours[name]!r}"
                        note(one_line(f"{self.path}: {submission.name}: {said}"))
                sheet.put(place, {name: ours[name] for name in ours if name not in typed})
                written[_key(submission)], result[submission] = ours, {**ours, **typed}
            if doubted:
                note(f"{self.out} does not tell what was typed, so a copy stays as {set_aside(self.path)}.")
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
