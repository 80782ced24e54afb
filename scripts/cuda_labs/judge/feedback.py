"""Grades as a table, a student's feedback and Gradescope's results.json."""

from __future__ import annotations

import json
import textwrap
from pathlib import Path
from typing import Any

from ..written import RECORD, origin_of, replace_file
from .grade import Grade, Mark
from .rubric import PROBE, PROBE_ANSWER

SAVED = "grade.json"
MOST_FINDINGS = 10
ORIGIN = "the grader"


def printable(text: str) -> str:
    """Names and messages are a student's, and may hold codes that steer a terminal."""
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)


def one_line(text: str) -> str:
    return printable(text).replace("\n", " ")


def cell(mark: Mark) -> str:
    if mark.passed is None:
        return ""
    if not mark.points:
        return "passed" if mark.passed else "failed"
    return str(mark.points if mark.passed else 0)


def _cells(grade: Grade) -> list[str]:
    return [*map(cell, grade.marks), "" if grade.score is None else str(grade.score)]


def summary(grade: Grade) -> str:
    if grade.needs_gpu:
        return "needs a real GPU"
    if grade.score is None:
        return f"{'passed' if grade.passed else 'failed'} (self-reported)"
    return f"{grade.score} of {grade.out_of}"


def table(grades: list[Grade]) -> str:
    rows = [["submission", *(mark.name for mark in grades[0].marks), "score", "notes"]]
    rows += [
        [one_line(grade.name), *(text or "-" for text in _cells(grade)), one_line("; ".join(grade.notes))]
        for grade in grades
    ]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), notes]).rstrip()
        for name, *cells, notes in rows
    )


def _overview(grade: Grade, inputs: str) -> str:
    where = "the CPU, through nvcc-cpu" if grade.device == "cpu" else f"the {grade.device}"
    parts = [f"Run on {where}. {inputs}", "\n".join(f"- {note}" for note in grade.notes)]
    parts += [*(finding["text"] for finding in grade.findings[:MOST_FINDINGS]), grade.advice]
    return printable("\n\n".join(filter(None, parts)))


def feedback(grade: Grade, inputs: str) -> str:
    parts = [f"{one_line(grade.name)}: {summary(grade)}", _overview(grade, inputs)]
    for mark in grade.marks:
        if mark.feedback:
            result = f"{cell(mark)} of {mark.points}" if mark.points else f"{cell(mark)} (self-reported)"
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
    """The pictures and the probe, in place of those of an earlier run. One that was edited is kept."""
    for name in (PROBE, PROBE_ANSWER, "results.json", *(f"{mark.name}.png" for mark in grade.marks)):
        if (folder / name).is_file() and origin_of(folder / name) == ORIGIN:
            (folder / name).unlink()
    for name, content in grade.files.items():
        folder.mkdir(parents=True, exist_ok=True)
        replace_file(folder / name, content, ORIGIN)


def write_folder(folder: Path, grade: Grade, inputs: str) -> None:
    """The saved grade goes last, so a folder that has one is complete."""
    folder.mkdir(exist_ok=True)
    if (folder / SAVED).is_file() and not (folder / RECORD).exists():
        # An earlier release kept no record, but an edited file is newer than the saved grade.
        names = [
            PROBE,
            PROBE_ANSWER,
            "results.json",
            "feedback.txt",
            *(f"{mark.name}.png" for mark in grade.marks),
        ]
        for path in filter(Path.is_file, map(folder.joinpath, names)):
            if path.stat().st_mtime_ns <= (folder / SAVED).stat().st_mtime_ns:
                path.unlink()
    (folder / SAVED).unlink(missing_ok=True)
    write_files(folder, grade)
    replace_file(folder / "feedback.txt", feedback(grade, inputs).encode(errors="backslashreplace"), ORIGIN)
    if not grade.needs_gpu:  # results.json must have a score
        replace_file(folder / "results.json", gradescope(grade, inputs, folder).encode(), ORIGIN)
    grade.save(folder / SAVED)
