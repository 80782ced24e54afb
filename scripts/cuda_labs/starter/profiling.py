"""`make profile` for a teacher's assignment: its first case under `cuda-labs profile`."""

from __future__ import annotations

from pathlib import Path

from ..assignment import Assignment
from ..errors import Failure, note
from ..handin.archives import BadHandin
from ..handin.building import CannotTell, NeedsGpu
from ..handin.cases import Case, run_case
from ..handin.discover.build import find_build
from ..handin.handin import open_handin
from ..handin.machine import prepare_machine
from ..handin.program import Program
from ..handin.recipe import RECIPE, Recipe, read_recipe
from ..handin.solution import write_own_handin
from ..handin.sources import copy_code
from ..judge.rubric import load_rubric
from ..sweep.profiler import RUN_SECONDS, Profiled, ProfiledRun


def first_case(assignment: Assignment, source: Path | None, scratch: Path) -> tuple[Program, Case, Path]:
    """Of the code in `source`, or else of the solution, whose folder comes last."""
    rubric = load_rubric(assignment, scratch)
    if source:
        tree = scratch / "own" / "handin"
        tree.mkdir(parents=True)
        copy_code(source, tree)
    else:
        tree = write_own_handin(assignment, scratch / "own")
        source = Path(assignment.directory, rubric.settings["solution"])
    machine = prepare_machine(None, scratch, rubric.settings.get("opencv", False), check=True)
    machine.environment["CUDA_LABS_GENCODE"] = "--check=traffic"
    recipe = read_recipe(source / RECIPE).over(Recipe(arguments=rubric.forms[0].arguments))
    program = Program(open_handin(tree, rubric.program, rubric.provided), recipe, machine, RUN_SECONDS)
    try:
        program = find_build(program, rubric.nvcc_flags)
    except BadHandin as error:
        raise Failure(f"the code in {source.resolve().name}/ {error}\n{error.detail}".strip()) from None
    except NeedsGpu as error:
        raise Failure(f"the code needs a real GPU: {error}") from None
    except CannotTell as error:
        raise Failure(str(error)) from None
    return program, rubric.cases[0], source


def profile_first_case(assignment: Assignment, source: Path | None, scratch: Path, card: str) -> ProfiledRun:
    program, case, source = first_case(assignment, source, scratch)
    note(f"Profiling the case {case.name}.")
    profiled = Profiled(**vars(program), result=program.handin.home / "profile.json", card=card)
    run = run_case(profiled, case, case.grids[0])
    return profiled.read(run.command, run.finished, source)
