"""A copy of a student's code with a small input, for a tool that runs it at the terminal."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import Failure
from ..handin.archives import BadHandin
from ..handin.building import Build, CannotTell, NeedsGpu
from ..handin.discover.command_line import find_form
from ..handin.machine import Machine, prepare_machine
from ..handin.program import Program
from ..handin.recipe import Recipe, Values, filled
from ..starter.profiling import first_case
from ..sweep.copies import small_copies, usual_side
from ..sweep.inputs import stand_in
from ..sweep.own_code import case_of, forms_of
from ..sweep.own_experiment import for_recipe, values_of
from .folder import Folder


@dataclass(frozen=True)
class SmallRun:
    program: Program
    values: Values
    words: list[str]
    inputs: Mapping[str, Path]  # by their names in the run's directory
    stdin: Path
    plain: Callable[[], Machine]

    @property
    def shown(self) -> list[str]:
        return [f"./{self.program.handin.name}", *self.words]

    def build(self, flag: str | None) -> Build:
        """With that --check of nvcc-cpu's, or with none."""
        machine = self.program.machine.watching(flag) if flag else self.plain()
        os.environ["LD_LIBRARY_PATH"] = machine.environment["LD_LIBRARY_PATH"] or ""
        try:
            return self.program.on(machine).build(self.values)
        except BadHandin as error:
            raise Failure(f"the code {error}\n{error.detail}".strip()) from None
        except (NeedsGpu, CannotTell) as error:
            raise Failure(f"the code cannot be built for the CPU: {error}") from None

    def enter(self, flag: str | None) -> Path:
        """Builds it, and moves this process into the copy, where the sources have short names."""
        build = self.build(flag)
        for name, source in self.inputs.items():
            (build.folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, build.folder / name)
        os.chdir(build.folder)
        return build.executable


def small_run(folder: Folder, scratch: Path, words: list[str] | None, constants: str) -> SmallRun:
    """It is that of `make profile`, unless `words` give the arguments."""
    typed = ""
    if "cases" in folder.assignment.section("grading"):
        program, case, _ = first_case(folder.assignment, folder.source, scratch)
        values, inputs, typed = case.values(case.grids[0]), case.inputs, case.stdin
    else:
        program, values, inputs = _small_problem(folder, scratch)
    stdin = scratch / "stdin"
    stdin.write_text(filled(program.recipe.stdin or "", values) + typed)
    program = replace(
        program, recipe=replace(program.recipe, constants=f"{program.recipe.constants or ''} {constants}")
    )

    def plain() -> Machine:
        machine = prepare_machine(
            None, scratch / "plain", folder.assignment.section("grading").get("opencv", False)
        )
        machine.environment["CPATH"] = program.machine.environment.get("CPATH") or os.environ.get("CPATH")
        return machine

    if words is None:
        return SmallRun(program, values, program.recipe.words(values), inputs, stdin, plain)
    # The program gets copies of its files, so that it overwrites none.
    given = {word: Path(word).absolute() for word in words if os.path.isfile(word)}
    names = {word: word if _stays_inside(word) else path.name for word, path in given.items()}
    inputs = {**inputs, **{names[word]: path for word, path in given.items()}}
    return SmallRun(program, {}, [names.get(word, word) for word in words], inputs, stdin, plain)


def _stays_inside(word: str) -> bool:
    return not os.path.isabs(word) and ".." not in Path(word).parts


def _small_problem(folder: Folder, scratch: Path) -> tuple[Program, Values, Mapping[str, Path]]:
    assignment = folder.assignment
    copies = small_copies(assignment, folder.source, scratch)
    plan = copies.plan
    problem, program = plan.small[0], copies.program
    shape = plan.with_side(problem, usual_side(copies, problem))
    if plan.experiment:
        return program, for_recipe(values_of(plan.experiment, problem, shape)), {}
    case = case_of(copies, problem, shape, stand_in(assignment, problem, scratch))
    if program.recipe.arguments is None:
        forms = forms_of(copies)
        program = find_form(program, forms, case)[0] or program.using(Recipe(arguments=forms[0].arguments))
    return program, case.values(case.grids[0]), case.inputs
