"""A CSV file that its user edits too. Cells that we do not set stay as they are, where they are."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .errors import Failure
from .files import write_whole
from .text import read_text

GROUPING = "[ '\u00a0\u2009\u2019\u202f]"
THOUSANDS = r"[1-9][0-9]{0,2}((,[0-9]{3})+|(\.[0-9]{3})+)"


def column_name(cell: str) -> str:
    return re.sub("[ -]", "_", " ".join(cell.split()).lower())


@dataclass
class Sheet:
    path: Path
    lines: list[list[str]] = field(default_factory=lambda: [[]])
    top: int = 0  # the header's place in `lines`
    separator: str = ","
    encoding: str = "utf-8"
    line_numbers: Sequence[int] = ()  # in the file, where a cell may span several

    @property
    def header(self) -> list[str]:
        return [column_name(cell) for cell in self.lines[self.top]]

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        """The lines under the header, each with its place."""
        header = self.header
        for place, cells in enumerate(self.lines):
            if place > self.top and list(map(column_name, cells)) != header:
                record: dict[str, str] = {}
                for name, cell in zip(header, cells):
                    record.setdefault(name, " ".join(cell.split()))  # of two of one name, the first counts
                yield place, record

    def cell(self, place: int, name: str) -> str:
        """With its spaces as they are."""
        return next((cell for column, cell in zip(self.header, self.lines[place]) if column == name), "")

    def put(self, place: int | None, cells: Mapping[str, str]) -> None:
        """Without a place it adds a line. A column that is missing goes to the right of every cell."""
        if place is None:
            place = len(self.lines)
            self.lines.append([])
        for name, cell in cells.items():
            if column_name(name) not in self.header:
                width = max(map(len, self.lines))
                for line in self.lines[self.top + 1 :]:
                    if len(line) == width:
                        line.append("")
                self._set(self.top, width, name)
            self._set(place, self.header.index(column_name(name)), cell)

    def _set(self, place: int, column: int, cell: str) -> None:
        self.lines[place] += [""] * (max(column + 1, len(self.lines[self.top])) - len(self.lines[place]))
        self.lines[place][column] = cell

    def save(self) -> None:
        content = io.StringIO()
        csv.writer(content, delimiter=self.separator, lineterminator="\n").writerows(self.lines)
        write_whole(self.path, content.getvalue().encode(self.encoding, "backslashreplace"))


def read_sheet(path: Path, needed: Sequence[str], what: str) -> Sheet:
    """The header is the first line that has the columns `needed`."""
    text, missing = read_text(path), list(needed)
    # A spreadsheet that wrote anything but plain UTF-8 needs the byte-order mark to read UTF-8.
    plain = path.read_bytes().replace(b"\r\n", b"\n") == text.encode()
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            numbered = [(reader.line_num, cells) for cells in reader]
        except csv.Error:
            continue
        lines, numbers = [cells for _, cells in numbered], [number for number, _ in numbered]
        for top, cells in enumerate(lines):
            missing = min(missing, [name for name in needed if name not in map(column_name, cells)], key=len)
            if not missing:
                return Sheet(path, lines, top, separator, "utf-8" if plain else "utf-8-sig", numbers)
    if text.startswith("PK"):
        raise Failure(f"{path} is a spreadsheet in its own format: save it as CSV")
    raise Failure(f"{path} is not {what}: it has no column {', '.join(missing)}")


def decimal_mark(cells: Sequence[str]) -> str | None:
    """A point or a comma, by the first number that shows which. 1,234 and 1.234 alone show nothing."""
    for cell in cells:
        marks = re.findall("[.,]", cell)
        if marks and not re.fullmatch(THOUSANDS, cell):
            return str(marks[-1])
    return None


def read_number(cell: str, mark: str | None, what: str = "a number") -> float:
    """From 0 up, as written with this decimal mark. A ValueError is worded to follow the cell."""
    if mark is None and "," in cell:
        raise ValueError("where the comma may mark decimals or thousands: save more digits")
    group = r"\." if mark == "," else ","
    digits = re.sub(GROUPING, "", cell)
    number = rf"\+?([1-9][0-9]{{0,2}}({group}[0-9]{{3}})+|[0-9]*)(\{mark or '.'}[0-9]*)?([eE][-+]?[0-9]+)?"
    if re.fullmatch(number, digits) and re.match(r"\+?[.,]?[0-9]", digits):
        value = float(re.sub(group, "", digits).replace(",", "."))
        if math.isfinite(value):
            return value
    raise ValueError(f"which is not {what}")


def read_whole_number(cell: str) -> int | None:
    """Here 1,234 and 1.234 can only be thousands."""
    digits = re.sub(GROUPING, "", cell)
    if re.fullmatch(THOUSANDS, digits):
        return int(re.sub("[.,]", "", digits))
    match = re.fullmatch(r"\+?([0-9]+)([.,]0*)?", digits)
    return int(match[1]) if match else None
