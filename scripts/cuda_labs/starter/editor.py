"""What clangd needs in a starter, so that right code shows no errors."""

from __future__ import annotations

import contextlib
import shlex
from collections.abc import Iterable
from pathlib import Path

from ..manifest import Files
from .templates import template

OURS = ("tools/common/starter/editor", "tools/executor/include")
# Where these usually are on a student's machine. A module names its own place in CPATH.
LIBRARIES = ("/usr/include/opencv4", "/usr/local/cuda/include", "/usr/local/cuda/include/cccl")


def editor_files(sources: Iterable[str], commands: str = "") -> Files:
    """`commands` are those that build the sources."""
    folders = sorted({Path(name).parent for name in sources if name.endswith((".h", ".hpp", ".cuh"))})
    flags = [f"-I{folder}" for folder in (*folders, *OURS)]
    flags += [f"-idirafter{path}" for path in LIBRARIES]
    lines = "".join(f"{flag}\n" for flag in flags + _macros(commands))
    return {".clangd": template("editor/clangd.yaml"), "compile_flags.txt": lines.encode()}


def _macros(commands: str) -> list[str]:
    macros = []
    for line in commands.replace("\\\n", " ").splitlines():
        with contextlib.suppress(ValueError):  # a line of prose, with a lone quote
            words = shlex.split(line.replace(" -D ", " -D"))
            if any(word.endswith(".cu") for word in words):
                macros += [word for word in words if word.startswith("-D")]
    return list(dict.fromkeys(macros))
