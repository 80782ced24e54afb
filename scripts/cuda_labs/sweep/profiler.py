"""Runs a hand-in, ours or a student's, under `cuda-labs profile` on one of the sweep's small problems."""

from __future__ import annotations

import json
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..assignment import SCRIPTS
from ..child import Finished
from ..handin.discover.command_line import find_form
from ..handin.program import Program
from ..handin.recipe import Values
from .copies import Copies
from .inputs import stand_in
from .own_code import case_of, forms_of
from .own_experiment import for_recipe, values_of
from .plan import Problem, Shape

RUN_SECONDS = 300


@dataclass(frozen=True)
class ProfiledRun:
    command: str
    finished: Finished  # of `cuda-labs profile`
    kernels: list[dict[str, Any]]  # none, unless all went well
    text: str  # the profile without the program's own output; empty if there is none


@dataclass(frozen=True)
class Profiled(Program):
    result: Path = Path()
    in_its_place: Path | None = None  # an executable that takes the same arguments
    card: str = ""  # with none, only the traffic is wanted, and nvcc is not asked for registers

    def start(self, values: Values) -> list[str | Path]:
        executable = self.in_its_place or self.build(values).executable
        nvcc = self.machine.real_nvcc if self.card else None
        command: list[str | Path] = [
            "env",
            f"NVCC={nvcc or 'none'}",
            sys.executable,
            SCRIPTS / "cuda-labs",
            "profile",
        ]
        if self.card:
            command += ["--card", self.card]
        return [*command, "--grid-from", "tools", "--json", self.result, executable, "--"]

    def read(self, command: str, done: Finished, source: Path | None) -> ProfiledRun:
        """After the run. It names the files in `source`, and not their copies."""
        copy, own = f"{self.build({}).tree}/", f"{source}/".removeprefix("./")
        saved = json.loads(self.result.read_text()) if self.result.is_file() else {}
        stdout, stderr, text = (
            one.replace(copy, own) for one in (done.stdout, done.stderr, saved.get("text", ""))
        )
        kernels = [] if done.problem else saved["kernels"]
        return ProfiledRun(command, replace(done, stdout=stdout, stderr=stderr), kernels, text)


class Profiler:
    """`copies` must be made for counting."""

    def __init__(self, copies: Copies) -> None:
        self.copies, self.plan = copies, copies.plan
        self.inputs = {
            problem.name: stand_in(copies.assignment, problem, copies.scratch)
            for problem in self.plan.small
            if problem.input
        }
        copies.require_settable()

    def run(
        self, problem: Problem, shape: Shape, executable: Path | None = None, card: str = ""
    ) -> ProfiledRun:
        """`executable` stands in for the hand-in."""
        experiment = self.plan.experiment
        values = (
            for_recipe(values_of(experiment, problem, shape))
            if experiment
            else dict(zip(self.plan.parameters, shape))
        )
        folder = Path(tempfile.mkdtemp(dir=self.copies.handin.home))
        built = self.copies.built(self.copies.program.within(RUN_SECONDS), values)
        program = Profiled(**vars(built), result=folder / "profile.json", in_its_place=executable, card=card)
        if experiment:
            command, done = program.command(values), program.run(values, folder)
        else:
            case = case_of(self.copies, problem, shape, self.inputs[problem.name])
            run = find_form(program, forms_of(self.copies), case)[1][0]
            command, done = run.command, run.finished
        return program.read(command, done, self.copies.source)
