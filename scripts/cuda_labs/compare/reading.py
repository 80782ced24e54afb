"""Reads a table of numbers as the programs do, and keeps what was unusual about it."""

from __future__ import annotations

import re
from array import array
from itertools import chain, repeat

from ..text import decode
from .fields import BLANKS, is_number, scan, why_failed
from .layout import TableLayout, settle_layout
from .table import DECIMAL_COMMAS, NO_LAST_LINE_END, Table

PIECE = 1 << 16  # characters that are parsed at once
SEPARATOR_NAMES = {";": "semicolons", "\t": "tabs", "|": "bars", ":": "colons", " ": "blanks"}
FOREIGN = {
    "PK\3\4": "is not a text file, but a spreadsheet or a zip archive: save the sheet as CSV",
    "[M2]": "is in Golly's macrocell format: save the pattern as RLE",
    "#MCell ": "is in MCell's format: save the pattern as RLE",
}


class NotATable(Exception):
    """The message says where, and is worded to follow the file's name."""


class IsAPattern(NotATable):
    def __init__(self, is_rle: bool) -> None:
        super().__init__(
            f"is a Life pattern in {'RLE' if is_rle else 'another format than RLE'}:"
            " run it for 0 generations into a .csv, which lists its cells"
        )
        self.is_rle = is_rle


def plain_text(data: bytes) -> tuple[str, list[str]]:
    """The text with LF after each line, and the habits that this hides."""
    text, habits = decode(data)
    if "\N{MINUS SIGN}" in text or "\N{EN DASH}" in text:
        habits.append("typographic minus signs")
        text = text.replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    if text.endswith("\x1a"):
        habits.append("a Ctrl-Z at its end")
        text = text.rstrip("\x1a")
    if text and not text.endswith("\n"):
        habits.append(NO_LAST_LINE_END)
        text += "\n"
    return text, habits


def read_table(data: bytes) -> Table:
    text, habits = plain_text(data)
    for start, message in FOREIGN.items():
        if text.startswith(start):
            raise NotATable(message)
    if "\0" in text:
        raise NotATable("is not a text file")
    layout = settle_layout(text)
    if any(re.search(r"[bo$]!", title) for title in layout.titles.values()):
        _refuse_pattern(text)  # the remarks under RLE may be numbers
    try:
        return _Reader(Table(habits), layout).read(text)
    except NotATable:
        _refuse_pattern(text)
        raise


def _refuse_pattern(text: str) -> None:
    """Goes by the first line that is no comment. RLE may lack its header, and be broken anywhere."""
    first = re.search(r"^[ \t]*([^#\s])", text, re.MULTILINE)
    head = text[first.start(1) : first.start(1) + PIECE] + "\n" if first else ""
    if re.match(r"[xX][ \t]*=|[\do][\do\s]*!|[\do\s]*[b$][\dbo$ \t]*[!\n]|o*\d[\d\s]*o[\do \t]*\n", head):
        raise IsAPattern(is_rle=True)
    if re.match(r"!|[.Oo* \t]+\n", head):
        raise IsAPattern(is_rle=False)


