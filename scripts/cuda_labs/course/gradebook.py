"""The gradebook: a CSV file that the grader edits too. This finds each student's row, and merge.py merges it.

A row's key, such as `kbwzmqtd-hxrn`, names the student and then the row's base. It has only consonants,
which no spreadsheet changes. The bases are kept in the folder of results.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from ..errors import Failure, note
from ..files import write_whole
from ..handin.submissions import Submission
from ..judge.feedback import Ruling, one_line
from ..judge.grade import Grade
from ..sheet import Sheet, column_name, read_sheet
from ..written import set_aside
from .cells import Cells, cells_of, same
from .merge import UNKNOWN, Base, Typed, merge, typed_cells
from .placing import find_rows, student_key, to_letters
from .results import SAVED, Result

FORMAT = 2


@dataclass
class Book:
    path: Path
    out: Path
    writeup_points: float

    @property
    def record(self) -> Path:
        return self.out / f".{self.path.name}.json"

    def remember(self, submissions: Sequence[Submission]) -> None:
        """Before any grade changes. A gradebook that has no record was written from the saved grades."""
        if not self.path.is_file() or self.record.exists():
            return
        bases = {}
        for one in submissions:
            if grade := Grade.load(self.out / one.folder / SAVED):
                cells = cells_of(Result(one, grade, tuple(grade.notes), Ruling.of(grade)))
                bases[student_key(one.identity)] = Base(one.identity, cells)
        self._save_bases(bases)

    def update(self, results: Sequence[Result]) -> tuple[list[Result], list[str]]:
        """Returns the results as they now count, and what stands in the way of an export."""
        bases = self._load_bases()
        sheet, obstacles = self._open()
        rows = dict(sheet.records())
        counted = [*(mark.name for mark in results[0].grade.marks), "score", "writeup"]
        places = find_rows(sheet, [result.submission for result in results], bases)
        found = {place: _base_of(rows[place], one.identity, bases) for one, place in places.items()}
        _check_columns(sheet, counted, [base for base in found.values() if base])
        ownerless = {place: row for place, row in rows.items() if place not in found}
        rowless = [result.submission for result in results if result.submission not in places]
        obstacles += [*self._ownerless_marks(ownerless, counted, bases), *self._lost_rows(rowless, bases)]
        unused = {"id", "email"} - {name for one in results for name, text in cells_of(one).items() if text}

        merged, overwritten = [], False
        stale: set[str] = set()
        for result in results:
            student, place = result.submission, places.get(result.submission)
            ours = {name: text for name, text in cells_of(result).items() if name not in unused}
            theirs = _cells(rows[place], list(ours)) if place else {}
            base = found[place] if place else None
            if base is None:  # our earlier cells cannot be told from typed ones
                earlier = {name: theirs[name] for name in theirs.keys() - {"writeup", "id", "email"}}
                overwritten |= bool(typed_cells(earlier, Base(student.identity, ours)))
                base = Base(student.identity, earlier)
            base = replace(base, student=student.identity)  # who may have got an id since
            row = merge(theirs, base, ours, result.grade, self.writeup_points)
            for message in row.messages:
                note(one_line(f"{self.path}: {student.name}: {message}"))
            sheet.put(place, {**row.cells, "key": _add_base(bases, row.base)})
            stale |= {name for name in base.cells.keys() - ours - unused if column_name(name) in sheet.header}
            merged.append(replace(result, ruling=row.ruling))

        if overwritten:
            obstacles.append(
                f"{self.out} has no record of what was typed into {self.path}, so its marks and scores are "
                f"the grader's again. Type yours anew from its copy, {set_aside(self.path)}."
            )
        if stale:
            note(
                f"warning: in {self.path}, the columns {', '.join(sorted(stale))} do not count in these "
                "scores. They are from a run with another --data, or another assignment."
            )
        self._save_bases(bases)  # first, so that no key is ever without its base
        sheet.encoding = "utf-8-sig"  # without the byte-order mark, Excel reads another encoding
        sheet.save()
        return merged, obstacles

    def _ownerless_marks(
        self, rows: dict[int, Cells], counted: list[str], bases: dict[str, Base]
    ) -> Iterator[str]:
        """`rows` are nobody's in this run. That does no harm if they hold only our own marks."""
        for place, row in rows.items():
            name = row.get("submission", "")
            namesakes = (base for base in bases.values() if same(name, base.cells.get("submission", "")))
            base = bases[row["key"]] if row.get("key") in bases else next(namesakes, Base("", {}))
            if typed_cells(_cells(row, counted), base):
                yield (
                    f"{self.path}, row {place + 1}: the marks of {name!r} belong to no hand-in. "
                    "Move them to their student's row or to a column of your own, or delete the row."
                )

    def _lost_rows(self, rowless: list[Submission], bases: dict[str, Base]) -> Iterator[str]:
        latest = {base.student: base for base in bases.values()}
        for student in rowless:
            if student.identity in latest and (typed := latest[student.identity].typed):
                cells = ", ".join(f"{name} {cell.text!r}" for name, cell in typed.items())
                yield f"{self.path} had lost the row of {student.name!r}. The new one lacks your {cells}."

    def _open(self) -> tuple[Sheet, list[str]]:
        if not self.path.is_file() or not self.path.stat().st_size:
            return Sheet(self.path), []
        try:
            return read_sheet(self.path, ["submission"], "a gradebook"), []
        except Failure as error:
            return Sheet(self.path), [f"{error}. It is kept as {set_aside(self.path)}, and no longer counts."]

    def _load_bases(self) -> dict[str, Base]:
        """By key, with each student's latest last."""
        if not self.record.exists():
            return {}
        try:
            saved = json.loads(self.record.read_text())
            if saved.get("format") != FORMAT:  # release 1.1 kept each student's last cells
                return {student_key(student): Base(student, cells) for student, cells in saved.items()}
            return {
                key: replace(Base(**base), typed={name: Typed(*cell) for name, cell in base["typed"].items()})
                for key, base in saved["bases"].items()
            }
        except (ValueError, TypeError, KeyError, AttributeError):
            raise Failure(
                f"{self.record}, the record of what was typed, is damaged. If you delete it, "
                "every cell that differs from the saved grades counts as typed."
            ) from None

    def _save_bases(self, bases: dict[str, Base]) -> None:
        saved = {key: asdict(base) for key, base in bases.items()}
        write_whole(self.record, json.dumps({"format": FORMAT, "bases": saved}))


