"""sweep.csv: one row for each launch shape.

Users keep these files, and save them again from spreadsheets. So columns are found by name, unknown ones are
ignored, and a column that is added later must be optional. docs/students.md describes the format.
"""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import Failure
from ..files import write_whole
from ..text import read_text
from .plan import Plan, Shape

STATUSES = ("ok", "refused", "failed")
TIMES = ("median_ms", "min_ms", "max_ms")
TEXTS = ("note", "grid", "program", "input", "device", "host", "date", "code", "fingerprint", "command")

# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
FORMULA = r"'*[-=+@]"
GROUPING = "[ '\u00a0\u2009\u2019\u202f]"
THOUSANDS = r"[1-9][0-9]{0,2}((,[0-9]{3})+|(\.[0-9]{3})+)"


@dataclass
class Row:
    problem: str
    shape: Shape
    status: str
    runs: int = 0
    ms: dict[str, float] = field(default_factory=dict)  # median, min, max, and the medians of Plan.also
    note: str = ""  # why it was refused, or how it failed
    grid: str = ""
    program: str = ""
    input: str = ""
    device: str = ""
    host: str = ""
    date: str = ""
    code: str = ""
    fingerprint: str = ""
    command: str = ""
    output: str = ""

    @property
    def median(self) -> float:
        return self.ms["median"]


def write_results(path: Path, plan: Plan, rows: Sequence[Row]) -> None:
    times = [*TIMES, *(f"{name}_ms" for name in plan.also)]
    texts = [*TEXTS, *(["output"] if plan.keep_output else [])]
    content = io.StringIO()
    writer = csv.writer(content, lineterminator="\n")
    writer.writerow(["problem", *plan.parameters, "status", "runs", *times, *texts])
    for row in rows:
        figures = [f"{row.ms[name[:-3]]:.6f}" if name[:-3] in row.ms else "" for name in times]
        words = [_as_text(getattr(row, name)) for name in texts]
        writer.writerow([_as_text(row.problem), *row.shape, row.status, row.runs, *figures, *words])
    write_whole(path, content.getvalue())


def _as_text(cell: str) -> str:
    cell = " ".join(cell.split())
    return "'" + cell if re.match(FORMULA, cell) else cell


def read_results(path: Path, plan: Plan) -> list[Row]:
    records = _read_records(path, [name.lower() for name in plan.parameters])
    times = [*TIMES, *(f"{name}_ms" for name in plan.also)]
    mark = _decimal_mark([record.get(name, "") for _, record in records for name in times])
    rows: dict[tuple[str, Shape], Row] = {}
    for line, record in records:
        try:
            row = _row(record, plan, mark)
            if rows.setdefault((row.problem, row.shape), row) != row:
                raise ValueError(f"{plan.describe(row.shape)} has two rows that differ")
        except ValueError as error:
            raise Failure(f"{path}:{line}: {error}") from None
    return list(rows.values())


def _read_records(path: Path, parameters: list[str]) -> list[tuple[int, dict[str, str]]]:
    """The rows under the header, each with its line number."""
    text = read_text(path)
    needed = ["problem", *parameters, "status", "runs", *TIMES, "device"]
    missing = needed
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            lines = [(reader.line_num, [" ".join(cell.split()) for cell in cells]) for cells in reader]
        except csv.Error:
            continue
        for index, (_, cells) in enumerate(lines):
            header = _column_names(cells)
            missing = min(missing, [name for name in needed if name not in header], key=len)
            if not missing:
                return _records(path, header, lines[index + 1 :])
    if text.startswith("PK"):
        raise Failure(f"{path} is a spreadsheet in its own format: save it as CSV")
    raise Failure(f"{path} is not a sweep of this assignment: it has no column {', '.join(missing)}")


def _column_names(cells: list[str]) -> list[str]:
    return [re.sub("[ -]", "_", cell.lower()) for cell in cells]


def _records(
    path: Path, header: list[str], lines: list[tuple[int, list[str]]]
) -> list[tuple[int, dict[str, str]]]:
    records = []
    for line, cells in lines:
        record = dict(zip(header, cells))
        # Empty rows, and the totals and remarks that people add, name no status and no device.
        if _column_names(cells) == header or not (record.get("status") or record.get("device")):
            continue
        if any(cells[len(header) :]):
            raise Failure(f"{path}:{line}: there are more cells than the header has columns")
        records.append((line, record))
    return records


def _row(record: dict[str, str], plan: Plan, mark: str | None) -> Row:
    def text(name: str) -> str:
        cell = record.get(name, "")
        return cell[1:] if re.match("'" + FORMULA, cell) else cell

    if text("program").lower() not in ("", plan.program.lower()):
        raise ValueError(f"this is a sweep of {text('program')}, not of {plan.program}")
    status = text("status").lower()
    if status not in STATUSES:
        raise ValueError(f"status is {text('status')!r}, and must be one of {', '.join(STATUSES)}")
    for name in ("problem", "device"):
        if not text(name):
            raise ValueError(f"{name} is empty")
    shape = tuple(_whole_number(name, text(name.lower())) for name in plan.parameters)
    row = Row(text("problem"), shape, status)
    for name in (*TEXTS, "output"):
        setattr(row, name, text(name))
    if row.device.lower() == "cpu":
        row.device = "cpu"
    if status == "ok":
        row.runs = _whole_number("runs", text("runs"))
        names = [*TIMES, *(f"{name}_ms" for name in plan.also if text(f"{name}_ms"))]
        row.ms = {name[:-3]: _time(name, text(name), mark) for name in names}
        if not 0 <= row.ms["min"] <= row.median <= row.ms["max"] or row.median == 0:
            raise ValueError("median_ms must be above 0, and lie between min_ms and max_ms")
    return row


def _whole_number(name: str, cell: str) -> int:
    digits = re.sub(GROUPING, "", cell)
    if re.fullmatch(THOUSANDS, digits):
        return int(re.sub("[.,]", "", digits))
    if match := re.fullmatch(r"\+?0*([1-9][0-9]*)([.,]0*)?", digits):
        return int(match[1])
    raise ValueError(f"{name} is {cell!r}, which is not a whole number from 1")


def _decimal_mark(cells: list[str]) -> str | None:
    """A point or a comma, by the first time that shows which. 1,234 and 1.234 alone show nothing."""
    for cell in cells:
        marks = re.findall("[.,]", cell)
        if marks and not re.fullmatch(THOUSANDS, cell):
            return str(marks[-1])
    return None


def _time(name: str, cell: str, mark: str | None) -> float:
    if mark is None and "," in cell:
        raise ValueError(
            f"{name} is {cell!r}, where the comma may mark decimals or thousands: save more digits"
        )
    group = r"\." if mark == "," else ","
    digits = re.sub(GROUPING, "", cell)
    number = rf"\+?([1-9][0-9]{{0,2}}({group}[0-9]{{3}})+|[0-9]*)(\{mark or '.'}[0-9]*)?([eE][-+]?[0-9]+)?"
    if re.fullmatch(number, digits) and re.match(r"\+?[.,]?[0-9]", digits):
        value = float(re.sub(group, "", digits).replace(",", "."))
        if math.isfinite(value):
            return value
    raise ValueError(f"{name} is {cell!r}, which is not a time in milliseconds")
