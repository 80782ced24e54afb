"""One student's result, and the folder in which it is kept."""

from __future__ import annotations

import itertools
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..handin.archives import some
from ..handin.submissions import Submission
from ..judge.feedback import EXCUSED, HIDDEN, ORIGIN, Ruling, feedback, for_student, gradescope, write_files
from ..judge.grade import Grade
from ..judge.table_cases import PROBE, PROBE_ANSWER
from ..written import RECORD, last_written_as, origin_of, replace_file

SAVED, FEEDBACK, FOR_GRADESCOPE = "grade.json", "feedback.txt", "results.json"
EARLIER = "earlier"
SUMMARY = "summary.html"  # beside the students' folders


@dataclass(frozen=True)
class Result:
    submission: Submission
    grade: Grade
    notes: tuple[str, ...]  # the grade's, and those that name other students
    ruling: Ruling


def results_of(grades: Mapping[Submission, Grade]) -> list[Result]:
    """As the judge gave them. Twins are noted for the grader alone: feedback names no other student."""
    results = []
    for submission, grade in grades.items():
        twins = [
            other.name for other in grades.values() if other is not grade and other.kernels == grade.kernels
        ]
        notes = [f"the same kernels as {some(twins)}"] if twins and grade.kernels else []
        results.append(Result(submission, grade, (*grade.notes, *notes), Ruling.of(grade)))
    return results


def write_folder(folder: Path, grade: Grade) -> None:
    """The saved grade goes last, so a folder that has one is complete."""
    folder.mkdir(exist_ok=True)
    if (before := Grade.load(folder / SAVED)) and not before.unjudged:
        if (before.handin, before.score) != (grade.handin, grade.score):
            _keep_as_earlier(folder)
        if not (folder / RECORD).exists():
            _remove_unrecorded(folder, before)
    (folder / SAVED).unlink(missing_ok=True)
    write_files(folder, grade)
    write_feedback(folder, grade, Ruling.of(grade), anew=True)
    grade.save(folder / SAVED)


def write_feedback(folder: Path, grade: Grade, ruling: Ruling, anew: bool = False) -> None:
    """Unless `anew`, a file that the grader has edited stays for as long as we have nothing new to say."""
    shown = for_student(grade)
    texts = {folder / FEEDBACK: feedback(shown, ruling, folder)}
    if any(mark.hidden for mark in grade.marks):
        (folder / HIDDEN).mkdir(exist_ok=True)
        texts[folder / HIDDEN / FEEDBACK] = feedback(grade, ruling, folder / HIDDEN)
    results = folder / FOR_GRADESCOPE
    if has_points(grade, ruling):
        texts[results] = gradescope(shown, ruling, folder)
    elif results.is_file() and origin_of(results) == ORIGIN:
        results.unlink()
    for path, text in texts.items():
        content = text.encode(errors="backslashreplace")
        if anew or not (path.exists() and last_written_as(path, content)):
            replace_file(path, content, ORIGIN)


def has_points(grade: Grade, ruling: Ruling) -> bool:
    """Gradescope's results.json must have a number for its score."""
    return ruling.score != EXCUSED and (bool(ruling.score) or not grade.incomplete)


def _keep_as_earlier(folder: Path) -> None:
    names = (folder / EARLIER / str(number) for number in itertools.count(1))
    copy = next(name for name in names if not name.exists())
    shutil.copytree(folder, copy, ignore=shutil.ignore_patterns(EARLIER, RECORD))


def _remove_unrecorded(folder: Path, grade: Grade) -> None:
    """The first release kept no record of its files, but an edited one is newer than the saved grade."""
    pictures = [f"{mark.name}.png" for mark in grade.marks]
    for name in (PROBE, PROBE_ANSWER, FOR_GRADESCOPE, FEEDBACK, *pictures):
        path = folder / name
        if path.is_file() and path.stat().st_mtime_ns <= (folder / SAVED).stat().st_mtime_ns:
            path.unlink()
