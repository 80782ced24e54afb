"""Notes on a hand-in's file names, which cost no points."""

from __future__ import annotations

import contextlib
import re
from fnmatch import fnmatchcase
from pathlib import Path

from ..errors import Failure
from ..handin.archives import some
from ..handin.sources import CPP_SUFFIXES
from .rubric import Rubric


def notes_on_names(rubric: Rubric, archive: str, tree: Path) -> list[str]:
    """Holds them against "handin" in assignment.json, where {name} matches anything."""
    names = [_with_one_suffix(path.name) for path in tree.rglob("*") if path.is_file()]
    notes = []
    with contextlib.suppress(Failure):  # not every course has rules
        handin = rubric.assignment.section("handin")
        if missing := [
            _shown(name) for name in handin["files"] if not _matches(names, _with_one_suffix(name))
        ]:
            notes.append(f"no {some(missing)}")
        # A browser or a platform numbers a second file of one name.
        plain = re.sub(r"(-\d+| ?\(\d+\))(?=\.(tar|gz|zip)\b)", "", archive)
        named = rubric.settings.get("archive_named", True)
        if archive and named and not _matches([plain], handin["archive"]):
            notes.append(f"the archive is not named {_shown(handin['archive'])}")
        reports = (".pdf",) if named else (".pdf", ".doc", ".docx", ".odt")
        if rubric.assignment.section("report") and not any(name.endswith(reports) for name in names):
            notes.append("no PDF" if named else "no report")
    return notes


def proper_sources(rubric: Rubric) -> list[str]:
    """The names that the course gives to a hand-in's .cu files."""
    description, solution = rubric.assignment.description, rubric.settings.get("solution")
    if "handin" in description:
        return [name for name in description["handin"]["files"] if name.endswith(".cu")]
    if solution:
        return [path.name for path in (rubric.assignment.directory / solution).rglob("*.cu")]
    return [f"{name}.cu" for name in rubric.columns]  # each column is a program by itself


def _with_one_suffix(name: str) -> str:
    """One year's driver.cc is the next year's driver.cpp, and make reads a makefile too."""
    return (str(Path(name).with_suffix(".cpp")) if name.endswith(CPP_SUFFIXES) else name).lower()


def _matches(names: list[str], template: str) -> bool:
    return any(fnmatchcase(name, re.sub(r"\{\w+\}", "*", template)) for name in names)


def _shown(template: str) -> str:
    return re.sub(r"\{(\w+)\}", lambda match: match[1].upper(), template)
