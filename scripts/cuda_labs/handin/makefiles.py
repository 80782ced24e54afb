"""Fits the copy of a hand-in's Makefile or CMakeLists.txt to this machine."""

from __future__ import annotations

import re
from pathlib import Path

from .sources import CMAKE_LISTS, CPP_SUFFIXES, MAKEFILES

PATH_TO_NVCC = r"[^\s=:\"'@]*/nvcc(?![\w./-])"
RUNS_A_PROGRAM = r"(?m)^\t[@ -]*(?:time |nvprof )?\./(\S+).*(?<!\\)$"
NAMES_A_TOOLKIT = (
    r"(?im)^\s*set\s*\(\s*(CMAKE_(C|CXX|CUDA|CUDA_HOST)_COMPILER|CUDA_?TOOLKIT_ROOT(_DIR)?)\s[^)]*\)"
)


def fit_build_file(path: Path, program: str) -> None:
    """Wherever it expects nvcc, it gets the one on the PATH."""
    if path.name in MAKEFILES:
        _fit_makefile(path, program)
    elif path.name == CMAKE_LISTS:
        path.write_bytes(re.sub(NAMES_A_TOOLKIT.encode(), b"", path.read_bytes()))


def _fit_makefile(makefile: Path, program: str) -> None:
    _follow_renamed_sources(makefile)

    def without_run(line: re.Match[str]) -> str:
        """Some Makefiles go on to run the program, at the course's largest size."""
        is_script = (makefile.parent / line[1]).is_file() and line[1] != program
        return line[0] if is_script else "\t@:"

    text = makefile.read_text(errors="surrogateescape")
    text = re.sub(RUNS_A_PROGRAM, without_run, re.sub(PATH_TO_NVCC, "nvcc", text))
    makefile.write_text(text, errors="surrogateescape")


def _follow_renamed_sources(makefile: Path) -> None:
    """One year's driver.cc is the next year's driver.cpp, and a hand-in may mix the two."""
    wanted = set(re.findall(r"[\w-]+\.(?:cpp|cc|cxx)\b", makefile.read_text(errors="replace")))
    for path in (makefile.with_name(name) for name in sorted(wanted)):
        present = [other for other in map(path.with_suffix, CPP_SUFFIXES) if other.is_file()]
        if present and not path.exists() and present[0].name not in wanted:
            present[0].rename(path)
