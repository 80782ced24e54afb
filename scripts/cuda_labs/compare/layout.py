"""What the head of a table says about all of it, by the rules of common/files/dialect.cpp."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from .fields import is_number, scan, split, why_failed

SEPARATORS = "\t;|, "  # the first that fits wins
MOST_TITLES = 100  # more is prose
SAMPLE_LINES, SAMPLE_FIELDS = MOST_TITLES + 50, 32
CORNERS = ("", "Unnamed: 0")  # what pandas and R put above an index
DECLARED_SEPARATOR = re.compile(r'"?(?:sep|SEP|Sep)=(\\t|[,;\t |:])')


@dataclass
class TableLayout:
    separator: str
    index_column: bool = False
    titles: dict[int, str] = field(default_factory=dict)  # by line number, as are the next
    declarations: list[int] = field(default_factory=list)  # Excel's sep=; lines
    has_data: bool = False


def _lines_of(text: str) -> Iterator[str]:
    """Without a list of them all. The text ends with LF."""
    return (line[1] for line in re.finditer("(.*)\n", text))


def _is_empty(line: str, separator: str) -> bool:
    return not line.strip(",; \t") or not any(text for text, _ in scan(line, separator))


def settle_layout(text: str) -> TableLayout:
    layout = TableLayout(_choose_separator(text))
    below = _lines_of(text)
    next(below, "")
    for number, line in enumerate(_lines_of(text), 1):
        separator, after = layout.separator, next(below, "")
        if declared := DECLARED_SEPARATOR.match(line):
            layout.separator = declared[1].replace("\\t", "\t")
            layout.declarations.append(number)
        elif _is_empty(line, separator):
            continue
        elif not layout.index_column and _numbers_the_columns(line, after, separator):
            layout.index_column, layout.titles[number] = True, line
        elif _holds_data(line, separator):
            layout.has_data = True
            if layout.titles and _heads_index(layout.titles[max(layout.titles)], line, separator):
                layout.index_column = True
        else:
            layout.titles[number] = line
        if layout.has_data or len(layout.titles) > MOST_TITLES:
            break
    return layout


def _fitting_separator(line: str) -> str | None:
    """The first that makes the line two or more numbers and nothing else."""
    for separator in filter(line.__contains__, SEPARATORS):
        fields = list(filter(None, split(line, separator, SAMPLE_FIELDS)))
        if len(fields) >= 2 and all(map(is_number, fields)):
            return separator
    return None


def _choose_separator(text: str) -> str:
    """Rows of numbers vote, so neither a title's punctuation nor one mistyped row decides."""
    lines = list(
        islice((line for line in _lines_of(text) if line.strip(",; \t") and line[0] != "#"), SAMPLE_LINES)
    )
    votes = Counter(filter(None, map(_fitting_separator, lines)))
    if votes:
        return max(SEPARATORS, key=votes.__getitem__)

    # One column, labelled rows, or a fault in every row: take what sets any number apart.
    for separator in SEPARATORS:
        for line in lines:
            may_be_prose = separator == " " and line[0] != '"'
            if separator in line and any(
                map(is_number, split(line, separator, 1 if may_be_prose else SAMPLE_FIELDS))
            ):
                return separator
    return ","


def _numbers_the_columns(line: str, below: str, separator: str) -> bool:
    """,0,1 is pandas' header, unless the row below lacks its first cell too."""
    corner, *names = split(line, separator)
    is_header = corner in CORNERS and bool(names) and all(name == str(n) for n, name in enumerate(names))
    return is_header and (_is_empty(below, separator) or bool(split(below, separator, 1)))


def _holds_data(line: str, separator: str) -> bool:
    """A row with a bad cell or the wrong separator is no title."""
    has_cell = any(is_number(text) or why_failed(text) is not None for text, _ in scan(line, separator))
    return has_cell or bool(_fitting_separator(line))


def _heads_index(header: str, row: str, separator: str) -> bool:
    """Whether a header names every column but the first: ,a,b over 0,5,7 or "a" "b" over "1" 5 7."""
    names, values = split(header, separator), split(row, separator)
    if not names or not all(names[1:]):
        return False
    if names[0] in CORNERS:
        return len(names) == len(values)
    # A title may have as many words, so it takes R's own names, or its quotes around all but the values.
    is_quoted = (
        header.startswith('"') and row.startswith('"') and not row.endswith('"') and "," not in values[0]
    )
    return len(names) + 1 == len(values) and (names[0] == "V1" or is_quoted)
