"""Whether the kernels computed a right output, and what the checker finds on the way there."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ..handin.archives import BadHandin
from ..handin.building import CannotTell, NeedsGpu
from ..handin.cases import OUT, Case, CaseRun
from ..handin.discover.command_line import unlaunched_kernels
from ..handin.recorded import Mistake, distinct
from ..watched.plan import Plan
from ..watched.recording import Record
from . import steps
from .base import MAY_COUNT_ON_LOCKSTEP, NO_WAY_TO_RUN, add_findings, fatal_mistake, fatal_reason
from .grade import Grade
from .rubric import Rubric
from .shares import SolutionsWork, doubt_about_the_host
from .watch import FEW_BLOCKS, ONE_BLOCK, Watch

NOT_COMPUTED = "no kernel computed the result"
STRICT_POINTS = 20


@dataclass
class Origin:
    watch: Watch
    solution: SolutionsWork | None  # a teacher's
    mistakes: list[Mistake] = field(default_factory=list, init=False)  # those that the grade was given

    @property
    def rubric(self) -> Rubric:
        return self.watch.rubric

    @property
    def sample(self) -> Case:
        return self.watch.sample

    @property
    def copying_is_not_the_task(self) -> bool:
        return not _only_hands_back(self.solution.record) if self.solution else OUT in self.sample.rules

    def examine(self, grade: Grade, strict: bool) -> bool:
        """Changes the grade. Returns whether it now names a cause that leaves nothing to guess."""
        try:
            run, record = self.watch.run(self.sample)
            for probe in () if run.finished.stopped else self.rubric.probes:
                self.watch.run(probe, probe.grids[0])
            if fatal := fatal_mistake(self.watch.mistakes):
                grade.void("it would not run on a GPU", fatal_reason(fatal))
            passed = [case for case, mark in zip(self.rubric.cases, grade.marks) if mark.passed]
            habits = self.judge_the_work(grade, passed, run, record) if passed else []
        except (BadHandin, NeedsGpu, CannotTell) as error:
            grade.notes.append(f"its kernels could not be watched: {error}")
            grade.review.append("its kernels could not be watched")
            return False

        self.mistakes = mistakes = distinct(one for one in self.watch.mistakes if one.line or one.is_error)
        errors = [one for one in mistakes if one.is_error]
        grade.notes += habits
        causes = [] if passed or fatal else self.explain_failure(grade, run, record)
        grade.notes[:0] = causes
        add_findings(grade, mistakes, blamed=[fatal] if fatal else [])
        if grade.score and run.finished.stopped:
            grade.review.append(f"under the checker it {run.finished.problem}")
        if grade.score and errors:
            grade.review.append("the output is right, but the checker finds an error")
        if not grade.passed and any(one.counts_on_lockstep for one in mistakes):
            grade.review.append(MAY_COUNT_ON_LOCKSTEP)
        if strict and grade.score and (habits or any(one.kind != "unwritten-read" for one in errors)):
            grade.deduction = STRICT_POINTS
            grade.notes.append(f"--strict takes {STRICT_POINTS} points for that")
        return bool(causes) or any(one.kind in ("refused-launch", "refused-copy") for one in mistakes)

    def judge_the_work(self, grade: Grade, passed: list[Case], run: CaseRun, record: Record) -> list[str]:
        """Takes the points of what no kernel computed. Returns the habits that miss the point, at no cost."""
        idle = self.idle_cases(passed, record)
        grade.void(NOT_COMPUTED, "it is the same with every launch skipped", [case.name for case in idle])
        if idle and (
            len(idle) < len(passed)
            or (not record.launches and unlaunched_kernels(self.watch.program.handin, []))
        ):
            grade.review.append("its kernels may compute some inputs, and the host others")
        if idle or self.sample not in passed:
            return []
        if _only_hands_back(record) and self.copying_is_not_the_task:
            grade.void(NOT_COMPUTED, "what is copied back is what the host had copied in")
        elif _only_copies(record) and not run.finished.problem and OUT in self.sample.rules:
            grade.void(NOT_COMPUTED, "the kernels only copy, since none reads more than it writes")
        elif self.solution and (doubt := doubt_about_the_host(self.watch, record, self.solution)):
            grade.review.append(f"{doubt}: see whether the host does that work")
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
        fewer = self.watch.run(replace(self.sample, words=tuple(words), expected=None), plan=Plan(check=0))[1]
        growth = steps.Growth(record, fewer, count - count // 2)
        if growth.host_works and not growth.kernels_work:
            grade.void("the host does the steps", "with twice as many, the kernels do no more")
        host_does_one_step = any(map(self.watch.is_right_without_launches, self.rubric.probes[:1]))
        if growth.host_works or not growth.kernels_work or host_does_one_step:
            grade.review.append("the host seems to do some of the steps")

    def explain_failure(self, grade: Grade, run: CaseRun, record: Record) -> list[str]:
        """Of a program that is wrong on every case."""
        if not record.launches:
            if all(one.kind != "refused-launch" for one in self.watch.mistakes):
                grade.review.append(NO_WAY_TO_RUN)
            return []
        if _touches_nothing(record):
            return [] if self.watch.mistakes else ["no kernel reads or writes device memory"]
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
        changing = list(filter(self.watch.changes_its_input, passed))
        one_may_speak_for_all = "grids_on" in self.rubric.settings and record.launches and changing
        if one_may_speak_for_all and not self.watch.is_right_without_launches(changing[-1]):
            return []
        runs = [(case, self.watch.without_launches(case)[0]) for case in changing]
        idle = [case for case, run in runs if run.passed]
        if idle:  # then a run that takes too long is the host's work too
            idle = [case for case, run in runs if run.passed or run.finished.stopped]
        if len(idle) < len(changing):
            return idle
        return [case for case in passed if case in idle or self.watch.is_right_without_launches(case)]

    def habits(self, record: Record) -> list[str]:
        if not record.launches:
            return []
        busiest = max(record.launches, key=lambda launch: sum(launch.loaded.values()))
        if busiest.is_algorithm:  # Thrust chooses its threads
            return []
        habits = []
        # In a teacher's assignment, one thread may store what many have summed.
        if busiest.threads == 1 or (busiest.storing_threads == 1 and OUT in self.sample.rules):
            habits.append(f"one thread does all the work of {busiest.kernel}")
        gets_a_grid = self.watch.program.recipe.takes("grid") or (
            "cases" in self.rubric.settings and "{grid}" in self.sample.words
        )
        if gets_a_grid and self.ignores_the_grid(busiest.kernel, record):
            habits.append(f"{busiest.kernel} is launched without regard to the grid's arguments")
        return habits

    def ignores_the_grid(self, kernel: str, record: Record) -> bool:
        """Only the last case's input is so large that a launch need not cut the grid down to it."""
        seen = [sorted(launch.grid[:2]) for launch in record.launches if launch.kernel == kernel]
        if sorted(FEW_BLOCKS) in seen:
            return False
        one, few = (
            self.watch.grids_of(kernel, self.rubric.cases[-1], grid) for grid in (ONE_BLOCK, FEW_BLOCKS)
        )
        return bool(one) and one == few


def _only_hands_back(record: Record) -> bool:
    if any(buffer.on_host_too for launch in record.launches for buffer in launch.stored):
        return False
    if any(launch.is_algorithm and not launch.stored for launch in record.launches):
        return False  # it returns its result, as thrust::reduce does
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
