"""Which row of the gradebook is whose."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence

from ..errors import Failure
from ..handin.submissions import Submission
from ..sheet import Sheet
from .cells import as_text, plain
from .merge import Base

LETTERS = "bcdfghjkmnpqrstvwxz"
KEY = re.compile(rf"([{LETTERS}]{{8}})-[{LETTERS}]{{4}}")


def to_letters(data: bytes) -> str:
    return "".join(LETTERS[byte % len(LETTERS)] for byte in data)


def student_key(identity: str) -> str:
    """The first half of the student's keys."""
    return to_letters(hashlib.sha256(ascii(identity).encode()).digest()[:8])


def find_rows(
    sheet: Sheet, students: Sequence[Submission], bases: Mapping[str, Base]
) -> dict[Submission, int]:
    """By key. A row without one, as those of release 1.1, is found by its id, its email or its name."""
    rows = dict(sheet.records())
    places = _by_key(sheet, students)
    our_ids = {plain(base.cells.get("id", "")) for base in bases.values()} - {""}
    for column, field in (("id", "id"), ("email", "email"), ("submission", "name")):
        for spelling in (_as_written, plain):  # 007 before 7
            taken = set(places.values())
            cells = {place: sheet.cell(place, column) for place in rows if place not in taken}
            left = {one: as_text(getattr(one, field)) for one in students if one not in places}
            for student, place in _only_matches(left, cells, spelling).items():
                is_anothers = student.id and plain(rows[place].get("id", "")) in our_ids
                if not (column == "submission" and is_anothers):
                    places[student] = place
    return places


def _as_written(text: str) -> str:
    return text.removeprefix("'")


def _only_matches(
    students: Mapping[Submission, str], cells: Mapping[int, str], spelling: Callable[[str], str]
) -> dict[Submission, int]:
    """The pairs that leave no doubt: one student and one row with the same text."""
    groups: dict[str, tuple[list[Submission], list[int]]] = {}
    for student, text in students.items():
        groups.setdefault(spelling(text), ([], []))[0].append(student)
    for place, text in cells.items():
        groups.setdefault(spelling(text), ([], []))[1].append(place)
    return {who[0]: where[0] for text, (who, where) in groups.items() if text and len(who) == len(where) == 1}


def _by_key(sheet: Sheet, students: Sequence[Submission]) -> dict[Submission, int]:
    owners = {student_key(one.identity): one for one in students}
    names = {plain(one.name) for one in students}
    places: dict[Submission, int] = {}
    for place, row in sheet.records():
        where, key = f"{sheet.path}, row {place + 1}", row.get("key", "")
        match = KEY.fullmatch(key)
        if key and not match:
            raise Failure(f"{where}: {key!r} is no key of ours. Empty the cell, or rename a column of yours.")
        if not match or not (owner := owners.get(match[1])):
            continue
        if owner in places:
            raise Failure(
                f"{where} and row {places[owner] + 1} both have the key of {owner.name!r}. "
                "Empty it in the row that is a copy."
            )
        name = plain(row.get("submission", ""))
        if name != plain(owner.name) and name in names and not owner.id:
            raise Failure(
                f"{where} has the name {row['submission']!r}, but the key of {owner.name!r}. "
                "If only some columns were sorted, undo that, or empty the column key."
            )
        places[owner] = place
    return places
