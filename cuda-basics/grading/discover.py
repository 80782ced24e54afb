"""Each exercise is a program of one file. {source} is that file, whatever the student has called it."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from cuda_labs.handin.discover.build import note_second_opinion, source_of
from cuda_labs.handin.recipe import Recipe
from cuda_labs.handin.sources import CMAKE_LISTS
from cuda_labs.judge.interface import Program


def discover(program: Program, flags: Sequence[str]) -> Program:
    return program.using(Recipe(build=" ".join(["nvcc {source} -o {name}", *flags])))


def values_for(program: Program, name: str, exercises: Collection[str]) -> dict[str, str]:
    """Those with which the recipe builds that exercise. Raises BadHandin if it does not."""
    values = {"name": name}
    if "{source}" in (program.recipe.build or ""):
        values["source"] = source_of(program.handin, name, exercises)
    if program.handin.file_above_the_code(CMAKE_LISTS):
        program.handin.comments.doubts.append(f"each exercise was built by itself, without its {CMAKE_LISTS}")
    note_second_opinion(program.handin, program.build(values))
    return values


def calls(program: Program, function: str) -> bool:
    return function in program.handin.code
