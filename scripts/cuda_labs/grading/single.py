"""One hand-in, graded as it would be in a class, for its own author."""

from __future__ import annotations

from pathlib import Path

from ..assignment import Assignment
from ..files import scratch_directory
from ..handins.archives import BadHandin
from ..handins.machine import choose_gpu
from ..handins.submissions import Submission
from .grade import Grade
from .gradebook import write_files
from .grader import Options, make_grader
from .rubric import load_rubric


def grade_one(
    assignment: Assignment, source: Path, keep: Path, device: str = "auto", data: Path | None = None
) -> Grade:
    """`source` is a folder, an archive or a .cu file, and is only read. The files that the feedback names
    go into the folder `keep`. Our own hand-in is needed only where `data` lacks an expected output.
    """
    with scratch_directory() as scratch:
        rubric = load_rubric(assignment, scratch, data)
        grader = make_grader(rubric, choose_gpu(device), scratch, Options())
        if any(row.expected is None for row in (*rubric.rows, *rubric.probes)):
            grader.run_control()
        tree = scratch / "own" / "handin"
        try:
            notes = Submission(source.name, source).unpack(tree)
            grade = grader.grade(tree)
            grade.notes += notes
        except BadHandin as error:
            grade = grader.failed(error)
    grade.name, grade.inputs = source.name, rubric.inputs
    write_files(keep, grade)
    return grade
