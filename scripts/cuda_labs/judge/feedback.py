"""What a student gets to see: feedback.txt, the pictures, and Gradescope's results.json."""

from __future__ import annotations

import json
import textwrap
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..written import origin_of, replace_file
from .grade import Grade, Mark
from .table_cases import PROBE, PROBE_ANSWER

MOST_FINDINGS = 10
ORIGIN = "the grader"
HIDDEN = "hidden"  # the folder, beside the feedback, for all that concerns hidden cases
EXCUSED = "EX"  # as a score, in the gradebook and in Canvas
PROVISIONAL = "This score is provisional until a grader has looked at the hand-in."


@dataclass(frozen=True)
class Ruling:
    """What counts in the end: the judge's marks, or those that were typed over them."""

    marks: tuple[str, ...]  # in the order of Grade.marks; empty where there is none
    score: str
    review: tuple[str, ...]  # the reasons that still stand
    writeup: str = ""
    faults: tuple[str, ...] = ()  # typed cells that cannot count

    @staticmethod
    def of(grade: Grade) -> Ruling:
        score = "" if grade.score is None else str(grade.score)
        return Ruling(tuple(map(cell, grade.marks)), score, tuple(grade.review))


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
    return f"{mark.points:g}" if mark.passed else "0"


def verdict(grade: Grade, ruling: Ruling) -> str:
    if ruling.score == EXCUSED:
        return "excused"
    if ruling.score:
        return f"{ruling.score} of {grade.out_of}" + (" (provisional)" if ruling.review else "")
    if grade.incomplete:
        return "needs a real GPU" if grade.needs_gpu else "not graded"
    return "passed" if grade.passed else "failed"


def for_student(grade: Grade) -> Grade:
    """A hidden mark gets a number for its name, and loses its feedback. The judges name it in no note."""
    hidden = [mark.name for mark in grade.marks if mark.hidden]
    marks = [
        replace(mark, name=f"hidden case {hidden.index(mark.name) + 1}", feedback="") if mark.hidden else mark
        for mark in grade.marks
    ]
    return replace(grade, marks=marks)


def _overview(grade: Grade, ruling: Ruling) -> str:
    parts = []
    if ruling.score != Ruling.of(grade).score:
        parts.append(f"A grader set this score. The automatic result was: {_own_verdict(grade)}.")
    if ruling.writeup:
        parts.append(f"The write-up adds {ruling.writeup}.")
    if ruling.review:
        parts.append(PROVISIONAL)
    where = "the CPU, through nvcc-cpu" if grade.device == "cpu" else f"the {grade.device}"
    if not grade.unjudged:
        parts.append(f"Run on {where}. {grade.inputs}")
    doubts = [reason for reason in grade.review if reason in ruling.review]
    parts.append("\n".join(f"- {line}" for line in dict.fromkeys([*doubts, *grade.notes, *grade.remarks])))
    parts += [finding["text"] for finding in grade.findings[:MOST_FINDINGS]]
    return printable("\n\n".join(filter(None, [*parts, grade.advice])))


def _own_verdict(grade: Grade) -> str:
    return verdict(grade, replace(Ruling.of(grade), review=()))


def _details(mark: Mark, counts: str) -> str:
    overruled = "" if counts == cell(mark) else "A grader set this mark."
    return printable("\n".join(filter(None, [overruled, mark.feedback])))


def feedback(grade: Grade, ruling: Ruling, folder: Path) -> str:
    """`folder` is where it will lie, with the pictures."""
    parts = [f"{one_line(grade.name)}: {verdict(grade, ruling)}", _overview(grade, ruling)]
    for mark, counts in zip(grade.marks, ruling.marks):
        details = _details(mark, counts)
        if (folder / f"{mark.name}.png").is_file():
            details += f"\n{mark.name}.png shows where."
        if details or (mark.hidden and counts):
            result = f"{counts or 'none'} of {mark.points}" if mark.points else counts
            parts.append(f"{mark.name}: {result}\n{textwrap.indent(details, '  ')}".rstrip())
    parts.append(f"Graded at {grade.date} by CUDA Labs {grade.version}, with {grade.options}.")
    return "\n\n".join(parts) + "\n"


def gradescope(grade: Grade, ruling: Ruling, folder: Path) -> str:
    """The formats are plain text, so no output can become HTML.

    A student sees nothing but this file, so the probe in `folder`, which the advice names, goes into it.
    """
    probes = [folder / name for name in (PROBE, PROBE_ANSWER) if (folder / name).is_file()]
    output = [_overview(grade, ruling), *(f"{path.name}:\n{path.read_text().rstrip()}" for path in probes)]
    tests: list[dict[str, Any]] = [
        {
            "name": mark.name,
            "score": _points(counts) if mark.points else 0,
            "max_score": mark.points,
            "status": "passed" if counts == cell(replace(mark, passed=True)) else "failed",
            "output": _details(mark, counts),
        }
        for mark, counts in zip(grade.marks, ruling.marks)
    ]
    formats = dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")
    results = {"score": _points(ruling.score), "output": "\n\n".join(output), **formats, "tests": tests}
    return json.dumps(results, indent=1) + "\n"


def _points(text: str) -> float:
    return float(text) if "." in text else int(text or 0)


def write_files(folder: Path, grade: Grade) -> None:
    """Writes Grade.files in place of all that an earlier run wrote. A file that was edited is kept."""
    for path in [*folder.glob("*"), *folder.glob(f"{HIDDEN}/*")]:
        if path.is_file() and origin_of(path) == ORIGIN:
            path.unlink()
    hidden = tuple(f"{mark.name}." for mark in grade.marks if mark.hidden)
    for name, content in grade.files.items():
        path = folder / HIDDEN / name if name.startswith(hidden) else folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, content, ORIGIN)
