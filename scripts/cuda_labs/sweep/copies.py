"""A student's recipe and builds, for the sweep and the profile. Their directory is only read."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from ..assignment import ROOT, Assignment
from ..errors import Failure, note
from ..handin.archives import BadHandin
from ..handin.building import CannotTell, NeedsGpu
from ..handin.discover.build import find_build
from ..handin.handin import open_handin
from ..handin.machine import choose_gpu, prepare_machine
from ..handin.program import Program
from ..handin.recipe import RECIPE, Recipe, Values, read_recipe, setting
from ..handin.solution import write_own_handin
from ..handin.sources import copy_code
from ..judge.by_launch import discover
from ..judge.rubric import Rubric
from ..judge.settings import read_settings
from .plan import Problem, SweepPlan, load_plan
from .subject import REFUSAL, Refused, Wrong

DISCOVERY_SECONDS = 20


class Copies:
    def __init__(
        self,
        assignment: Assignment,
        plan: SweepPlan,
        source: Path,
        device: str,
        scratch: Path,
        *,
        counting: bool = False,
        is_ours: bool = False,
    ) -> None:
        """With `counting`, the builds are for `cuda-labs profile`."""
        self.assignment, self.plan, self.source, self.scratch = assignment, plan, source, scratch
        self.rubric = Rubric(assignment, read_settings(assignment), "")
        tree = scratch / "own" / "handin"
        tree.mkdir(parents=True)
        copy_code(source, tree)
        self.handin = open_handin(tree, plan.program, {})
        if not self.handin.cuda_files:
            raise Failure(f"there is no .cu file in {source}")
        self.name = f"{', '.join(path.name for path in self.handin.cuda_files)} in {source.resolve().name}/"
        self.given = self.rubric.own_recipe if is_ours else read_recipe(source / RECIPE)
        opencv = self.rubric.settings.get("opencv", False)
        self.machine = prepare_machine(choose_gpu(device), scratch, opencv, check=counting)
        if counting:
            self.machine.environment["CUDA_LABS_GENCODE"] = "--check=traffic"
        self.error_shown = False

    @cached_property
    def program(self) -> Program:
        """With the recipe that the grader would find, unless the folder has its own."""
        program = Program(self.handin, self.given, self.machine, DISCOVERY_SECONDS)
        with self.must_build():
            if "judge" not in self.rubric.settings:
                constants = {name: f"{{{value}}}" for value, name in self.plan.constants.items()}
                program = program.using(Recipe(constants=setting(constants)))
                return program if program.recipe.build else find_build(program, self.rubric.nvcc_flags)
            if None in (self.given.build, self.given.constants, self.given.arguments):
                checker = prepare_machine(None, self.scratch / "checker", check=True)
                return discover(self.rubric, program.on(checker)).on(self.machine)
            return program

    def require_settable(self) -> None:
        """Each value of the sweep must have a way into the program."""
        recipe, constants = self.program.recipe, self.handin.constants
        if not self.plan.experiment:
            for name in (name for value in self.plan.constants for name in recipe.constants_for(value)):
                if not constants.defines(name):
                    raise Failure(
                        f"no source file in {self.source} defines {name}, "
                        f"as `constexpr int {name} = 16;` does"
                    )
            return
        names = self.plan.experiment.values
        missing = [
            name for name in names if not (recipe.takes(name.lower()) or recipe.constants_for(name.lower()))
        ]
        if missing:
            lines = "".join(f"\n    #define {names[name].split('|')[0]} 16" for name in missing)
            raise Failure(
                f"cannot set {' and '.join(missing)} in {self.name}. Say how in a {RECIPE}, take "
                f"the command line `./{self.plan.program} {' '.join(names)}`, or add and use:{lines}"
            )

    def built(self, program: Program, values: Values) -> Program:
        """With these values in its constants, once it is seen to build so."""
        program = program.with_constants(values)
        try:
            program.build({})
        except (NeedsGpu, CannotTell) as error:
            raise self.failure(error) from None
        except BadHandin as error:
            if REFUSAL.search(error.detail):
                raise Refused(str(error)) from None
            with self.must_build():
                self.program.build({})
            if not self.error_shown:  # another shape may still build
                note(error.detail)
                self.error_shown = True
            raise Wrong("it does not build with these values") from None
        return program

    @contextmanager
    def must_build(self) -> Iterator[None]:
        try:
            yield
        except (BadHandin, NeedsGpu, CannotTell) as error:
            raise self.failure(error) from None

    def failure(self, error: Exception) -> Failure:
        if isinstance(error, BadHandin):
            return Failure(f"{self.name} does not build:\n{error.detail or error}")
        if isinstance(error, NeedsGpu):
            return Failure(f"{self.source} needs a real GPU: {error}")
        return Failure(str(error))


def usual_side(copies: Copies, problem: Problem) -> int:
    """The code's own block side, or else the problem's first."""
    values, plan = copies.handin.constants.values, copies.plan
    own = next((values[name] for name in plan.constants.values() if name in values), 0)
    return own or problem.shapes()[0][plan.side]


def small_copies(assignment: Assignment, source: Path | None, scratch: Path) -> Copies:
    """For counting on the plan's small problems: of the code in `source`, or else of ours."""
    plan = load_plan(assignment)
    if not plan.small:
        raise Failure(f'"sweep" in {assignment.name}/assignment.json has no "small" problem')
    if source:
        return Copies(assignment, plan, source, "cpu", scratch, counting=True)
    return _with_our_lines(assignment, plan, scratch)


def _with_our_lines(assignment: Assignment, plan: SweepPlan, scratch: Path) -> Copies:
    """The hand-in is joined from several files, so its lines are not those that a reader of ours sees."""
    source = write_own_handin(assignment, scratch / "ours")
    for joined in source.glob("*.cu"):
        if (own := assignment.directory / joined.name).is_file():
            main = b'#include "handin/main.cpp"\n' if b"int main(" in joined.read_bytes() else b""
            joined.write_bytes(own.read_bytes() + main)
    copies = Copies(assignment, plan, source, "cpu", scratch, counting=True, is_ours=True)
    copies.source = Path()
    known = copies.machine.environment.get("CPATH") or os.environ.get("CPATH")
    copies.machine.environment["CPATH"] = os.pathsep.join(
        filter(None, [str(assignment.directory), str(ROOT), known])
    )
    return copies
