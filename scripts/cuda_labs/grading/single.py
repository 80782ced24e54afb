"""One hand-in, graded as it would be in a class, for its own author."""

from __future__ import annotations

from pathlib import Path

from ..assignment import Assignment
from ..files import scratch_directory
from ..handins.archives import BadHandin
from ..handins.machine import choose_gpu, prepare_machine
from ..handins.submissions import Submission
from .grade import Grade
from .gradebook import write_files
from .grader import Grader, failed_grade
from .rubric import load_rubric


def grade_one(
    assignment: Assignment, source: Path, keep: Path, device: str = "auto", data: Path | None = None
) -> Grade:
    """`source` is a folder, an archive or a .cu file, and is only read. The files that the feedback names
    go into the folder `keep`. Our own hand-in is needed only where `data` lacks an expected output.
    """
    with scratch_directory() as scratch:
        rubric = load_rubric(assignment, scratch, data)
        machine = prepare_machine(choose_gpu(device), scratch, rubric.settings.get("opencv", False))
        grader = Grader(rubric, machine, scratch)
        if any(row.expected is None for row in (*rubric.rows, *rubric.probes)):
            grader.run_control()
        tree = scratch / "own" / "handin"
        try:
            notes = Submission(source.name, source).unpack(tree)
            grade = grader.grade(tree)
            grade.notes += notes
        except BadHandin as error:
            grade = failed_grade(rubric, machine.device, error)
    grade.name, grade.inputs = source.name, rubric.inputs
    write_files(keep, grade)
    return grade
