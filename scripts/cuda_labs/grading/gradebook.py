"""Grades as a table, a CSV, a student's feedback and Gradescope's results.json."""

from __future__ import annotations

import csv
import io
import json
import re
import textwrap
from pathlib import Path
from typing import Any

from ..files import write_whole
from .grade import Grade, Mark
from .rubric import PROBE, PROBE_ANSWER

SAVED = "grade.json"


def printable(text: str) -> str:
    """Names and messages are a student's, and may hold codes that steer a terminal."""
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)


def _line(text: str) -> str:
    return printable(text).replace("\n", " ")


def _cell(mark: Mark) -> str:
    if mark.passed is None:
        return ""
    if not mark.points:
        return "passed" if mark.passed else "failed"
    return str(mark.points if mark.passed else 0)


def _cells(grade: Grade) -> list[str]:
    return [*map(_cell, grade.marks), "" if grade.score is None else str(grade.score)]


def summary(grade: Grade) -> str:
    if grade.needs_gpu:
        return "needs a real GPU"
    if grade.score is None:
        return f"{'passed' if grade.passed else 'failed'} (self-reported)"
    return f"{grade.score} of {grade.out_of}"


def table(grades: list[Grade]) -> str:
    rows = [["submission", *(mark.name for mark in grades[0].marks), "score", "notes"]]
    rows += [
        [_line(grade.name), *(cell or "-" for cell in _cells(grade)), _line("; ".join(grade.notes))]
        for grade in grades
    ]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), notes]).rstrip()
        for name, *cells, notes in rows
    )


def _as_text(value: str) -> str:
    """A spreadsheet takes =A1 for a formula, 007 for 7 and 3-4 for a date, but not after an apostrophe."""
    value = _line(value)
    return (
        f"'{value}"
        if re.match(r"\s*[=+\-@]|[\d\s.,:/%eE+-]*\d[\d\s.,:/%eE+-]*$|(?i:true|false)$", value)
        else value
    )


def spreadsheet(grades: list[Grade]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["submission", *(mark.name for mark in grades[0].marks), "score", "writeup", "notes"])
    for grade in grades:
        writer.writerow([_as_text(grade.name), *_cells(grade), "", _as_text("; ".join(grade.notes))])
    return text.getvalue()


def _overview(grade: Grade, inputs: str) -> str:
    where = "the CPU, through nvcc-cpu" if grade.device == "cpu" else f"the {grade.device}"
    parts = [f"Run on {where}. {inputs}", "\n".join(f"- {note}" for note in grade.notes), grade.advice]
    return printable("\n\n".join(filter(None, parts)))


def feedback(grade: Grade, inputs: str) -> str:
    parts = [f"{_line(grade.name)}: {summary(grade)}", _overview(grade, inputs)]
    for mark in grade.marks:
        if mark.feedback:
            result = f"{_cell(mark)} of {mark.points}" if mark.points else f"{_cell(mark)} (self-reported)"
            picture = f"\n{mark.name}.png shows where." * (f"{mark.name}.png" in grade.files)
            parts.append(
                f"{mark.name}: {result}\n{textwrap.indent(printable(mark.feedback) + picture, '  ')}"
            )
    return "\n\n".join(parts) + "\n"


def gradescope(grade: Grade, inputs: str, folder: Path) -> str:
    """A self-reported verdict carries no points. The formats are plain text, so no output can become HTML.

    A student sees nothing but this file, so the probe in `folder`, which the advice names, goes into it.
    """
    probes = [folder / name for name in (PROBE, PROBE_ANSWER) if (folder / name).is_file()]
    output = [_overview(grade, inputs), *(f"{path.name}:\n{path.read_text().rstrip()}" for path in probes)]
    tests: list[dict[str, Any]] = [
        {
            "name": mark.name if mark.points else f"{mark.name} (self-reported)",
            "score": mark.points if mark.passed else 0,
            "max_score": mark.points,
            "status": "passed" if mark.passed else "failed",
            "output": printable(mark.feedback),
        }
        for mark in grade.marks
    ]
    formats = dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")
    results = {"score": grade.score or 0, "output": "\n\n".join(output), **formats, "tests": tests}
    return json.dumps(results, indent=1) + "\n"


def write_files(folder: Path, grade: Grade) -> None:
    """The pictures and the probe, in place of those of an earlier run."""
    for name in (PROBE, PROBE_ANSWER, *(f"{mark.name}.png" for mark in grade.marks)):
        (folder / name).unlink(missing_ok=True)
    for name, content in grade.files.items():
        folder.mkdir(parents=True, exist_ok=True)
        write_whole(folder / name, content)


def write_folder(folder: Path, grade: Grade, inputs: str) -> None:
    """The saved grade goes last, so a folder that has one is complete."""
    folder.mkdir(exist_ok=True)
    for name in (SAVED, "results.json"):
        (folder / name).unlink(missing_ok=True)
    write_files(folder, grade)
    write_whole(folder / "feedback.txt", feedback(grade, inputs))
    if not grade.needs_gpu:  # results.json must have a score
        write_whole(folder / "results.json", gradescope(grade, inputs, folder))
    grade.save(folder / SAVED)
