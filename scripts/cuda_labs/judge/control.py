"""The worked solution goes first. It shows that this machine can grade, and gives the expected outputs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

from ..errors import Failure
from ..handin.archives import BadHandin
from ..handin.building import CannotTell, NeedsGpu
from ..handin.cases import STDOUT, Case, CaseRun, run_case
from ..handin.discover.build import find_build
from ..handin.discover.command_line import find_form
from ..handin.handin import open_handin
from ..handin.machine import Machine, locked
from ..handin.program import Program
from ..handin.recipe import Recipe
from ..handin.solution import write_own_handin
from ..watched.recording import Record
from .base import UNTRUSTED
from .rubric import Rubric, load_rubric
from .shares import SolutionsWork
from .watch import Watch

LEAST_SECONDS = 60  # a short --timeout is meant for the students


@dataclass(frozen=True)
class Control:
    rubric: Rubric  # each of its cases has its expected outputs
    program: Program
    work: SolutionsWork | None = None  # of a teacher's solution

    def run_again(self) -> None:
        """The workers take turns, since they share its directory."""
        case = self.rubric.cases[0]
        with locked(self.program.handin.home.with_suffix(".lock")):
            _require(self.rubric, case, run_case(self.program, case, case.grids[0]))


def run_control(rubric: Rubric, machine: Machine, checker: Machine, scratch: Path, seconds: float) -> Control:
    """Raises a Failure unless the solution builds, and gives the same outputs each time."""
    handin = open_handin(write_own_handin(rubric.assignment, scratch / "control"), rubric.program, {})
    program = Program(handin, rubric.own_recipe, machine, max(seconds, LEAST_SECONDS))
    try:
        program = _with_its_form(rubric, find_build(program, rubric.nvcc_flags))
        if "cases" not in rubric.settings and any(case.expected is None for case in rubric.cases):
            # Its word is taken on the course's inputs only if it is right on ours.
            for case in load_rubric(rubric.assignment, scratch).cases:
                _require(rubric, case, run_case(program, case, case.grids[0]))
        cases = tuple(_answered(rubric, program, case) for case in rubric.cases)
        probes = tuple(
            probe if probe.expected else _answered(rubric, program, probe) for probe in rubric.probes
        )
        control = Control(replace(rubric, cases=cases, probes=probes), program)
        if "solution" in rubric.settings and rubric.settings.get("watch", True):
            return _watched(control, checker)
        return control
    except BadHandin as error:
        _fail(rubric, f"It {error}\n{error.detail}".strip())
    except NeedsGpu as error:
        _fail(rubric, f"It needs a real GPU: {error}")
    except CannotTell as error:
        _fail(rubric, str(error))


def _with_its_form(rubric: Rubric, program: Program) -> Program:
    if program.recipe.arguments is not None or len(rubric.forms) == 1:
        return program.using(Recipe(arguments=rubric.forms[0].arguments, output=rubric.forms[0].writes))
    found, runs = find_form(program, rubric.forms, rubric.cases[0])
    if not found:
        _fail(rubric, runs[0].text())
    return found


def _answered(rubric: Rubric, program: Program, case: Case) -> Case:
    """With the expected outputs, which the solution must then give at each grid."""
    if case.expected is None:
        first = run_case(program, case, case.grids[0])
        if first.finished.problem:
            _fail(rubric, f"{case.name}: {first.text()}")
        for pattern in case.rules.keys() - {STDOUT}:
            if not any(
                name == pattern or Path(name).match(pattern.replace("**/", "")) for name in first.outputs
            ):
                _fail(rubric, f"{case.name}: $ {first.command}\nIt writes no {pattern}.")
        case = replace(case, expected=first.outputs)
        second = run_case(program, case, case.grids[0])
        if not second.passed:
            advice = 'Leave out what changes with "ignore", or allow for it with a tolerance.'
            _fail(rubric, f"{case.name}: two runs differ.\n{second.text()}\n{advice}")
        remaining = case.grids[1:]
    else:
        remaining = case.grids
    for grid in remaining if rubric.settings.get("grids_on", case.name) == case.name else remaining[:1]:
        _require(rubric, case, run_case(program, case, grid))
    return case


def _watched(control: Control, checker: Machine) -> Control:
    """A hand-in is not blamed for what the solution does too."""
    rubric, program = control.rubric, control.program.on(checker)
    try:
        skipped = {case.name: Watch(rubric, program).without_launches(case) for case in rubric.cases}
        changing = [case for case in rubric.cases if not skipped[case.name][0].passed]
        if not changing:
            _fail(
                rubric, 'Its outputs are the same with every launch skipped, so "outputs" lacks the result.'
            )
        smallest = min(changing, key=lambda case: (case.hidden, _size(skipped[case.name][1])))
        unchanged = [case.name for case in rubric.cases if case not in changing]
        settings = {"watched_case": smallest.name, **rubric.settings, "unchanged_rows": unchanged}
        watch = Watch(replace(rubric, settings=settings), program)
        run, record = watch.run(watch.sample)
    except NeedsGpu:  # and so will the hand-ins, each of which then goes to review
        return control
    if run.finished.stopped:
        advice = "Add a smaller case, which may have 0 points."
        _fail(rubric, f"{watch.sample.name}: under the checker it {run.finished.problem}. {advice}")
    if errors := [mistake.text for mistake in watch.mistakes if mistake.is_error]:
        _fail(
            rubric, "\n".join([*errors[:3], "Mend that first: a hand-in with this error would go to review."])
        )
    without_kernels = skipped[watch.sample.name][0]
    return Control(
        watch.rubric, control.program, SolutionsWork(record, frozenset(without_kernels.differences))
    )


def _size(record: Record) -> tuple[int, int]:
    return sum(buffer.size for buffer in record.buffers), sum(launch.threads for launch in record.launches)


def _require(rubric: Rubric, case: Case, run: CaseRun) -> None:
    if not run.passed:
        _fail(rubric, f"{case.name}: {run.text()}")


def _fail(rubric: Rubric, why: str) -> NoReturn:
    if "solution" in rubric.settings:
        raise Failure(f"the solution fails, so nobody is graded:\n{why}")
    raise Failure(f"{UNTRUSTED}:\n{why}")
