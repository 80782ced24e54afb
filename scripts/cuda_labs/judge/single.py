"""One hand-in, graded as it would be in a class, for its own author."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ..assignment import Assignment
from ..files import scratch_directory
from ..handin.archives import BadHandin
from ..handin.cases import OUT, Case
from ..handin.machine import Machine, choose_gpu
from ..handin.recipe import Recipe
from ..handin.serial import Serial
from ..handin.sources import is_code
from ..handin.submissions import Submission
from .base import Judge
from .grade import Grade
from .grader import Options, make_judge
from .rubric import load_rubric


@contextmanager
def graded(
    assignment: Assignment, source: Path, device: str, data: Path | None, help: Recipe
) -> Iterator[tuple[Grade, Judge]]:
    """`source` is a folder, an archive or a .cu file, and is only read. A starter needs no solution.

    The judge's builds last as long as the context.
    """
    with scratch_directory() as scratch:
        rubric = load_rubric(assignment, scratch, data, data_option="DATA=DIR")
        has_solution = "solution" in rubric.settings
        if not has_solution:
            serial = Serial(assignment, scratch)
            cases, probes = (
                tuple(_answered(case, serial) for case in each) for each in (rubric.cases, rubric.probes)
            )
            rubric = replace(rubric, cases=cases, probes=probes)
        judge = make_judge(rubric, choose_gpu(device), scratch, Options())
        if has_solution:
            judge.run_control()
        tree = scratch / "own" / "handin"
        try:
            notes = Submission(source.name, source).unpack(tree)
            if judge.checker is not judge.machine or "judge" in rubric.settings:
                judge.checker = _with_warnings(judge.checker, tree)
            grade = judge.grade(tree, help)
            grade.notes += notes
        except BadHandin as error:
            grade = judge.failed(error)
        grade.name, grade.inputs = source.name, rubric.inputs
        yield grade, judge


def _with_warnings(checker: Machine, tree: Path) -> Machine:
    """They must not fail a build that the grader's would pass."""
    if any(b"Werror" in path.read_bytes() for path in filter(is_code, tree.rglob("*"))):
        return checker
    return checker.watching("--check -Xcompiler -Wall,-Wno-sign-compare")


def _answered(case: Case, serial: Serial) -> Case:
    if case.expected is not None:
        return case
    return replace(
        case, expected={OUT: serial.answer([case.inputs.get(word, word) for word in case.words]).read_bytes()}
    )
