"""Runs a hand-in, ours or a student's, under `cuda-labs profile` on one of the sweep's small problems."""

from __future__ import annotations

import json
import shlex
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..assignment import SCRIPTS
from ..child import Finished
from ..compare.verdict import Rules
from ..handin.running import Program, Row
from .copies import Copies
from .inputs import stand_in
from .own_code import forms_of, row_words, with_shape
from .plan import Problem, Shape, SweepPlan
from .subject import shown
from .values import Values

RUN_SECONDS = 300


@dataclass(frozen=True)
class Profile:
    command: str
    finished: Finished  # of `cuda-labs profile`
    kernels: list[dict[str, Any]]  # none, unless all went well


class Profiler:
    """`copies` must be made for counting."""

    def __init__(self, copies: Copies, plan: SweepPlan) -> None:
        self.copies, self.plan = copies, plan
        self.values = Values(copies, plan.experiment) if plan.experiment else None
        self.inputs = {
            problem.name: stand_in(copies.assignment, problem, copies.scratch)
            for problem in plan.small
            if problem.input
        }

    def run(self, problem: Problem, shape: Shape, executable: Path | None = None) -> Profile:
        """`executable` stands in for the hand-in, and takes the same arguments."""
        values = self.values.of(problem, shape) if self.values else {}
        texts = self.values.sources(values) if self.values else with_shape(self.copies, self.plan, shape)
        executable = executable or self.copies.build(texts)[0]
        home = Path(tempfile.mkdtemp(dir=self.copies.scratch))
        result, profiled = home / "profile.json", home / executable.name
        words = [sys.executable, SCRIPTS / "cuda-labs", "profile", "--json", result, executable, "--"]
        profiled.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
        profiled.chmod(0o755)
        if self.values:
            command = shown(executable.name, self.values.words(values))
            done = self.copies.machine.run(
                [profiled, *self.values.words(values)], home, home, RUN_SECONDS, self.values.stdin(values)
            )
        else:
            program = Program(
                profiled, home, self.copies.machine, forms_of(self.copies, self.plan), RUN_SECONDS
            )
            arguments, (x, y) = row_words(problem, shape, self.inputs[problem.name]), problem.grid(shape)
            run = program.run_row(Row(problem.name, 0, tuple(arguments), None, Rules("cells"), ((x, y),)))[0]
            command, done = run.command, run.finished
        # The lines are those of the student's own files.
        copy, own = f"{executable.parent}/", f"{self.copies.source}/".removeprefix("./")
        done = replace(done, stdout=done.stdout.replace(copy, own), stderr=done.stderr.replace(copy, own))
        return Profile(command, done, [] if done.problem else json.loads(result.read_text())["kernels"])
