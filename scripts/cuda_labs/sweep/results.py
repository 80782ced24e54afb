"""sweep.csv: one row for each launch shape.

Users keep these files, and save them again from spreadsheets. So columns are found by name, unknown ones are
kept, and a column that is added later must be optional. docs/students.md describes the format.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import Failure
from ..sheet import Sheet, decimal_mark, read_number, read_sheet, read_whole_number
from .plan import Shape, SweepPlan

STATUSES = ("ok", "refused", "failed")
TIMES = ("median_ms", "min_ms", "max_ms")
TEXTS = ("note", "grid", "program", "input", "device", "host", "date", "code", "fingerprint", "command")
TRAFFIC = [
    f"{memory}_{kind}_{what}"
    for memory, unit in (("global", "sectors"), ("shared", "wavefronts"))
    for kind in ("load", "store")
    for what in ("requests", unit)
]
COUNTS = (*TRAFFIC, "active_lanes_percent", "contrast_load_sectors")

# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
FORMULA = r"'*[-=+@]"


@dataclass
class Timing:
    problem: str
    shape: Shape
    status: str
    runs: int = 0
    ms: dict[str, float] = field(default_factory=dict)  # median, min, max, and the medians of SweepPlan.also
    note: str = ""  # why it was refused, how it failed, or how it was timed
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
    counts: dict[str, int] = field(default_factory=dict)  # some of COUNTS
    counted_on: str = ""

    @property
    def median(self) -> float:
        return self.ms["median"]


def save_row(path: Path, plan: SweepPlan, row: Timing) -> None:
    """Reads the file anew, since its user may have saved it while the sweep ran."""
    sheet, rows, mark = _read(path, plan) if path.exists() else (Sheet(path), {}, None)
    cells = {"problem": _as_text(row.problem), **dict(zip(plan.parameters, map(str, row.shape)))}
    cells |= {"status": row.status, "runs": str(row.runs)}
    for name in _time_columns(plan):
        cells[name] = f"{row.ms[name[:-3]]:.6f}".replace(".", mark or ".") if name[:-3] in row.ms else ""
    cells |= {name: _as_text(getattr(row, name)) for name in TEXTS}
    if plan.keep_output:
        cells["output"] = _as_text(row.output)
    places = [place for place, old in rows.items() if (old.problem, old.shape) == (row.problem, row.shape)]
    for place in places:
        typed = rows[place].note.removeprefix(row.note).lstrip("; ") if rows[place].status == "ok" else ""
        sheet.put(place, {**cells, "note": _as_text("; ".join(filter(None, [row.note, typed])))})
    if not places:
        sheet.put(None, cells)
    sheet.save()


def save_counts(path: Path, plan: SweepPlan, row: Timing) -> None:
    sheet, rows, _ = _read(path, plan)
    cells = {
        "counted_on": _as_text(row.counted_on),
        **{name: str(count) for name, count in row.counts.items()},
    }
    for place, old in rows.items():
        if (old.problem, old.shape) == (row.problem, row.shape):
            sheet.put(place, cells)
    sheet.save()


def _time_columns(plan: SweepPlan) -> list[str]:
    return [*TIMES, *(f"{name}_ms" for name in plan.also)]


def _as_text(cell: str) -> str:
    cell = " ".join(cell.split())
    return "'" + cell if re.match(FORMULA, cell) else cell


def read_results(path: Path, plan: SweepPlan) -> list[Timing]:
    return list({(row.problem, row.shape): row for row in _read(path, plan)[1].values()}.values())


def _read(path: Path, plan: SweepPlan) -> tuple[Sheet, dict[int, Timing], str | None]:
    """The file, its rows by their place in it, and its decimal mark."""
    needed = ["problem", *(name.lower() for name in plan.parameters), "status", "runs", *TIMES, "device"]
    sheet = read_sheet(path, needed, "a sweep of this assignment")
    # Empty rows, and the totals and remarks that people add, name no status and no device.
    records = {place: cells for place, cells in sheet.records() if cells.get("status") or cells.get("device")}
    mark = decimal_mark([record.get(name, "") for record in records.values() for name in _time_columns(plan)])
    rows: dict[int, Timing] = {}
    first: dict[tuple[str, Shape], Timing] = {}
    for place, record in records.items():
        try:
            if any(cell.strip() for cell in sheet.lines[place][len(sheet.header) :]):
                raise ValueError("there are more cells than the header has columns")
            row = rows[place] = _row(record, plan, mark)
            if first.setdefault((row.problem, row.shape), row) != row:
                raise ValueError(f"{plan.describe(row.shape)} has two rows that differ")
        except ValueError as error:
            raise Failure(f"{path}:{sheet.line_numbers[place]}: {error}") from None
    return sheet, rows, mark


def _row(record: dict[str, str], plan: SweepPlan, mark: str | None) -> Timing:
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
    row = Timing(text("problem"), shape, status)
    for name in (*TEXTS, "output", "counted_on"):
        setattr(row, name, text(name))
    if row.device.lower() == "cpu":
        row.device = "cpu"
    if status == "ok":
        row.runs = _whole_number("runs", text("runs"))
        row.counts = {name: _whole_number(name, text(name), 0) for name in COUNTS if text(name)}
        names = [*TIMES, *(f"{name}_ms" for name in plan.also if text(f"{name}_ms"))]
        row.ms = {name[:-3]: _time(name, text(name), mark) for name in names}
        if not 0 <= row.ms["min"] <= row.median <= row.ms["max"] or row.median == 0:
            raise ValueError("median_ms must be above 0, and lie between min_ms and max_ms")
    return row


def _whole_number(name: str, cell: str, least: int = 1) -> int:
    number = read_whole_number(cell)
    if number is None or number < least:
        raise ValueError(f"{name} is {cell!r}, which is not a whole number from {least}")
    return number


def _time(name: str, cell: str, mark: str | None) -> float:
    try:
        return read_number(cell, mark, "a time in milliseconds")
    except ValueError as error:
        raise ValueError(f"{name} is {cell!r}, {error}") from None
