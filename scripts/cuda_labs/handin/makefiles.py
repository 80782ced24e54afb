"""Fits the copy of a hand-in's Makefile to this machine."""

from __future__ import annotations

import re
from pathlib import Path

from .sources import CPP_SUFFIXES


def fit_makefile(makefile: Path, program: str, target: str = "") -> list[str]:
    """Returns the variables and the target to give to make."""
    _follow_renamed_sources(makefile)
    text = makefile.read_text(errors="surrogateescape")

    def without_run(line: re.Match[str]) -> str:
        """Some Makefiles go on to run the program, at the course's largest size."""
        return line[0] if (makefile.parent / line[1]).is_file() and line[1] != program else "\t@:"

    text = re.sub(r"(?m)^\t[@ -]*(?:time |nvprof )?\./(\S+).*(?<!\\)$", without_run, text)
    makefile.write_text(text, errors="surrogateescape")
    goal = target or _target_that_builds(program, text)
    return [*_nvcc_variables(makefile), *filter(None, [goal])]


def _follow_renamed_sources(makefile: Path) -> None:
    """One year's driver.cc is the next year's driver.cpp, and a hand-in may mix the two."""
    wanted = set(re.findall(r"[\w-]+\.(?:cpp|cc|cxx)\b", makefile.read_text(errors="replace")))
    for path in (makefile.with_name(name) for name in sorted(wanted)):
        present = [other for other in map(path.with_suffix, CPP_SUFFIXES) if other.is_file()]
        if present and not path.exists() and present[0].name not in wanted:
            present[0].rename(path)


def _target_that_builds(program: str, makefile: str) -> str:
    """`all` may build many variants, and fail on one that nobody needs."""
    rules = re.findall(r"(?m)^([\w.-]+)[ \t]*:(?!=).*\n((?:[\t#].*\n?|\s*\n)*)", makefile)
    links = rf"(?m)^\t.*-o +{re.escape(program)}(?!\S)"
    names = [name for name, recipe in rules if re.search(links, recipe)]
    return str(program if program in dict(rules) else next(iter(names), ""))


def _nvcc_variables(makefile: Path) -> list[str]:
    """Whatever the Makefile calls nvcc, and wherever it expects it, it gets the one on the PATH."""
    found = re.findall(
        r"^(\w+) *[:?]?=[ \t]*(?:\S*/)?(nvcc\b(?![./-])[^#\\\r\n\0]{0,999})",
        makefile.read_text(errors="replace"),
        re.MULTILINE,
    )
    return [f"{name}={value}" for name, value in found]