def _cells(row: Cells, names: Sequence[str]) -> Cells:
    return {name: row.get(column_name(name), "") for name in names}


def _add_base(bases: dict[str, Base], base: Base) -> str:
    """Returns its key, which depends on nothing but what it holds."""
    digest = hashlib.sha256(json.dumps(asdict(base), sort_keys=True).encode()).digest()
    key = f"{student_key(base.student)}-{to_letters(digest[:4])}"
    bases.pop(key, None)
    bases[key] = base
    return key


def _base_of(row: Cells, student: str, bases: dict[str, Base]) -> Base | None:
    if row.get("key") in bases:
        return bases[row["key"]]
    earlier = [base for base in bases.values() if base.student == student]
    if not earlier:
        return None
    if "key" not in row and "remarks" not in row and not earlier[0].stamps:  # as release 1.1 wrote it
        return earlier[0]
    latest = earlier[-1]
    # The row may be from any of them.
    doubtful = latest.stamps.keys() - {"writeup", "review"} if len(earlier) > 1 else set()
    return replace(latest, stamps=latest.stamps | dict.fromkeys(doubtful, UNKNOWN))


def _check_columns(sheet: Sheet, counted: Sequence[str], bases: Sequence[Base]) -> None:
    """The marks in a column that was renamed, or that has a twin, would count for nothing."""
    written = {name for base in bases for name in base.cells}
    if "score" in sheet.header:
        written.add("writeup")
    for name in counted:
        count = sheet.header.count(column_name(name))
        if count > 1:
            raise Failure(
                f"{sheet.path} has {count} columns named {name}: rename all but the one that counts"
            )
        if not count and name in written:
            raise Failure(
                f"{sheet.path} has lost its column {name}: give the column that name again, "
                "or add an empty one. The grades are saved."
            )
