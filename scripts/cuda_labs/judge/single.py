"""One hand-in, graded as it would be in a class, for its own author."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ..assignment import Assignment
from ..files import scratch_directory
from ..handin.archives import BadHandin
from ..handin.machine import choose_gpu
from ..handin.serial import Serial
from ..handin.submissions import Submission
from .feedback import write_files
from .grade import Grade
from .grader import Options, make_judge
from .rubric import load_rubric


def grade_one(
    assignment: Assignment, source: Path, keep: Path, device: str = "auto", data: Path | None = None
) -> Grade:
    """`source` is a folder, an archive or a .cu file, and is only read. The files that the feedback names
    go into the folder `keep`. It needs no worked solution.
    """
    with scratch_directory() as scratch:
        rubric = load_rubric(assignment, scratch, data)
        serial = Serial(assignment, scratch)
        rows, probes = (
            tuple(replace(row, expected=row.expected or serial.answer(row.words)) for row in each)
            for each in (rubric.rows, rubric.probes)
        )
        judge = make_judge(replace(rubric, rows=rows, probes=probes), choose_gpu(device), scratch, Options())
        tree = scratch / "own" / "handin"
        try:
            notes = Submission(source.name, source).unpack(tree)
            grade = judge.grade(tree)
            grade.notes += notes
        except BadHandin as error:
            grade = judge.failed(error)
    grade.name, grade.inputs = source.name, rubric.inputs
    write_files(keep, grade)
    return grade
