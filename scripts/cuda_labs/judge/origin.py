"""Whether the kernels computed a right output, and what the checker finds on the way there."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

from ..compare.files import compare
from ..compare.verdict import Rules
from ..handin.archives import BadHandin
from ..handin.building import CannotTell, NeedsGpu
from ..handin.cases import OUT, Case, CaseRun, Grid, kept_secret, run_case
from ..handin.discover.command_line import unlaunched_kernels
from ..handin.program import Program
from ..handin.recorded import Mistake, Recording, distinct
from ..watched.recording import Plan, Record
from . import steps
from .base import NO_WAY_TO_RUN, add_findings, fatal_reason
from .grade import Grade
from .rubric import Rubric

NOT_COMPUTED = "no kernel computed the result"
STRICT_POINTS = 20
FEW_BLOCKS, ONE_BLOCK = (3, 5), (1, 1)
# The course's video driver copies back and encodes 1,500 frames, however few the clip has.
CHECKED = Plan(fetches=50)
SKIPPED = Plan(skip=True)


@dataclass(frozen=True)
class Work:
    """What a teacher's solution did on one case."""

    case: str
    record: Record


@dataclass
class Origin:
    rubric: Rubric
    program: Program  # on the checker's machine
    solution: Work | None = None
    mistakes: list[Mistake] = field(default_factory=list)

    def examine(self, grade: Grade, strict: bool) -> bool:
        """Changes the grade. Returns whether it now names a cause that leaves nothing to guess."""
        try:
            run, record = self.watch(self.sample)
            for probe in () if run.finished.stopped else self.rubric.probes:
                self.watch(probe, probe.grids[0])
            grade.void(fatal_reason(self.mistakes))
            passed = [case for case, mark in zip(self.rubric.cases, grade.marks) if mark.passed]
            habits = self.judge_the_work(grade, passed, run, record) if passed else []
        except (BadHandin, NeedsGpu, CannotTell) as error:
            grade.notes.append(f"its kernels could not be watched: {error}")
            grade.review.append("its kernels could not be watched")
            return False

        mistakes = distinct(one for one in self.mistakes if one.line or one.is_error)
        errors = [one for one in mistakes if one.is_error]
        grade.notes += habits
        causes = [] if passed or fatal_reason(mistakes) else self.explain_failure(grade, run, record)
        grade.notes[:0] = causes
        add_findings(grade, mistakes)
        if grade.score and run.finished.stopped:
            grade.review.append(f"under the checker it {run.finished.problem}")
        if grade.score and errors:
            grade.review.append("the output is right, but the checker finds an error")
        if not grade.passed and any(one.counts_on_lockstep for one in mistakes):
            grade.review.append("it may count on a warp running in step, as a GPU's often does")
        if strict and grade.score and (habits or any(one.kind != "unwritten-read" for one in errors)):
            grade.deduction = STRICT_POINTS
            grade.notes.append(f"--strict takes {STRICT_POINTS} points for that")
        return bool(causes) or any(one.kind in ("refused-launch", "refused-copy") for one in mistakes)

    def judge_the_work(self, grade: Grade, passed: list[Case], run: CaseRun, record: Record) -> list[str]:
        """Takes the points of what no kernel computed. Returns the habits that miss the point, at no cost."""
        idle = self.idle_cases(passed, record)
        grade.void(f"{NOT_COMPUTED}: it is the same with every launch skipped", [case.name for case in idle])
        if idle and (
            len(idle) < len(passed) or (not record.launches and unlaunched_kernels(self.program.handin, []))
        ):
            grade.review.append("its kernels may compute some inputs, and the host others")
        if idle or self.sample not in passed:
            return []
        if _only_hands_back(record) and self.copying_is_not_the_task:
            grade.void(f"{NOT_COMPUTED}: what is copied back is what the host had copied in")
        elif _only_copies(record) and not run.finished.problem and OUT in self.sample.rules:
            grade.void(f"{NOT_COMPUTED}: the kernels only copy, since none reads more than it writes")
        elif self.solution and _leaves_much_to_the_host(record, self.solution.record):
            grade.review.append(
                "its kernels do far less than the solution's: see whether the host does their work"
            )
        elif "steps" in self.rubric.settings:
            self.judge_the_steps(grade, record)
        habits = self.habits(record) if grade.score else []
        grade.review += habits
        return habits

    def judge_the_steps(self, grade: Grade, record: Record) -> None:
        """A chain of launches as long as the steps settles it. Else a run with fewer steps is compared."""
        place = self.rubric.settings["steps"] - 1
        words, count = list(self.sample.words), int(self.sample.words[place])
        if steps.longest_chain(record) >= count:
            return
        words[place] = str(count // 2)
        fewer = self.watch(replace(self.sample, words=tuple(words), expected=None), plan=Plan(check=0))[1]
        growth = steps.Growth(record, fewer, count - count // 2)
        if growth.host_works and not growth.kernels_work:
            grade.void("the host does the steps: with twice as many, the kernels do no more")
        host_does_one_step = any(map(self.is_right_without_launches, self.rubric.probes[:1]))
        if growth.host_works or not growth.kernels_work or host_does_one_step:
            grade.review.append("the host seems to do some of the steps")

    def explain_failure(self, grade: Grade, run: CaseRun, record: Record) -> list[str]:
        """Of a program that is wrong on every case."""
        if not record.launches:
            if not self.mistakes:
                grade.review.append(NO_WAY_TO_RUN)
            return []
        if _touches_nothing(record):
            return [] if self.mistakes else ["no kernel reads or writes device memory"]
        if run.outputs and _is_never_fetched(record):
            return ["nothing that a kernel wrote is copied back to the host"]
        place = self.rubric.settings.get("steps")
        if place and len(record.launches) < int(self.sample.words[place - 1]):
            grade.review.append(
                "it makes fewer launches than steps, and may take its arguments in another order"
            )
        return []

    def idle_cases(self, passed: list[Case], record: Record) -> list[Case]:
        """Those that are right with no launch. One that needs none counts if the kernels earn another."""
        if self.sample in passed and not record.launches and not unlaunched_kernels(self.program.handin, []):
            return passed
        changing = [case for case in passed if self.changes_its_input(case)]
        one_may_speak_for_all = "grids_on" in self.rubric.settings and record.launches and changing
        if one_may_speak_for_all and not self.is_right_without_launches(changing[-1]):
            return []
        runs = [(case, self.without_launches(case)) for case in changing]
        idle = [case for case, run in runs if run.passed]
        if idle:  # then a run that takes too long is the host's work too
            idle = [case for case, run in runs if run.passed or run.finished.stopped]
        if len(idle) < len(changing):
            return idle
        return [case for case in passed if case in idle or self.is_right_without_launches(case)]

    def habits(self, record: Record) -> list[str]:
        if not record.launches:
            return []
        busiest = max(record.launches, key=lambda launch: sum(launch.loaded.values()))
        habits = []
        # In a teacher's assignment, one thread may store what many have summed.
        if busiest.threads == 1 or (busiest.storing_threads == 1 and OUT in self.sample.rules):
            habits.append(f"one thread does all the work of {busiest.kernel}")
        if self.program.recipe.takes("grid") and self.ignores_the_grid(busiest.kernel, record):
            habits.append(f"{busiest.kernel} is launched without regard to the grid's arguments")
        return habits

    def ignores_the_grid(self, kernel: str, record: Record) -> bool:
        """Only the last case's input is so large that a launch need not cut the grid down to it."""

        def grids(record: Record) -> set[tuple[int, ...]]:
            return {launch.grid for launch in record.launches if launch.kernel == kernel}

        if any(sorted(grid[:2]) == sorted(FEW_BLOCKS) for grid in grids(record)):
            return False
        plan = replace(CHECKED, skip=True)
        one, few = (
            grids(self.watch(self.rubric.cases[-1], grid, plan)[1]) for grid in (ONE_BLOCK, FEW_BLOCKS)
        )
        return bool(one) and one == few

    @cached_property
    def sample(self) -> Case:
        """The case that the checker watches: one that students may see, with the least input."""

        def input_bytes(case: Case) -> int:
            named = [path for name, path in case.inputs.items() if name in " ".join(case.words)]
            return len(case.stdin) + sum(path.stat().st_size for path in named)

        if self.solution:
            return next(case for case in self.rubric.cases if case.name == self.solution.case)
        cases = [case for case in self.rubric.cases if self.changes_its_input(case)] or list(
            self.rubric.cases
        )
        if "cases" not in self.rubric.settings:  # its rows go from small to large
            return cases[0]
        return min(cases, key=lambda case: (case.hidden, input_bytes(case)))

    @property
    def copying_is_not_the_task(self) -> bool:
        return not _only_hands_back(self.solution.record) if self.solution else OUT in self.sample.rules

    def changes_its_input(self, case: Case) -> bool:
        """A still life, or a board that dies out, may be right without a launch."""
        if case.name in self.rubric.settings.get("unchanged_rows", []):
            return False
        rules = case.rules.get(OUT)
        if not (isinstance(rules, Rules) and rules.kind == "cells" and case.expected and case.inputs):
            return True
        expected, start = case.expected[OUT], next(iter(case.inputs.values())).read_bytes()
        return bool(expected.strip()) and not compare(expected, start, replace(rules, tolerance=0)).same

    def without_launches(self, case: Case) -> CaseRun:
        """A loop that waits for a kernel's answer may then never end."""
        impatient = replace(self, program=self.program.within(self.program.seconds / 4))
        return impatient.watch(case, case.grids[-1], SKIPPED)[0]

    def is_right_without_launches(self, case: Case) -> bool:
        return self.without_launches(case).passed

    def watch(self, case: Case, grid: Grid | None = None, plan: Plan | None = None) -> tuple[CaseRun, Record]:
        grid = grid or (FEW_BLOCKS if len(case.grids[0]) == 2 else case.grids[0])
        plan = plan or (CHECKED if OUT in case.rules else Plan())
        with kept_secret(case, self.program):
            recording = Recording(self.program, plan)
            run = run_case(self.program, case, grid, recording.variables)
            record, mistakes = recording.read(case.values(grid))
        self.mistakes += mistakes
        return run, record


def _only_hands_back(record: Record) -> bool:
    if any(buffer.on_host_too for launch in record.launches for buffer in launch.stored):
        return False
    sent: set[str] = set()
    fetched = False
    for copy in record.copies:
        if copy.is_download and copy.digest not in sent:
            return False
        fetched |= copy.is_download
        if copy.is_from_the_host:
            sent.add(copy.digest)
    return fetched


def _only_copies(record: Record) -> bool:
    """Each value of a right table depends on several of the input."""
    return bool(record.launches) and all(one.finished and not one.computes for one in record.launches)


def _touches_nothing(record: Record) -> bool:
    return all(one.finished and not (one.stored or one.loaded) for one in record.launches)


def _is_never_fetched(record: Record) -> bool:
    written = [(buffer, launch) for launch in record.launches[-8:] for buffer in launch.stored]
    return bool(written) and not any(record.fetched(buffer, launch) for buffer, launch in written)


def _leaves_much_to_the_host(record: Record, solution: Record) -> bool:
    """Better kernels touch less memory too, but then the host does no more than the solution's."""
    share = (record.bytes_loaded + record.bytes_stored) / max(
        solution.bytes_loaded + solution.bytes_stored, 1
    )
    host_does_more = record.host_accesses > 1.5 * solution.host_accesses + 1000
    return share < 0.1 or (share < 0.5 and host_does_more)
