"""What the grader and the checker say of a student's code, on one screen."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import Failure
from ..files import scratch_directory
from ..handin.archives import BadHandin
from ..handin.building import CannotTell, NeedsGpu
from ..handin.cases import OUT
from ..handin.program import Program
from ..handin.recipe import RECIPE, Recipe
from ..handin.recorded import Mistake, Observation, distinct
from ..handin.serial import Serial
from ..judge.base import UNGUIDED, Judge
from ..judge.by_launch import assignments_module
from ..judge.clues import LaunchClue, OutputClue
from ..judge.feedback import printable
from ..judge.grade import Grade
from ..judge.single import graded
from ..judge.table_cases import PROBE_ANSWER
from ..student.folder import Folder
from ..sweep.copies import Copies
from ..sweep.own_experiment import OwnExperiment
from ..sweep.plan import load_plan
from ..watched.log import Line
from . import launches, outputs
from .commands import Commands, keep
from .listing import Sources
from .story import Story

MOST_FINDINGS, MOST_LINES = 3, 16
VERDICTS = {True: "ok", False: "FAILED", None: "no GPU"}
CANNOT_RUN = (Failure, BadHandin, CannotTell, NeedsGpu)


@dataclass
class Review:
    folder: Folder
    grade: Grade
    warnings: str = ""
    findings: list[str] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)  # the smallest run that goes wrong, and how
    is_traced: bool = False
    fails_its_own_test: bool = False

    @property
    def errors(self) -> list[dict[str, Any]]:
        return [finding for finding in self.grade.findings if finding["severity"] == "error"]

    @property
    def names_the_line(self) -> bool:
        """A wrong index or a missing loop often shows as a read of unwritten memory, far from its cause."""
        return any(one["kind"] != "unwritten-read" or self.grade.passed for one in self.errors)

    def screen(self) -> str:
        folder, grade = self.folder, self.grade
        marks = [f"{VERDICTS[mark.passed]:8}{mark.name}" for mark in grade.marks]
        where = "CPU" if grade.device == "cpu" else grade.device
        if grade.score is not None:
            marks.append(f"A grader would give {grade.score} of {grade.out_of} points.")
        marks.append(f"The kernels ran on the {where}. {grade.inputs}")
        headlines = [finding["headline"] for finding in grade.findings]
        notes = [f"note: {text}" for text in grade.notes + grade.remarks if text not in headlines]
        if grade.review and not grade.incomplete:
            notes.append(f"A grader would look at it before giving that score: {'; '.join(grade.review)}.")
        files = []
        if grade.files:
            files.append(f"To look at: {', '.join(str(folder.review / name) for name in grade.files)}")
        if any(name.endswith(".png") for name in grade.files):
            files.append("In the pictures, red is wrong or extra, and blue is missing.")
        parts = [
            "\n".join(marks),
            self.warnings,
            *self.findings,
            "\n".join(notes),
            *self.evidence,
            "\n".join(files),
        ]
        return printable("\n\n".join(filter(None, parts)))

    def next_step(self) -> str:
        if self.names_the_line or (self.errors and not self.is_traced):
            first = self.errors[0]
            return f"mend the error at line {first['line']} of {first['file']}; the rest may follow from it"
        if self.grade.needs_gpu:
            return "review it on a GPU, as `sbatch submit.sh` does"
        if self.is_traced:
            return "find the line that makes that first wrong value, and then run `make review` again"
        if not self.grade.passed:
            return "start from the first note, and then run `make review` again"
        if self.grade.review:
            return "see what a grader would look at, and then run `make review` again"
        return "mend that, and then run `make review` again" if self.fails_its_own_test else ""


def review(
    folder: Folder,
    handin: Path,
    device: str,
    data: Path | None,
    help: Recipe = UNGUIDED,
    own_test: bool = False,
) -> Review:
    """The files that it names go into folder.review, where they stay."""
    with graded(folder.assignment, handin, device, data, help) as (grade, judge):
        result = Review(folder, grade, findings=_findings(judge.mistakes, folder.source))
        if judge.program:
            result.warnings = Sources(judge.program, folder.source or Path()).warnings()
        if isinstance(judge.clue, OutputClue) and judge.program:
            _explain_output(result, judge, judge.clue, judge.program)
        elif isinstance(judge.clue, LaunchClue) and not result.names_the_line:
            _explain_launch(result, judge, judge.clue)
        else:
            failed = (mark.feedback for mark in grade.marks if mark.passed is False and not result.errors)
            result.evidence = [_shortened(grade.advice or next(failed, ""))]
        if own_test and judge.program and grade.passed and not result.errors:
            _try_its_own_test(result, judge, judge.program)
    if grade.passed or help != UNGUIDED:  # our guess matters only if it may be the trouble
        grade.files.pop(RECIPE, None)
    for name, content in grade.files.items():
        keep(folder, name, content)
    return result


def _findings(mistakes: list[Mistake], source: Path | None) -> list[str]:
    """They name files as seen from here, so that an editor can jump to them."""

    def name(directory: Path, line: Line) -> str:
        if source and (path := source / line.path.name).is_file():
            return f"{path}:{line.number}"
        return line.name(directory)

    findings = [one.finding for one in mistakes]
    whole = [one.text(partial(name, one.directory)).rstrip() for one in findings[:MOST_FINDINGS]]
    rest = [one.headline(partial(name, one.directory)) for one in findings[MOST_FINDINGS:]]
    return [*whole, "\n".join(rest)]


def _explain_output(result: Review, judge: Judge, clue: OutputClue, watched: Program) -> None:
    serial, grade = Serial(result.folder.assignment, judge.scratch), result.grade
    if not result.names_the_line:
        clue = outputs.with_fewest_steps(clue, judge.rubric, serial)
    elif not clue.is_probe:
        return
    case, run = clue.case, clue.run
    values = case.values(run.grid or case.grids[0])
    commands = Commands.of(result.folder, clue.program, values, case.inputs, case.stdin)
    text = _shortened(replace(run, command=commands.run()).text())
    result.evidence = [f"{'A small run' if clue.is_probe else 'This case'} shows it: {case.name}.\n{text}"]
    if clue.is_probe and run.difference and run.difference.picture:  # after many steps, all may be red
        grade.files = {name: content for name, content in grade.files.items() if not name.endswith(".png")}
        grade.files["probe.png"] = run.difference.picture()
    if right := (case.expected or {}).get(OUT):
        grade.files[PROBE_ANSWER if clue.is_probe else f"{case.name}-expected.csv"] = right
    if run.difference and not result.names_the_line and judge.rubric.settings.get("watch", True):
        _tell(result, lambda: outputs.follow(clue, watched, judge.rubric, serial), commands)


def _explain_launch(result: Review, judge: Judge, clue: LaunchClue) -> None:
    """The grader's data are gone after this run, so the one command that can repeat it is the own test's."""
    run = clue.run
    sizes = ", ".join(
        f"{name.upper()} = {value}" for name, value in run.values.items() if isinstance(value, int)
    )
    if clue.text:
        result.evidence.append(
            f"On the grader's data{f', with {sizes}' if sizes else ''}:\n{_shortened(clue.text)}"
        )
    with contextlib.suppress(*CANNOT_RUN):
        result.evidence.append(_own_verdict(result, judge, run))
    _tell(result, lambda: launches.follow(clue), Commands.of(result.folder, run.program, run.values))


def _own_verdict(result: Review, judge: Judge, run: Observation) -> str:
    tested = launches.with_its_own_test(run, judge.rubric)
    return launches.own_verdict(tested, Commands.of(result.folder, tested.program, tested.values).run())


def _tell(result: Review, follow: Callable[[], Story], commands: Commands) -> None:
    try:
        story = follow()
    except CANNOT_RUN as error:
        result.evidence.append(f"That value could not be traced: {error}")
        return
    sources = Sources(commands.program, result.folder.source or Path())
    listing = sources.listing(story.kernels, story.lines, story.blames_host, commands.exercise)
    result.evidence += [*story.parts, listing]
    result.is_traced = bool(story.first)
    if story.first and story.can_be_repeated and (command := commands.debug(story.first)):
        result.evidence.append(f"To step through that thread: {command}")


def _try_its_own_test(result: Review, judge: Judge, program: Program) -> None:
    """Code from our starter of matmul or the scan tests itself, and must do so at any size and block side."""
    folder, failed = result.folder, None
    with scratch_directory() as scratch, contextlib.suppress(Failure):  # other code, which the sweep explains
        plan = load_plan(folder.assignment)
        if plan.experiment and folder.source:
            subject = OwnExperiment(
                Copies(folder.assignment, plan, folder.source, "cpu", scratch), plan.experiment
            )
            failed = subject.failed_test() if subject.from_starter else None
    if not failed:
        return
    values, how = failed
    result.fails_its_own_test = True
    words = " ".join(map(str, values.values()))
    result.evidence.append(f"But its own test fails with the arguments {words}: {how}.")
    with contextlib.suppress(*CANNOT_RUN):
        clue: LaunchClue = assignments_module(judge.rubric).clue_at(program, values)
        if errors := [one for one in distinct(clue.run.mistakes) if one.is_error]:
            result.evidence += [errors[0].text, _own_verdict(result, judge, clue.run)]
        elif clue.text:
            _explain_launch(result, judge, clue)


def _shortened(text: str) -> str:
    lines = text.splitlines()
    return "\n".join(lines if len(lines) <= MOST_LINES else [*lines[: MOST_LINES - 3], "...", *lines[-2:]])
