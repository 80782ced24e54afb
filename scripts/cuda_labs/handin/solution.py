"""The sources of an assignment's worked solution, as a student would hand them in."""

from __future__ import annotations

import shutil
from pathlib import Path

from ..assignment import ROOT, Assignment
from ..child import run_child
from ..errors import Failure
from .archives import BadHandin, unpack


def write_own_handin(assignment: Assignment, scratch: Path) -> Path:
    """Returns the directory. Nothing is written outside `scratch`."""
    tree = scratch / "handin"
    teachers = assignment.section("grading").get("solution")
    installed = ROOT / "build" / "release" / assignment.name / "handin"
    if teachers:
        try:
            unpack(assignment.directory / teachers, tree)
        except BadHandin as error:
            raise Failure(f"the solution: {error}") from None
    elif installed.is_dir() and not (assignment.directory / "Makefile").exists():
        tree.mkdir(parents=True)
        for path in installed.iterdir():  # without their modes, since an installation may be read-only
            shutil.copyfile(path, tree / path.name)
    else:
        command = ["make", "-s", "handin", "NVCC=none", f"BIN={scratch}"]
        done = run_child(command, cwd=assignment.directory, env={"MAKEFLAGS": None})
        if done.problem:
            raise Failure(f"`make handin` in {assignment.directory} {done.problem}:\n{done.tail()}")
    return tree
