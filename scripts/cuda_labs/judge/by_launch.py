"""Judges by what the kernels do. What is right, the assignment's grading/judge.py knows: see interface.py."""

from __future__ import annotations

import importlib
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from ..assignment import DOCS
from ..errors import Failure
from ..handin.archives import BadHandin
from ..handin.building import CannotTell, NeedsGpu
from ..handin.discover.command_line import unlaunched_kernels
from ..handin.handin import Handin
from ..handin.program import Program
from ..handin.recipe import Recipe
from ..handin.recorded import Observation, distinct
from ..handin.solution import write_own_handin
from .base import MAY_COUNT_ON_LOCKSTEP, Judge, add_findings, fatal_mistake, fatal_reason, require
from .clues import LaunchClue
from .grade import Grade, Mark
from .interface import Verdict
from .rubric import Rubric


def assignments_module(rubric: Rubric, name: str = "") -> ModuleType:
    """Its judge, or a module beside that. Their folder becomes a package, so they can import each other."""
    path = rubric.assignment.directory / rubric.settings["judge"]
    if not path.is_file():  # format 2 names handin/judge.py
        path = rubric.assignment.directory / "grading" / path.name
    package = f"grading in {path.parent}".replace(".", "_")
    sys.modules.setdefault(package, ModuleType(package)).__path__ = [str(path.parent)]
    try:
        return importlib.import_module(f"{package}.{name or path.stem}")
    except ImportError as error:
        raise Failure(
            f"cannot load the judge in {path.parent}: {error}. See {DOCS}/assignments.md."
        ) from None


def discover(rubric: Rubric, program: Program) -> Program:
    """Completes its recipe. The program must be on the checker's machine."""
    found: Program = assignments_module(rubric, "discover").discover(program, rubric.nvcc_flags)
    return found


class ByLaunches(Judge):
    def run_control(self) -> None:
        """Our own code needs no second opinion, and no file from the course."""
        plain = replace(
            self, checker=replace(self.checker, real_nvcc=None), rubric=replace(self.rubric, provided={})
        )
        require(
            plain.grade(
                write_own_handin(self.rubric.assignment, self.scratch / "control"), self.rubric.own_recipe
            )
        )

    def judge(self, handin: Handin, help: Recipe) -> tuple[Grade, Recipe]:
        program = discover(self.rubric, Program(handin, help, self.checker, self.seconds / 3, asks_nvcc=True))
        verdicts: list[Verdict] = list(assignments_module(self.rubric).judge(program))
        grade = self.mark(verdicts)
        self.program = program
        self.clue = _clue(next((one for one in verdicts if not one.passed), verdicts[0]))
        self.mistakes = distinct(mistake for verdict in verdicts for mistake in verdict.mistakes)
        add_findings(grade, self.mistakes, [mistake for verdict in verdicts for mistake in verdict.blamed])
        for verdict in verdicts:
            grade.notes += verdict.notes
            grade.review += verdict.review + _doubts(verdict)
            if self.machine.device != "cpu" and verdict.evidence:
                grade.notes.append(self.real_run(verdict.evidence[0]))
        if not grade.passed and len(verdicts) == 1:
            launched = [launch.kernel for run in verdicts[0].evidence for launch in run.record.launches]
            if launched and (idle := unlaunched_kernels(handin, launched)):
                grade.review.append(f"its kernel {idle[0]} never ran")
        return grade, program.recipe

    def mark(self, verdicts: list[Verdict]) -> Grade:
        marks: dict[str, Mark] = {}
        reasons: dict[str, list[str]] = {}
        for verdict in verdicts:
            if fatal := fatal_mistake(verdict.mistakes):
                verdict.void, verdict.blamed = fatal_reason(fatal), [fatal]
            elif verdict.void:  # which is then the one reason in the notes
                verdict.blamed = []
            for name, (_, text) in verdict.marks.items():
                text = f"{verdict.void}\n{text}".strip()
                marks[name] = Mark(name, self.rubric.columns[name], verdict.earns(name), text)
                if not verdict.earns(name):
                    reasons.setdefault(text.partition("\n")[0], []).append(name)
        notes = [f"{', '.join(names)}: {reason}" for reason, names in reasons.items()]
        grade = Grade("", self.machine.device, [marks[name] for name in self.rubric.columns], notes)
        grade.mistakes = [f"fails {mark.name}" for mark in grade.marks if not mark.passed]
        return grade

    def real_run(self, run: Observation) -> str:
        """With the same values, since its arguments may fit no others."""
        program = run.program.on(self.machine).within(self.seconds)
        name = run.program.build(run.values).executable.name
        try:
            done = program.run(run.values, Path(tempfile.mkdtemp(dir=program.handin.home)))
        except (BadHandin, NeedsGpu, CannotTell) as error:
            return f"for the {self.machine.device}, {name} {error}"
        lines = done.stdout.strip().splitlines()
        last = f", and its last line is {lines[-1][:60]!r}" if lines else ""
        return f"on the {self.machine.device}, {name} {done.problem or 'ran'}{last}"


def _clue(verdict: Verdict) -> LaunchClue | None:
    if verdict.clue or verdict.passed or not verdict.evidence:
        return verdict.clue
    run = verdict.evidence[-1]
    text = verdict.void or next(text for is_right, text in verdict.marks.values() if not is_right)
    return LaunchClue(run, text)


def _doubts(verdict: Verdict) -> list[str]:
    doubts = []
    if any(launch.is_algorithm for run in verdict.evidence for launch in run.record.launches):
        doubts.append("Thrust does some of its work, and the task asks for kernels of its own")
    if verdict.passed and any(mistake.is_error for mistake in verdict.mistakes):
        doubts.append("the result is right, but the checker finds an error")
    if not verdict.passed:
        doubts += [f"it {run.finished.problem}" for run in verdict.evidence if run.finished.stopped]
        if any(mistake.counts_on_lockstep for mistake in verdict.mistakes):
            doubts.append(MAY_COUNT_ON_LOCKSTEP)
    return doubts
