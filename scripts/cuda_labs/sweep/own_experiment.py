"""SRC=: a student's program that makes its own input and writes no file, as a sweep's subject.

Code from our starter takes every value as an argument, checks its result and prints its times. Any other
gets its values as constants or arguments, its launches are timed, and the grader judges its kernels.
"""

from __future__ import annotations

import math
import re
import tempfile
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ..errors import Failure
from ..handin.program import Program
from ..handin.recipe import filled, setting
from ..handin.self_report import reported_failure
from ..judge.grade import Grade
from ..judge.single import graded
from .copies import Copies
from .launches import LOG_VARIABLE, TimedLaunch, read_launches, with_timed_launches
from .one_result import Cover, one_result
from .plan import Experiment, Problem, Shape
from .subject import REFUSAL, Refused, Sample, Wrong, require_success, require_time

RUN_SECONDS = 3600  # the handout's loops take 20 minutes on the CPU for the largest product
UNITS = {"s": 1, "sec": 1, "second": 1, "ms": 1e-3, "msec": 1e-3, "millisecond": 1e-3, "us": 1e-6, "µs": 1e-6}
TIME = re.compile(rf"(?i)(?<![\w.])(\d+\.?\d*(?:e[-+]?\d+)?) ?({'|'.join(UNITS)})s?\b")


def printed_seconds(label: str, output: str) -> float | None:
    """Only if just one line has that label and a time with its unit: a guess would end up in a report."""
    times = [time for line in output.splitlines() if re.search(label, line) for time in TIME.findall(line)]
    return float(times[0][0]) * UNITS[times[0][1].lower()] if len(times) == 1 else None


def values_of(experiment: Experiment, problem: Problem, shape: Shape) -> dict[str, int]:
    """N, the tile's width and so on, by their names in the sweep."""
    return dict(zip(experiment.values, map(int, problem.words(problem.arguments, shape, {}))))


def for_recipe(values: dict[str, int]) -> dict[str, int]:
    return {name.lower(): value for name, value in values.items()}


