"""The starter of a teacher's own assignment, which has a solution and cases."""

from __future__ import annotations

import json
import re
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import manifest
from ..errors import Failure, note
from ..handin.cases import Case, run_case
from ..handin.recipe import Recipe
from ..handin.sources import is_code
from ..judge.control import Control
from ..judge.listed_cases import EXPECTED, named_inputs
from ..judge.rubric import Rubric
from ..manifest import Files, under
from ..text import read_text
from .blanking import has_marks
from .editor import editor_files
from .makefile import executable, makefiles, top_folder
from .solution import (
    blanked_solution,
    build_commands,
    require_it_builds,
    unmarked_kernels,
    without_other_programs,
)
from .templates import template

JOB = b"#!/bin/bash\n#SBATCH -t 00:10:00\n#SBATCH --gres=gpu:1\n"


def lay_out(control: Control, scratch: Path) -> Files:
    """`control` is the solution, once it has given each case's outputs."""
    rubric, folder = control.rubric, top_folder(control.program)
    cases = [case for case in rubric.cases if not case.hidden]
    if not cases:
        raise Failure('every case is "hidden", so students could try none: add one, which may have 0 points')
    provided = {name: path.read_bytes() for name, path in rubric.provided.items()}
    name = re.sub(r"[^\w.-]", "-", rubric.assignment.name)
    everything = manifest.files_in(folder)
    solution = {file: content for file, content in everything.items() if is_code(folder / file)} | provided
    building = under("tools", manifest.tools()) | makefiles(control.program, solution, name)
    solution = without_other_programs(solution, provided, building, scratch / "unbuilt")
    blank = blanked_solution(solution, provided)
    require_it_builds(solution | building, scratch / "built")
    editor = editor_files(solution, build_commands(scratch / "built"))

    examples: Files = {}
    for case in cases:
        examples |= {file: case.inputs[file].read_bytes() for file in _inputs_used(control, case)}
        examples |= under(f"{EXPECTED}/{case.name}", dict(case.expected or {}))
    own = examples | under("provided", provided) | {"assignment.json": _description(rubric, cases)}
    marked = [file for file in solution if has_marks(solution[file])]
    texts = {
        "README.md": _readme(rubric, executable(control.program), cases, marked),
        "submit.sh": JOB + template("submit.in", program="", modules="cuda"),
    }
    for what, files in (
        ("Blanked", marked),
        ("Handed out whole", sorted(solution.keys() - marked)),
        ("Kernels with nothing blanked", unmarked_kernels(blank)),
        ('Left out, unless you list them under "provided"', sorted(everything.keys() - solution.keys())),
    ):
        if files:
            note(f"{what}: {', '.join(files)}")
    return texts | editor | blank | building | examples | under(f"tools/{name}", own)


def _inputs_used(control: Control, case: Case) -> list[str]:
    """Those that it names, unless the program also opens others by itself."""
    rubric = control.rubric
    names = named_inputs(_entry(rubric, case), rubric.assignment.directory, case.inputs)
    named = {name: path for name, path in case.inputs.items() if name in names}
    if named == case.inputs or run_case(control.program, replace(case, inputs=named), case.grids[0]).passed:
        return list(named)
    return list(case.inputs)


def _entry(rubric: Rubric, case: Case) -> dict[str, Any]:
    return next(dict(entry) for entry in rubric.settings["cases"] if entry["name"] == case.name)


def _description(rubric: Rubric, cases: list[Case]) -> bytes:
    """Without the solution, and without a word of the hidden cases."""
    shown = [case.name for case in cases]
    grading = {key: value for key, value in rubric.settings.items() if key != "solution"}
    grading["cases"] = [_entry(rubric, case) for case in cases]
    grading["unchanged_rows"] = [name for name in grading.get("unchanged_rows", []) if name in shown]
    for key in "grids_on", "watched_case":
        if grading.get(key) not in shown:
            grading.pop(key, None)
    return json.dumps({**rubric.assignment.description, "grading": grading}, indent=2).encode()


def _readme(rubric: Rubric, program: str, cases: list[Case], marked: list[str]) -> bytes:
    task = rubric.assignment.directory / "task.md"
    title = rubric.assignment.description.get("title", rubric.assignment.name)
    commands = [f"{_command(rubric, program, case)}    # {EXPECTED}/{case.name}/" for case in cases]
    return template(
        "teachers.md.in",
        task=read_text(task).strip() if task.is_file() else f"# {title}",
        marked=", ".join(f"`{name}`" for name in marked),
        commands="\n".join(commands),
    ) + template("review.md")


def _command(rubric: Rubric, program: str, case: Case) -> str:
    words = Recipe(arguments="{all}").words(case.values(case.grids[0]))
    stdin = _entry(rubric, case).get("stdin", "")
    command = shlex.join([f"./{program}", *words])
    if stdin in case.inputs:
        return f"{command} < {shlex.quote(stdin)}"
    return f"printf '%s\\n' {shlex.join(stdin.splitlines())} | {command}" if stdin else command
