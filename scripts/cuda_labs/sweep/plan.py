"""What an assignment's sweep measures: the "sweep" entry of its assignment.json (see docs/assignments.md)."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..assignment import Assignment
from ..errors import Failure

# A value for each parameter, in the order of SweepPlan.parameters.
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Problem:
    """One input, and the launch shapes to try on it."""

    name: str
    values: dict[str, list[int]]
    arguments: str
    options: str = ""  # those that only our program takes
    input: str = ""  # a file in data/, for {input}
    course_input: str = ""
    generate: str = ""  # a Python script and its arguments, which write `input` to one more argument
    cover: list[int] | None = None  # the extent that {grid} covers with square blocks

    def shapes(self) -> list[Shape]:
        return list(itertools.product(*self.values.values()))

    def grid(self, shape: Shape) -> list[int]:
        return [math.ceil(extent / shape[0]) for extent in self.cover or []]

    def words(self, template: str, shape: Shape, files: Mapping[str, Path | str]) -> list[str]:
        """The words of `arguments` or `options`. A file's name stays one word, whatever it holds."""
        known: dict[str, object] = {**dict(zip(self.values, shape)), **files}
        words: list[str] = []
        for word in template.split():
            words += map(str, self.grid(shape)) if word == "{grid}" else [word.format_map(known)]
        return words


@dataclass(frozen=True)
class Experiment:
    """How to sweep a student's program that writes no file."""

    values: dict[str, str]  # each of the command line's numbers: the names of constants that may hold it
    side: str  # the value that is a block's side
    verdict: str  # words in the source of our starter's check
    kernel_times: list[str]  # the label of each kernel's time in our starter's output
    times: dict[str, str]  # for each of SweepPlan.also, a pattern of the line that gives it
    other_marks: list[str]  # those of the grader that do not judge the result
    blocks: str = ""  # the value that is the number of blocks,
    covers: str = ""  # or the one that the grid covers
    defines: Sequence[str] = ()  # macros that turn on our starter's check
    reviewed: Sequence[str] = ()  # command lines at which `make review` runs that check


@dataclass(frozen=True)
class SweepPlan:
    program: str
    parameters: dict[str, str]  # name: what it is. The first runs along the plot's x axis.
    problems: list[Problem]
    quick_problems: list[Problem]
    small: list[Problem]  # for counting traffic: one for each problem, or one for all
    contrast: dict[str, str]  # the name and the sources of a wasteful twin of our kernels
    repeats: int
    passes: str  # a line of stdout that vouches for the result; without one, {out} is compared
    series: str  # our program's option to read one shape after another from stdin
    constants: dict[str, str]  # parameter: the constant that holds it in a student's source
    forms: list[dict[str, str]]  # the command lines of a student's program, if not those of "grading"
    also: dict[str, str]  # further entries of `seconds` in --stats: what each is
    keep_output: bool
    built_in_input: str  # describes the input of problems that have no {input}
    experiment: Experiment | None

    @property
    def swept_constants(self) -> list[str]:
        """Patterns of their names."""
        return list((self.experiment.values if self.experiment else self.constants).values())

    @property
    def our_code(self) -> str:
        """What the column `code` holds in a sweep of our solution."""
        return f"{self.program}, course engine"

    @property
    def side(self) -> int:
        """The place in a shape of the block's side."""
        return list(self.parameters).index(self.experiment.side) if self.experiment else 0

    def with_side(self, problem: Problem, side: int) -> Shape:
        return tuple(side if place == self.side else value for place, value in enumerate(problem.shapes()[0]))

    def describe(self, shape: Shape) -> str:
        return ", ".join(f"{name} = {value}" for name, value in zip(self.parameters, shape))


def load_plan(assignment: Assignment) -> SweepPlan:
    sweep = assignment.section("sweep")
    try:
        parameters = dict(sweep["parameters"])
        problems = [_problem(entry, parameters) for entry in sweep["problems"]]
        return SweepPlan(
            program=assignment.section("program"),
            parameters=parameters,
            problems=problems,
            quick_problems=[_problem(entry, parameters) for entry in sweep.get("quick", [])] or problems,
            small=[_problem(entry, parameters) for entry in sweep.get("small", [])],
            contrast=sweep.get("contrast", {}),
            repeats=int(sweep["repeats"]),
            passes=sweep.get("passes", ""),
            series=sweep.get("series", ""),
            constants=sweep.get("constants", {}),
            forms=sweep.get("forms", []),
            also=sweep.get("also", {}),
            keep_output=sweep.get("keep_output", False),
            built_in_input=sweep.get("built_in_input", ""),
            experiment=Experiment(**sweep["experiment"]) if "experiment" in sweep else None,
        )
    except (KeyError, TypeError, ValueError) as error:
        what = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise Failure(f'"sweep" in {assignment.name}/assignment.json is not valid: {what}') from None


def _problem(entry: dict[str, Any], parameters: Mapping[str, str]) -> Problem:
    values = {name: entry["values"][name] for name in parameters}
    for name, numbers in values.items():
        if not numbers or not all(isinstance(number, int) and number > 0 for number in numbers):
            raise ValueError(f"the values of {name} must be whole numbers from 1")
    problem = replace(Problem(**entry), values={name: sorted(set(values[name])) for name in values})
    files = dict.fromkeys(("input", "out", "scratch"), "")
    problem.words(f"{problem.arguments} {problem.options}", problem.shapes()[0], files)
    return problem