class OwnExperiment:
    def __init__(self, copies: Copies, experiment: Experiment) -> None:
        self.copies, self.plan, self.experiment, self.sources = copies, copies.plan, experiment, copies.source
        text = "".join(path.read_text(errors="replace") for path in copies.handin.files)
        has_our_main = all(words in text for words in (experiment.verdict, *experiment.kernel_times))
        self.from_starter = has_our_main and all(
            copies.program.recipe.takes(name.lower()) for name in experiment.values
        )
        how = "timed by its own clock" if self.from_starter else "with each launch timed by CUDA events"
        self.code = f"{copies.name}, {how}"
        self.input = "what the program generates"
        self.faults: dict[int, str] = {}

    @cached_property
    def program(self) -> Program:
        self.copies.require_settable()
        program = self.copies.program.within(RUN_SECONDS)
        if not self.from_starter:
            return program.edited(with_timed_launches)
        # Its arguments carry every value, so one build serves all shapes.
        checking = setting(dict.fromkeys(self.experiment.defines, 1))
        return replace(program, recipe=replace(program.recipe, constants=checking))

    def measure(self, problem: Problem, shape: Shape, source: Path | None) -> Sample:
        values = values_of(self.experiment, problem, shape)
        program = self.copies.built(self.program, for_recipe(values))
        log = self.copies.handin.home / "launches.tsv"
        log.unlink(missing_ok=True)
        # Otherwise CUDA loads a kernel during its first launch, on the clock.
        variables = {"CUDA_MODULE_LOADING": "EAGER", LOG_VARIABLE: str(log)}
        done = program.run(for_recipe(values), log.parent, variables)
        launches = read_launches(log)
        for launch in launches:
            if REFUSAL.search(launch.error):
                raise Refused(f"{launch.kernel}: {launch.error}")
            if launch.error:
                raise Wrong(f"{launch.kernel}: {launch.error}")
        if failed := reported_failure(done.stdout):
            raise Wrong(" ".join([f"it prints {failed!r}", *done.stderr.strip().splitlines()[:1]])[:300])
        require_success(done, "it")

        times = {name: printed_seconds(label, done.stdout) for name, label in self.experiment.times.items()}
        seconds = {name: time for name, time in times.items() if time is not None}
        remark = ""
        if self.from_starter:
            seconds["compute"] = self.checked_time(done.stdout)
        else:
            counted = self.counted(launches, values)
            self.require_right_kernels(values)
            seconds["compute"] = sum(launch.seconds for launch in counted)
            remark = _how_counted(counted, launches)
        output = "\n".join(done.stdout.splitlines()[-40:])
        return Sample(seconds, [], program.command(for_recipe(values)), output, done.seconds, remark)

    def failed_test(self) -> tuple[dict[str, int], str] | None:
        """The values at which it goes wrong, among those that the grader does not try, and how."""
        for words in self.experiment.reviewed:
            problem = Problem("", {}, words)
            try:
                require_time(self.measure(problem, (), None).seconds["compute"])
            except (Refused, Wrong) as error:
                return for_recipe(values_of(self.experiment, problem, ())), str(error)
        return None

    def checked_time(self, output: str) -> float:
        if self.plan.passes not in output.splitlines():
            raise Wrong(f"it did not print {self.plan.passes}")
        times = [printed_seconds(f"^{re.escape(label)}", output) for label in self.experiment.kernel_times]
        if None in times:
            raise Wrong(f"it does not print one time after each of: {' '.join(self.experiment.kernel_times)}")
        return sum(filter(None, times))

    def counted(self, launches: list[TimedLaunch], values: dict[str, int]) -> list[TimedLaunch]:
        """Those that make up one result. A value may have gone into a constant that they do not use."""
        experiment, count = self.experiment, len(self.experiment.kernel_times)
        side = values[experiment.side]
        if experiment.blocks:
            cover = Cover(values[experiment.blocks], values[experiment.blocks], every_kernel=False)
        else:
            width = values[experiment.covers]
            cover = Cover(math.ceil(width / side) ** 2, (width // side + 1) ** 2, every_kernel=True)
        launches = one_result(launches, cover)
        kernels = list(dict.fromkeys(launch.kernel for launch in launches))
        if len(kernels) != count:
            names = ", ".join(kernels) or "no kernel"
            raise Wrong(f"it launches {names}, and the sweep times a program with just {count}")
        widest = max(launches, key=lambda launch: launch.blocks)
        blocks = sum(launch.blocks for launch in launches if launch.kernel == widest.kernel)
        follows = cover.fewest <= blocks <= cover.most or cover.fewest <= widest.blocks <= cover.most
        if experiment.covers:  # a thread may take several rows
            follows = follows or 0 <= widest.grid[0] * side - values[experiment.covers] <= side
        if not follows or widest.threads not in (side, side * side):
            raise Wrong(
                f"it launches {widest.grid[0]} × {widest.grid[1]} blocks of {widest.threads} threads, which "
                f"does not go with {', '.join(f'{name} = {value}' for name, value in values.items())}"
            )
        return launches

    def require_right_kernels(self, values: dict[str, int]) -> None:
        """Once for each block side. The grader picks sizes that suit the CPU."""
        side = values[self.experiment.side]
        if side not in self.faults:
            grade = self.grade({self.experiment.side.lower(): side})
            marks = [mark for mark in grade.marks if mark.name not in self.experiment.other_marks]
            if any(mark.passed is None for mark in marks):
                raise Failure(f"the results of {self.copies.name} cannot be checked: {grade.notes[0]}")
            wrong = [mark.name for mark in marks if not mark.passed]
            self.faults[side] = ", ".join(wrong)
        if self.faults[side]:
            raise Wrong(
                f"its result is wrong (the grader fails {self.faults[side]}); `make review` says more"
            )

    def grade(self, values: dict[str, int]) -> Grade:
        """Of the program as if the student had left these values in it."""
        recipe, tree = self.copies.program.recipe, Path(tempfile.mkdtemp(dir=self.copies.scratch))
        for file, text in self.copies.handin.constants.changed(recipe.constant_values(values)).items():
            (tree / file).parent.mkdir(parents=True, exist_ok=True)
            (tree / file).write_bytes(text)
        given = replace(
            recipe, arguments=filled(recipe.arguments or "", values), stdin=filled(recipe.stdin or "", values)
        )
        with graded(self.copies.assignment, tree, "cpu", None, given) as (grade, _):
            return grade


def _how_counted(counted: list[TimedLaunch], launches: list[TimedLaunch]) -> str:
    """Nothing, where each kernel is launched once."""
    if len(launches) == len({launch.kernel for launch in counted}):
        return ""
    remark = f"the time is that of all its {len(launches)} launches"
    if len(counted) < len(launches):
        remark = f"the time is that of {len(counted)} of its {len(launches)} launches"
        remark += ", without warm-ups and repeats"
    if len({launch.stream for launch in counted}) > 1:
        remark += "; its streams were timed one after another, and may overlap in a plain run"
    return remark
