"""Judges by what a program writes, case by case. origin.py then asks whether its kernels computed that."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..compare.words import WordRules, has_the_same_numbers
from ..handin.cases import OUT, STDOUT, Case, CaseRun, Grid, kept_secret, run_case
from ..handin.discover.build import find_build
from ..handin.discover.command_line import find_form
from ..handin.handin import Handin
from ..handin.program import Program
from ..handin.recipe import Recipe
from .base import MAY_NEED_HELP, MOST_FINDINGS_IN_NOTES, NO_WAY_TO_RUN, Judge
from .clues import OutputClue
from .control import Control, run_control
from .grade import Grade, Mark
from .origin import Origin
from .table_cases import PROBE, PROBE_ANSWER
from .watch import Watch

STRIDE_HINT = "right with a large grid and wrong with a small one: each thread must stride over the data"
ODD_HINT = "right on the rubric's inputs and wrong after one step on a small one: try odd steps and odd sizes"

Runs = dict[str, list[CaseRun]]  # by the case's name


@dataclass
class ByOutputs(Judge):
    control: Control | None = None

    def run_control(self) -> None:
        self.control = run_control(self.rubric, self.machine, self.checker, self.scratch, self.seconds)
        self.rubric = self.control.rubric

    def judge(self, handin: Handin, help: Recipe) -> tuple[Grade, Recipe]:
        built = find_build(
            Program(handin, help, self.machine, self.seconds, asks_nvcc=True), self.rubric.nvcc_flags
        )
        program, runs = self.run_cases(built)
        grade = self.mark(runs, has_form=program is not None)
        self.program = built
        self.clue = self.first_failure(program, runs) if program else None
        if self.control and not grade.score:  # a device that has failed since the control must cost nobody
            self.control.run_again()

        stopped = any(run.finished.stopped for each in runs.values() for run in each)
        explained = False
        if self.rubric.settings.get("watch", True) and (grade.score or not stopped):
            watched = (program or built.using(Recipe(arguments=self.rubric.forms[0].arguments))).on(
                self.checker
            )
            self.program = watched
            solution = self.control.work if self.control else None
            origin = Origin(Watch(self.rubric, watched), solution)
            explained = origin.examine(grade, self.strict)
            self.mistakes = origin.mistakes
        if not program:
            grade.review.append(NO_WAY_TO_RUN)
            grade.notes.append(MAY_NEED_HELP)
            return grade, built.recipe
        if not stopped:
            self.run_probes(program, grade, explained)
        if (
            "grids" in self.rubric.settings
            and not program.recipe.takes("grid")
            and not program.recipe.takes("all")
        ):
            grade.notes.append("striding not checked")
        return grade, program.recipe

    def run_cases(self, built: Program) -> tuple[Program | None, Runs]:
        """Where runs are slow, the case `grids_on` speaks for the others at the grids where it is right."""
        leading = self.rubric.settings.get("grids_on")
        program: Program | None = None
        runs: Runs = {}
        for case in sorted(self.rubric.cases, key=lambda case: case.name != leading):
            done: list[CaseRun] = []
            with kept_secret(case, built):
                if not program:
                    program, done = find_form(built, self.rubric.forms, case)
                if program:
                    spared = [run.grid for run in runs.get(leading or "", []) if run.passed]
                    done = _run_grids(program, case, done, spared, until_failure=leading in runs)
            runs[case.name] = done
        return program, runs

    def mark(self, runs: Runs, has_form: bool) -> Grade:
        grade = Grade("", self.machine.device, [])
        reasons: dict[str, list[str]] = {}
        for case in self.rubric.cases:
            failed = next((run for run in runs[case.name] if not run.passed), None)
            feedback = _feedback(runs[case.name], has_form)
            grade.marks.append(Mark(case.name, case.points, not failed, feedback, hidden=case.hidden))
            if not failed:
                continue
            grade.review += _doubts(case, failed)
            if not case.hidden:
                reasons.setdefault(_reason(case, runs[case.name], failed), []).append(case.name)
            if failed.difference and failed.difference.picture:
                grade.files[f"{case.name}.png"] = failed.difference.picture()
        grade.notes = [f"{', '.join(names)}: {reason}" for reason, names in reasons.items()]
        if any(mark.hidden and not mark.passed for mark in grade.marks):
            grade.notes.append("it fails a hidden case")
        grade.mistakes = list(reasons)
        if grade.score == grade.out_of and not grade.passed:
            grade.review.append("it fails a case that has no points")
        grade.remarks = self.remarks_on_the_time([run for each in runs.values() for run in each])
        return grade

    def first_failure(self, program: Program, runs: Runs) -> OutputClue | None:
        shown = (case for case in self.rubric.cases if not case.hidden)
        failed = (
            OutputClue(program, case, run) for case in shown for run in runs[case.name] if not run.passed
        )
        return next(failed, None)

    def remarks_on_the_time(self, runs: list[CaseRun]) -> list[str]:
        start, also = self.rubric.settings.get("prints"), self.rubric.settings.get("also_prints", [])
        printed = next((run.finished.stdout for run in runs if not run.problem), None)
        if (
            not start
            or printed is None
            or any(line.startswith((start, *also)) for line in printed.splitlines())
        ):
            return []
        label = re.split(r"[\d\n]", printed.strip())[0][:30].strip()
        return [f"prints {repr(label) if printed.strip() else 'nothing'}, not {start!r}"]

    def run_probes(self, program: Program, grade: Grade, explained: bool) -> None:
        """After 100 steps a mistake is everywhere. The first probe that fails shows where it starts."""
        for probe in self.rubric.probes:
            run = run_case(program, probe, probe.grids[0])
            if run.passed:
                continue
            is_first = probe is self.rubric.probes[0]
            if is_first and run.problem and not grade.score:
                return  # it fails on any input, which the notes already say
            hint = f"{probe.hint}{_cause(run)}"
            if run.problem:
                hint = f"on a small input ({probe.name}) it {run.problem}"
            elif is_first and grade.passed:
                hint = ODD_HINT
            if grade.passed:
                grade.review.append("a probe fails")
            if not explained:
                place = min(len(grade.findings), MOST_FINDINGS_IN_NOTES)
                grade.notes.insert(place, f"{hint} (it costs no points)" if grade.passed else hint)
                grade.mistakes.append(hint if grade.passed else probe.hint)
            self.clue = OutputClue(program, probe, run, is_probe=True)
            grade.advice = f"A small run shows it: {probe.name}.\n{run.text()}"
            grade.advice += f"\nIts input is {PROBE}, and the right output is {PROBE_ANSWER}."
            grade.files |= {
                PROBE: probe.inputs[PROBE].read_bytes(),
                PROBE_ANSWER: (probe.expected or {})[OUT],
            }
            return


def _run_grids(
    program: Program, case: Case, done: list[CaseRun], spared: Sequence[Grid], until_failure: bool
) -> list[CaseRun]:
    """Adds to the runs that are done. The grids that are likely to fail come first."""
    values = [case.values(grid) for grid in case.grids]
    takes_a_grid = program.recipe.words(values[0]) != program.recipe.words(
        values[-1]
    ) or program.recipe.takes("grid")
    grids = [*(grid for grid in case.grids if grid not in spared), case.grids[0]]
    runs = list(done)
    for grid in dict.fromkeys(grids if takes_a_grid else case.grids[:1]):
        if runs and (runs[-1].finished.stopped or (until_failure and not runs[-1].passed)):
            break
        if all(run.grid != grid for run in runs):
            runs.append(run_case(program, case, grid))
    return runs if takes_a_grid else [replace(run, grid=()) for run in runs]


def _doubts(case: Case, failed: CaseRun) -> list[str]:
    """Why a person might yet give the points."""
    if failed.finished.stopped:
        return [f"it {failed.finished.problem}"]
    if failed.outputs and not failed.differences:
        return [f"its output is right, but it {failed.finished.problem}"]

    def has_its_numbers(name: str) -> bool:
        """A program may print more than the solution, such as a time."""
        rules, expected = case.rules.get(name), (case.expected or {}).get(name, b"")
        if isinstance(rules, WordRules):
            expected = rules.kept(expected)
        return has_the_same_numbers(expected, failed.outputs.get(name, b""), among_others=name == STDOUT)

    if failed.difference and all(map(has_its_numbers, failed.differences)):
        return ["it writes the right numbers, in another order or form"]
    return []


def _cause(run: CaseRun) -> str:
    return f" ({run.difference.causes[0].name})" if run.difference and run.difference.causes else ""


def _reason(case: Case, runs: list[CaseRun], failed: CaseRun) -> str:
    """A few words for the notes."""
    if runs[0].passed and runs[-1].grid == (1, 1) and runs[-1].difference:
        return STRIDE_HINT
    if failed.problem:
        return failed.problem
    name = next(iter(failed.differences))
    if name == OUT:
        return f"wrong output{_cause(failed)}"
    if name not in failed.outputs:
        return f"{name} is missing"
    if name not in (case.expected or {}):
        return f"{name} is extra"
    return "it prints something else" if name == STDOUT else f"{name} is wrong"


def _feedback(runs: list[CaseRun], has_form: bool) -> str:
    if not has_form:
        return "\n".join(["No form of the command line gave an output file.", *(run.text() for run in runs)])
    lines = [run.text() for run in runs if not run.passed][:1]
    if right := ["x".join(map(str, run.grid)) for run in runs if run.passed and run.grid]:
        lines.append(f"Right with the grid {', '.join(right)}.")
    return "\n".join(lines) or "Right."
