"""SRC=: a student's program that makes its own input and writes no file, as a sweep's subject.

Code from our starter takes every value as an argument, checks its result and prints its times. Any other
gets its values as constants or arguments, its launches are timed, and the grader judges its kernels.
"""

from __future__ import annotations

import os
import re
import shlex
from dataclasses import replace
from pathlib import Path

from ..assignment import SCRIPTS
from ..errors import Failure
from ..handin.recorded import FAILED
from ..handin.sources import MAKEFILES
from ..judge.single import grade_one
from .copies import Copies
from .launches import Launch, read_launches, with_prefix, with_timed_launches
from .plan import Experiment, Plan, Problem, Shape
from .subject import REFUSAL, Refused, Sample, Wrong, require_success, require_time, shown
from .values import Values

RUN_SECONDS = 3600  # the handout's loops take 20 minutes on the CPU for the largest product
UNITS = {"s": 1, "sec": 1, "second": 1, "ms": 1e-3, "msec": 1e-3, "millisecond": 1e-3, "us": 1e-6, "µs": 1e-6}
TIME = re.compile(rf"(?i)(?<![\w.])(\d+\.?\d*(?:e[-+]?\d+)?) ?({'|'.join(UNITS)})s?\b")


def printed_seconds(label: str, output: str) -> float | None:
    """Only if just one line has that label and a time with its unit: a guess would end up in a report."""
    times = [time for line in output.splitlines() if re.search(label, line) for time in TIME.findall(line)]
    return float(times[0][0]) * UNITS[times[0][1].lower()] if len(times) == 1 else None


class OwnExperiment:
    def __init__(self, copies: Copies, plan: Plan, experiment: Experiment) -> None:
        self.copies, self.plan, self.experiment, self.sources = copies, plan, experiment, copies.source
        self.values = Values(copies, experiment)
        self.from_starter = self.values.from_starter
        how = "timed by its own clock" if self.from_starter else "with each launch timed by CUDA events"
        self.code = f"{copies.name}, {how}"
        self.input = "what the program generates"
        self.faults: dict[int, str] = {}

    def build(self, values: dict[str, int]) -> tuple[Path, Path]:
        macros = "".join(f"#define {name} 1\n" for name in self.experiment.defines).encode()

        def prepared(text: bytes) -> bytes:
            return with_prefix(macros, text) if self.from_starter else with_timed_launches(text)

        texts = self.values.sources(values).items()
        return self.copies.build(
            {file: text if file in MAKEFILES else prepared(text) for file, text in texts}
        )

    def measure(self, problem: Problem, shape: Shape, source: Path | None) -> Sample:
        values = self.values.of(problem, shape)
        executable, home = self.build(values)
        words = self.values.words(values)
        # Otherwise CUDA loads a kernel during its first launch, on the clock.
        eager = {"CUDA_MODULE_LOADING": "EAGER"}
        done = self.copies.machine.run(
            [executable, *words], home, home, RUN_SECONDS, self.values.stdin(values), eager
        )
        launches = read_launches(done.stderr)
        for kernel, launch in launches.items():
            if REFUSAL.search(launch.error):
                raise Refused(f"{kernel}: {launch.error}")
            if launch.error:
                raise Wrong(f"{kernel}: {launch.error}")
        done = replace(done, stderr=re.sub("(?m)^cuda-labs-launch .*", "", done.stderr))
        if failed := FAILED.search(done.stdout):
            raise Wrong(
                " ".join([f"it prints {failed[0].strip()!r}", *done.stderr.strip().splitlines()[:1]])[:300]
            )
        require_success(done, "it")

        times = {name: printed_seconds(label, done.stdout) for name, label in self.experiment.times.items()}
        seconds = {name: time for name, time in times.items() if time is not None}
        if self.from_starter:
            seconds["compute"] = self.checked_time(done.stdout)
        else:
            self.require_shape(launches, values)
            self.require_right_kernels(values)
            seconds["compute"] = sum(launch.seconds for launch in launches.values())
        output = "\n".join(done.stdout.splitlines()[-40:])
        return Sample(seconds, [], shown(executable.name, words), output, done.seconds)

    def failed_test(self) -> str:
        """What goes wrong at a size or a block side that the grader does not try, if anything."""
        for words in self.experiment.reviewed:
            try:
                require_time(self.measure(Problem("", {}, words), (), None).seconds["compute"])
            except (Refused, Wrong) as error:
                sources = [str(self.sources / name) for name in self.copies.texts if name.endswith(".cu")]
                check = shlex.join([os.path.relpath(SCRIPTS / "cuda-labs"), "check", *sources, "--"])
                return (
                    f"But its own test fails with the arguments {words}: {error}.\n"
                    f"To look for a bad index or a race: {check} {words}"
                )
        return ""

    def checked_time(self, output: str) -> float:
        if self.plan.passes not in output.splitlines():
            raise Wrong(f"it did not print {self.plan.passes}")
        times = [printed_seconds(f"^{re.escape(label)}", output) for label in self.experiment.kernel_times]
        if None in times:
            raise Wrong(f"it does not print one time after each of: {' '.join(self.experiment.kernel_times)}")
        return sum(filter(None, times))

    def require_shape(self, launches: dict[str, Launch], values: dict[str, int]) -> None:
        """A value may have gone into a constant that the launch does not use."""
        experiment, count = self.experiment, len(self.experiment.kernel_times)
        if len(launches) != count:
            names = ", ".join(launches) or "no kernel"
            raise Wrong(f"it launches {names}, and the sweep times a program with just {count}")
        side, widest = values[experiment.side], max(launches.values(), key=lambda launch: launch.grid)
        if experiment.blocks:
            follows = widest.grid[0] * widest.grid[1] == values[experiment.blocks]
        else:
            follows = 0 <= widest.grid[0] * side - values[experiment.covers] <= side
        if not follows or widest.threads not in (side, side * side):
            raise Wrong(
                f"it launches {widest.grid[0]} × {widest.grid[1]} blocks of {widest.threads} threads, which "
                f"does not go with {', '.join(f'{name} = {value}' for name, value in values.items())}"
            )

    def require_right_kernels(self, values: dict[str, int]) -> None:
        """Once for each block side. The grader picks sizes that suit the CPU."""
        side = values[self.experiment.side]
        if side not in self.faults:
            tree = self.copies.write(self.values.sources({self.experiment.side: side}))
            grade = grade_one(self.copies.assignment, tree, tree.with_name("feedback"), "cpu")
            marks = [mark for mark in grade.marks if mark.name not in self.experiment.other_marks]
            if any(mark.passed is None for mark in marks):
                raise Failure(f"the results of {self.copies.name} cannot be checked: {grade.notes[0]}")
            wrong = [mark.name for mark in marks if not mark.passed]
            self.faults[side] = ", ".join(wrong)
        if self.faults[side]:
            raise Wrong(
                f"its result is wrong (the grader fails {self.faults[side]}); `make review` says more"
            )