class _Reader:
    def __init__(self, table: Table, layout: TableLayout) -> None:
        self.table, self.layout, self.separator = table, layout, layout.separator
        self.above = {*layout.titles, *layout.declarations}  # the numbers of the lines to skip
        self.first_comma: NotATable | None = None  # an error if there is a decimal point too

    def read(self, text: str) -> Table:
        table, layout = self.table, self.layout
        titles = list(layout.titles.items())
        heads_empty_board = len(titles) == 1 and re.fullmatch(
            r'(?i)[,; \t"]*x[,; \t"]*y[,; \t"]*|,0,1', titles[0][1]
        )
        if titles and not layout.has_data and not heads_empty_board:
            raise _error(titles[0][1], 1, titles[0][0], "and no table of numbers follows")
        table.notice(
            "labels for its rows and columns" if layout.index_column else "a heading", bool(self.above)
        )

        start, number = 0, 1
        while start < len(text):
            end = text.find("\n", start + PIECE) + 1 or len(text)
            piece = text[start : end - 1]
            lines = piece.split("\n")
            if (
                layout.index_column
                or number <= max(self.above, default=0)
                or not self.add_clean(piece, lines)
            ):
                rows = [self.add_line(line, n) for n, line in enumerate(lines, number) if n not in self.above]
                piece = "\n".join(row for row in rows if row is not None)
            if piece:
                table.pieces.append(piece)
            start, number = end, number + len(lines)

        if self.first_comma and any("." in piece for piece in table.pieces):
            raise self.first_comma
        if self.separator != "," and len(table.values) > len(table.widths):
            table.notice(f"{SEPARATOR_NAMES[self.separator]} between values")
        table.doubt = _thousands(table, self.separator) or _column_numbers(table)
        return table

    def add_clean(self, piece: str, lines: list[str]) -> bool:
        """Many lines at once, if they hold only numbers and single separators."""
        separator = self.separator
        if re.search(f"[^-+.0-9eE \n{separator}]", piece):
            return False
        try:
            self.table.values += array("d", map(float, piece.replace("\n", separator).split(separator)))
        except ValueError:
            return False
        self.table.widths.extend([count + 1 for count in map(str.count, lines, repeat(separator))])
        self.table.notice("blanks beside values", separator != " " and " " in piece)
        return True

    def add_line(self, line: str, number: int) -> str | None:
        """Returns the text of its values, if it is a row."""
        table, labels = self.table, 1 if self.layout.index_column else 0
        fields = list(scan(line, self.separator))
        while fields and not fields[-1][0]:
            fields.pop()
        if not fields:
            table.notice(
                "comment lines" if "#" in line else "a Markdown fence" if "`" in line else "empty lines"
            )
            return None
        for column, (text, _) in enumerate(fields[labels:] or [("", 0)], 1 + labels):
            if not is_number(text):
                raise _error(text, column, number, "not a number" + (why_failed(text) or ""))
            if "," in text and not self.first_comma:
                self.first_comma = _error(
                    text, column, number, "beside decimal points (a file has one decimal mark)"
                )
                table.notice(DECIMAL_COMMAS)
            table.values.append(float(text.replace(",", ".")))
        table.widths.append(len(fields) - labels)

        row, rest = line[fields[0][1] + 1 if labels else 0 : fields[-1][1]], line[fields[-1][1] :]
        table.notice("quotes", '"' in row)
        table.notice("blanks beside values", self.separator != " " and " " in row)
        table.notice(
            "comments after rows" if "#" in rest else "a separator at the end of a line",
            bool(rest.strip(BLANKS)),
        )
        return row


def _error(text: str, column: int, line: int, reason: str) -> NotATable:
    return NotATable(f"has {text[:40]!r} as value {column} of line {line}, {reason}")


def _thousands(table: Table, separator: str) -> str:
    """Among whole numbers, 1,234 may be one too, and so may 1.234 between semicolons."""
    mark = "." if separator == ";" else ","
    decimal_mark = "," if DECIMAL_COMMAS in table.habits else "."
    if mark != decimal_mark or not any(mark in piece for piece in table.pieces):
        return ""
    example, whole = "", False
    for word, _ in chain.from_iterable(scan(line, separator) for line in table.lines()):
        if re.fullmatch(rf"[-+]?[1-9]\d?\d?[{mark}]\d{{3}}", word):
            example = example or word
        elif mark in word:
            return ""
        else:
            whole = True
    if not (example and whole):
        return ""
    return (
        f"has {example}, which is read as a fraction: if the mark is for thousands, save the file without it"
    )


def _column_numbers(table: Table) -> str:
    """A program can tell pandas' header from data by the height that it was given. Here there is none."""
    width = table.widths[0] if len(table.widths) > 1 else 0
    if width < 3 or table.values[:width] != array("d", range(width)) or "." in next(table.lines()):
        return ""
    return "starts with 0,1,2..., which is read as data: if that row numbers the columns, delete it"
