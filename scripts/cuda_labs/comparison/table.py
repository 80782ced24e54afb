"""Reads a table of numbers as a program or a spreadsheet wrote it, and keeps what was unusual about it."""

from __future__ import annotations

import csv
import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass

from ..text import decode

Row = Sequence[float]
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", None: "blanks"}
FAILED_CELL = re.compile(r"\s*(#?N/?A|#[A-Z/0]+[!?]|#{3,})\s*")


class NotATable(Exception):
    """The message says where, and is worded to follow the file's name."""


@dataclass
class Table:
    rows: list[Row]
    lines: list[str]  # the text of each row
    habits: list[str]  # how the file departs from plain values, commas and LF; each follows "has"
    doubt: str = ""  # a reading that may be wrong, worded to follow the file's name


def plain_text(data: bytes) -> tuple[str, list[str]]:
    """The text with LF after each line, and the habits that this hides."""
    text, habits = decode(data)
    if "\N{MINUS SIGN}" in text:
        habits.append("typographic minus signs")
        text = text.replace("\N{MINUS SIGN}", "-")
    if text and not text.endswith("\n"):
        habits.append("no line end after its last line")
        text += "\n"
    return text, habits


def read_table(data: bytes) -> Table:
    if data.startswith(b"PK\3\4"):
        raise NotATable("is not a text file, but a spreadsheet or a zip archive: save the sheet as CSV")
    text, habits = plain_text(data)
    if "\0" in text:
        raise NotATable("is not a text file")
    table = Table([], [], habits)
    separator: str | None = ","
    heading: NotATable | None = None
    labelled = False
    for number, line in enumerate(text.split("\n")[:-1], 1):
        if line.startswith("```"):
            _notice(table, "a Markdown fence")
            continue
        if re.fullmatch(r'[\s,;|"]*', line) or (line.lstrip().startswith("#") and _is_text(line)):
            _notice(table, "comment lines" if "#" in line else "empty lines")
            continue
        if "#" in line:
            line = _without_comment(line, table)
        if not table.rows:
            separator = _separator(line)
        fields = _split(line, separator, table)
        if labelled:
            fields, line = fields[1:] or [""], line.partition(separator or ",")[2]
        elif not table.rows and _heads_labelled_rows(fields):
            _notice(table, "labels for its rows and columns")
            labelled = True
            continue
        try:
            if "_" in line:  # Python's float() alone takes 1_000
                raise ValueError
            table.rows.append(array("d", map(float, fields)))
            table.lines.append(line)
        except ValueError:
            wrong = [place for place, field in enumerate(fields) if not _is_number(field)]
            # As the file has it, before its commas became points.
            written = re.search(re.escape(fields[wrong[0]][:40]).replace(r"\.", "[.,]"), line)
            shown = written[0] if written else fields[wrong[0]][:40]
            error = NotATable(f"has {shown!r} as value {wrong[0] + 1} of line {number}, not a number")
            if table.rows or not _is_text(line):
                raise error from None
            heading = heading or error
    if heading and not table.rows:
        raise heading
    if not labelled and _starts_with_column_numbers(table, separator):
        _notice(table, "numbers for its columns")
        del table.rows[0], table.lines[0]
    if heading:
        _notice(table, "a heading")
    if separator != "," and table.rows and len(table.rows[0]) > 1:
        _notice(table, f"{SEPARATORS[separator]} between values")
    table.doubt = _thousands(table, separator)
    return table


def _without_comment(line: str, table: Table) -> str:
    comment = re.search(r'(?<=[\d"])[ \t]+#', line)
    if not comment or FAILED_CELL.match(line, comment.start()):
        return line
    _notice(table, "comments after rows")
    return line[: comment.start()]


def _thousands(table: Table, separator: str | None) -> str:
    """Among whole numbers, 1,234 may be one too, and so may 1.234 between semicolons."""
    if separator != ";" and "decimal commas" not in table.habits:
        return ""
    mark = "." if separator == ";" else ","
    example, whole = "", False
    for line in table.lines:
        for word in re.findall(r'"[^"]*"|[^,]+' if separator == "," else r"[^;|\s]+", line):
            word = word.strip('" ')
            if re.fullmatch(rf"[-+]?[1-9]\d?\d?[{mark}]\d{{3}}", word):
                example = example or word
            elif re.search("[.,]", word):
                return ""
            else:
                whole = True
    if not (example and whole):
        return ""
    return (
        f"has {example}, which is read as a fraction: if the mark is for thousands, save the file without it"
    )


def _separator(line: str) -> str | None:
    inner = line.strip(" \t")
    for mark in ";\t|":
        if mark in inner and f",{mark}" not in inner:
            return mark
    return None if "," not in inner and " " in inner else ","


def _split(line: str, separator: str | None, table: Table) -> list[str]:
    if separator != "," and "," in line:
        _notice(table, "decimal commas")
        line = line.replace(",", ".")
    if '"' in line and separator:
        _notice(table, "quotes")
        try:
            fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            fields = [line]
        if len(fields) > 1 and any("," in field for field in fields):
            _notice(table, "decimal commas")
            fields = [field.replace(",", ".") for field in fields]
    else:
        fields = line.split(separator)
    while fields and not fields[-1].strip():
        _notice(table, "a separator at the end of a line")
        fields.pop()
    if separator and " " in line:
        _notice(table, "blanks beside values")
    return fields


def _is_number(field: str) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return "_" not in field


def _heads_labelled_rows(fields: list[str]) -> bool:
    """As pandas and R write a table: an empty corner, and then names or 0, 1, 2..."""
    names = fields[1:]
    numbered = names == [str(number) for number in range(len(names))]
    return bool(names) and fields[0] in ("", "Unnamed: 0") and (numbered or not any(map(_is_number, names)))


def _starts_with_column_numbers(table: Table, separator: str | None) -> bool:
    """As pandas writes a table without its index: 0, 1, 2... above values that all have a decimal mark."""
    if len(table.rows) < 2 or len(table.rows[0]) < 3:
        return False
    first, second = (line.split(separator) for line in table.lines[:2])
    numbers = [str(number) for number in range(len(second))]
    return first == numbers and all(re.search(r"[.,]", field) for field in second)


def _is_text(line: str) -> bool:
    """A heading or a comment, and no row that starts with a fault such as #N/A."""
    fields = re.split(r"[,;|\t]", line.replace('"', ""))
    if line.lstrip().startswith("# "):
        return True
    if len(fields) > 1 and any(map(FAILED_CELL.fullmatch, fields)):
        return False
    return bool(re.match(r'[\s",;]*(#|[^\W\d])', line)) and not any(map(_is_number, fields))


def _notice(table: Table, habit: str) -> None:
    if habit not in table.habits:
        table.habits.append(habit)
