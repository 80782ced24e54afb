"""What a sweep runs. A subject makes one measurement, checks its result, and raises if there is none."""

from __future__ import annotations

import filecmp
import json
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ..child import Finished, run_child
from ..errors import Failure
from .machine import Hardware
from .plan import Problem, Shape, SweepPlan
from .series import ShapeSeries

# How the CUDA runtime, ptxas and students' own checks say that a launch is more than the card can do.
REFUSAL = re.compile(
    r"invalid configuration|launch\b.*invalid argument|too many resources|too much shared|threads per block"
)
USAGE_STATUS = 2  # of our programs and the starters, with a message and then the usage


class Refused(Exception):
    """The card cannot launch this shape, or the program does not take it."""


class Wrong(Exception):
    """The run failed, or its result is wrong."""


@dataclass(frozen=True)
class Sample:
    seconds: dict[str, float]  # compute, and perhaps those of SweepPlan.also
    grid: Sequence[int]
    command: str
    stdout: str
    wall: float = 0  # seconds, for the whole run
    remark: str = ""  # on how the time was taken


class Subject(Protocol):
    code: str  # for the report: what was measured
    input: str  # what it ran on, where that is no file
    sources: Path  # for the fingerprint

    def measure(self, problem: Problem, shape: Shape, source: Path | None) -> Sample: ...


def require_success(done: Finished, what: str) -> None:
    if not done.problem:
        return
    said, *usage = re.split("(?m)^usage:", done.stderr, maxsplit=1)
    messages = [line.strip() for line in said.splitlines() if line[:1].strip()]  # without their details
    if done.status == USAGE_STATUS and messages and usage:
        raise Refused(messages[-1])
    for message in messages:
        if REFUSAL.search(message):
            raise Refused(message)
    raise Wrong(f"{what} {done.problem}" + (f": {messages[-1][:300]}" if messages else ""))


def require_time(seconds: float) -> None:
    if seconds < 1e-9:
        raise Wrong(
            "its time is 0: it is never set (in our starter, fill in `seconds`), or it is printed with too "
            "few digits, or the clock does not wait for the GPU"
        )


def require_size(problem: Problem, source: object, size: list[int]) -> None:
    if problem.cover and size != problem.cover:
        raise Failure(f"{source} is {size[0]} × {size[1]}, and this sweep is for {problem.name}")


def shown(program: str, words: Sequence[str]) -> str:
    """A command line as a person would type it, with the files at hand."""
    return shlex.join(
        [f"./{program}", *(Path(word).name if word.startswith("/") else word for word in words)]
    )


class OurProgram:
    """The course engine of the assignment's own executable, timed through --stats."""

    def __init__(self, plan: SweepPlan, machine: Hardware, scratch: Path) -> None:
        self.plan, self.machine, self.scratch = plan, machine, scratch
        self.code = plan.our_code
        self.input = plan.built_in_input
        self.sources = machine.built / "handin"
        self.executable = machine.built / plan.program
        self.answers: dict[str, Path] = {}
        self.series: dict[str, ShapeSeries] = {}  # that of the problem at hand

    def arguments(self, problem: Problem, shape: Shape, source: Path | None, out: Path) -> list[str]:
        return problem.words(
            problem.arguments, shape, {"input": source or "", "out": out, "scratch": self.scratch}
        )

    def answer(self, problem: Problem, source: Path | None) -> Path:
        """The right output, from the serial engine, which runs no kernel."""
        if problem.name not in self.answers:
            path = self.scratch / f"answer-{len(self.answers)}.csv"
            stats = path.with_suffix(".json")
            words = self.arguments(problem, problem.shapes()[-1], source, path)
            done = run_child([self.executable, "--engine", "serial", *words, "--stats", stats])
            if done.problem:
                raise Failure(f"the serial engine {done.problem} on {problem.name}:\n{done.tail()}")
            # A video states its own size, and the report must not give it another.
            require_size(problem, source, list(json.loads(stats.read_text())["size"].values())[:2])
            self.answers[problem.name] = path
        return self.answers[problem.name]

    def measure(self, problem: Problem, shape: Shape, source: Path | None) -> Sample:
        out, stats_file = self.scratch / "output.csv", self.scratch / "stats.json"
        answer = None if self.plan.passes else self.answer(problem, source)
        out.unlink(missing_ok=True)
        stats_file.unlink(missing_ok=True)
        words = self.arguments(problem, shape, source, out) + problem.words(problem.options, shape, {})
        command: list[str | Path] = [self.executable, *words, "--device", self.machine.device]
        if self.plan.series:
            done, json_line = self.run_in_series(problem, shape, command)
        else:
            done, json_line = run_child([*command, "--stats", stats_file]), ""
        require_success(done, "it")
        if answer is None and self.plan.passes not in done.stdout.splitlines():
            raise Wrong(f"it did not print {self.plan.passes}")
        if answer is not None and not (out.is_file() and _same_bytes(answer, out)):
            raise Wrong("its output differs from the serial engine's")
        stats = json.loads(json_line or stats_file.read_text())
        return Sample(stats["seconds"], stats["grid"] or [], shown(self.plan.program, words), done.stdout)

    def run_in_series(
        self, problem: Problem, shape: Shape, command: list[str | Path]
    ) -> tuple[Finished, str]:
        if problem.name not in self.series:
            self.close()
            self.series[problem.name] = ShapeSeries([*command, self.plan.series], self.scratch)
        done, json_line = self.series[problem.name].run(shape)
        if done.problem:
            self.close()
        return done, json_line

    def close(self) -> None:
        while self.series:
            self.series.popitem()[1].close()


def _same_bytes(first: Path, second: Path) -> bool:
    filecmp.clear_cache()
    return filecmp.cmp(first, second, shallow=False)
