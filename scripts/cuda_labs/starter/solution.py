"""What students get of a teacher's solution: enough to build, and no answer."""

from __future__ import annotations

import re
from pathlib import Path

from ..child import Finished, run_child
from ..errors import Failure
from ..handin.building import BUILD_SECONDS
from ..handin.sources import CMAKE_LISTS, KERNEL, code_of, entry_points
from ..manifest import Files
from .blanking import blanked, has_marks


def without_other_programs(solution: Files, provided: Files, building: Files, folder: Path) -> Files:
    """A draft, or the same task solved with OpenMP, may lie beside the sources that `make` compiles."""
    commands = _make(solution | building, folder, "--dry-run").stdout.encode()
    commands += solution.get(CMAKE_LISTS, b"")

    def is_another(name: str, source: bytes) -> bool:
        is_program = "main" in entry_points(source.decode(errors="replace"))
        is_meant = name in provided or has_marks(source) or Path(name).name.encode() in commands
        return is_program and not is_meant

    return {name: source for name, source in solution.items() if not is_another(name, source)}


def blanked_solution(solution: Files, provided: Files) -> Files:
    if not any(map(has_marks, solution.values())):
        raise Failure(
            "the solution has no //@@ marks, so the starter would hold all of it. "
            "Put a line `//@@ HINT` before each part that students write, and a line `//@@` after it."
        )
    blank = {name: blanked(name, source) for name, source in solution.items() if name not in provided}
    for name, source in solution.items():
        if name in provided and has_marks(source):
            raise Failure(f'{name} has //@@ marks, but is "provided": the grader would replace it')
        if name not in provided and not has_marks(source) and _kernels(source):
            raise Failure(
                f"{name} has a kernel and no //@@ marks. Mark what students write, "
                'list it under "provided" if they may have it whole, or take it out of the solution.'
            )
    return blank | provided


def unmarked_kernels(sources: Files) -> list[str]:
    """The names of those that have no mark between their start and the next kernel's."""
    pieces = (piece for source in sources.values() for piece in re.split(rb"(?=__global__)", source))
    return [name for piece in pieces if not has_marks(piece) for name in _kernels(piece)]


def require_it_builds(filled_in: Files, folder: Path) -> None:
    done = _make(filled_in, folder)
    if done.problem:
        raise Failure(
            f"`make` would fail in the starter, even with the solution filled in:\n{done.tail()}\n"
            'If the build needs a file that the starter leaves out, list that under "provided".'
        )


def build_commands(built: Path) -> str:
    """Only once it is built does a CMake project show them."""
    return _make({}, built, "--dry-run", "--always-make").stdout


def _kernels(source: bytes) -> list[str]:
    return re.findall(KERNEL, code_of(source.decode(errors="replace")))


def _make(files: Files, folder: Path, *options: str) -> Finished:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        if content.startswith(b"#!"):
            (folder / name).chmod(0o755)
    return run_child(["make", *options], cwd=folder, env={"MAKEFLAGS": None}, seconds=BUILD_SECONDS)
