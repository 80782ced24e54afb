"""Makes plain `make` build a teacher's starter as the grader builds the solution, with or without a GPU."""

from __future__ import annotations

import os
import re
import shlex
from pathlib import Path

from ..handin.makefiles import PATH_TO_NVCC
from ..handin.program import Program
from ..handin.sources import CMAKE_LISTS, MAKEFILES
from ..manifest import Files
from .templates import INCLUDE_LINE, template, with_cards


def makefiles(solution: Program, sources: Files, name: str) -> Files:
    """`name` is that of the assignment's folder in tools/."""
    program = solution.handin.name
    tool, *words = shlex.split(solution.recipe.build or "")
    file = next((file for file in MAKEFILES if file in sources), "Makefile")
    settings = []
    if tool == "make":
        text = re.sub(PATH_TO_NVCC.encode(), b"nvcc", sources[file])
        # Its first target may also build the versions for MPI and the like.
        settings += [f".DEFAULT_GOAL := {word}" for word in words if "=" not in word]
        if b"-lcudart" in text and b"-ccbin" not in text:
            settings.append("CXX = nvcc  # it links the program")
    elif tool == "cmake":
        text = template("cmake.mk.in")
        settings.append("include tools/common/starter/cmake-settings.mk")
    else:
        arguments = shlex.join(words).replace("$", "$$")
        patterns = " ".join(sorted({re.sub(r"[^/]*(\.\w+)$", r"*\1", source) for source in sources}))
        text = with_cards(template("nvcc.mk.in", program=program, sources=patterns, arguments=arguments))
    free = [goal for goal in ("trace", "debug") if not re.search(rf"(?m)^{goal}\s*:".encode(), text)]
    settings.append(f"FOLLOW := {' '.join(free)}")  # a target of the teacher's own keeps its meaning
    own = template("teachers.mk.in", name=name, settings="\n".join(settings))
    return {file: text + INCLUDE_LINE, "tools/starter.mk": own}


def top_folder(solution: Program) -> Path:
    """A CMakeLists.txt often lies above its src/ and include/."""
    lists = solution.handin.file_above_the_code(CMAKE_LISTS)
    is_cmakes = shlex.split(solution.recipe.build or "")[0] == "cmake"
    return lists.parent if lists and is_cmakes else solution.handin.folder


def executable(solution: Program) -> str:
    """As seen from where it is built. A Makefile need not give it the name that assignment.json does."""
    build, handin = solution.build({}), solution.handin
    return os.path.relpath(build.executable, build.tree / handin.folder.relative_to(handin.tree))
