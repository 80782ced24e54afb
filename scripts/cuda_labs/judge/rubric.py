"""What is run and how it is judged: "grading" in assignment.json, and the cases that it leads to."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..assignment import Assignment
from ..compare.verdict import Rules
from ..errors import Failure
from ..handin.cases import Case
from ..handin.discover.command_line import Form
from ..handin.recipe import RECIPE, Recipe, read_recipe
from . import listed_cases, table_cases
from .settings import read_settings


@dataclass(frozen=True)
class Rubric:
    assignment: Assignment
    settings: dict[str, Any]
    inputs: str  # a sentence on where they come from
    cases: tuple[Case, ...] = ()
    probes: tuple[Case, ...] = ()
    provided: Mapping[str, Path] = field(default_factory=dict)  # by their places in a hand-in

    @property
    def columns(self) -> dict[str, float]:
        """The points of each."""
        if not self.cases and "points" not in self.settings:
            raise Failure(f"{self.assignment.name} has no case with points, so there is nothing to grade by")
        return {case.name: case.points for case in self.cases} or dict(self.settings["points"])

    @property
    def program(self) -> str:
        return str(self.assignment.description.get("program", self.assignment.name))

    @property
    def forms(self) -> list[Form]:
        return [Form(**form) for form in self.settings.get("forms", [{"arguments": "{all}"}])]

    @property
    def nvcc_flags(self) -> list[str]:
        return str(self.settings.get("nvcc_flags", "")).split()

    @property
    def own_recipe(self) -> Recipe:
        """That of the worked solution and the starter, as far as the assignment states it."""
        return read_recipe(self.assignment.directory / "handin" / RECIPE)

    def digest(self) -> str:
        """Changes with anything here that could change a grade."""
        files = dict(self.provided)
        if solution := self.settings.get("solution"):
            files |= {str(path): path for path in sorted((self.assignment.directory / solution).rglob("*"))}
        total = hashlib.sha256(json.dumps([self.settings, self.program, list(self.provided)]).encode())
        for case in self.cases:
            total.update(repr((replace(case, inputs={}, expected_file=None), list(case.inputs))).encode())
            files |= {str(path): path for path in case.inputs.values()}
        for path in filter(Path.is_file, files.values()):
            total.update(path.read_bytes())
        return total.hexdigest()


def load_rubric(
    assignment: Assignment,
    scratch: Path,
    data: Path | None = None,
    exact: bool = False,
    provide: Sequence[Path] = (),
    data_option: str = "--data DIR",
) -> Rubric:
    """`data` holds the course's own files, and `data_option` is how the user would name them.

    `provide` adds to the files that each hand-in is given.
    """
    if data and not data.is_dir():
        raise Failure(f"--data {data} is not a directory")
    settings = read_settings(assignment)
    unused = "; --data is not used" if data else ""
    cases: list[Case] = []
    if "judge" in settings:
        inputs = f"The kernels are tried on the grader's own data{unused}."
    elif "cases" in settings:
        cases, inputs = (
            listed_cases.load(assignment, settings),
            f"The inputs are the assignment's own{unused}.",
        )
    elif "generate" in settings:
        cases, inputs = (
            table_cases.generate(assignment, settings, scratch),
            f"The input is generated{unused}.",
        )
    elif data:
        cases, inputs = table_cases.load(assignment, settings, data), "The inputs are the course's own."
    else:
        cases = table_cases.load(assignment, settings)
        inputs = f"The inputs are our stand-ins for the course's files ({data_option} supplies those)."
    for case in cases if "steps" in settings else []:
        if not 1 <= settings["steps"] <= len(case.words) or not case.words[settings["steps"] - 1].isdecimal():
            raise Failure(f'"steps" in assignment.json names no number among the arguments of {case.name}')
    if exact:
        cases = [_demanding_the_bytes(case) for case in cases]
    probes = table_cases.probes(settings, scratch)
    return Rubric(
        assignment, settings, inputs, tuple(cases), tuple(probes), _provided(assignment, settings, provide)
    )


def _demanding_the_bytes(case: Case) -> Case:
    exact = {
        name: Rules(rules.kind) if isinstance(rules, Rules) else replace(rules, exact=True)
        for name, rules in case.rules.items()
    }
    return replace(case, rules=exact)


def _provided(assignment: Assignment, settings: dict[str, Any], further: Sequence[Path]) -> dict[str, Path]:
    """A starter has no solution, and keeps these files in provided/."""
    folder = assignment.directory / settings.get("solution", "provided")
    files = {name: folder / name for name in settings.get("provided", [])}
    files |= {path.name: path for path in further}
    for name, path in files.items():
        if ".." in Path(name).parts or Path(name).is_absolute():
            raise Failure(f'"provided" names {name}, which is outside the solution')
        if not path.is_file():
            raise Failure(f"{path} is to be provided, but there is no such file")
    return files
