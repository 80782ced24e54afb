"""Notes on a hand-in's file names, which cost no points."""

from __future__ import annotations

import contextlib
import re
from fnmatch import fnmatchcase
from pathlib import Path

from ..assignment import Assignment
from ..errors import Failure
from ..handins.archives import is_archive, some


def notes_on_names(assignment: Assignment, source: Path | None, tree: Path) -> list[str]:
    """Holds them against "handin" and "report" in assignment.json, where {name} matches anything."""
    names = [path.name for path in tree.rglob("*") if path.is_file()]
    notes = []
    with contextlib.suppress(Failure):  # not every course has rules
        handin = assignment.section("handin")
        if missing := [_shown(name) for name in handin["files"] if not _matches(names, name)]:
            notes.append(f"no {some(missing)}")
        if source and is_archive(source) and not _matches([source.name], handin["archive"]):
            notes.append(f"the archive is not named {_shown(handin['archive'])}")
        report = assignment.section("report")["file"]
        if not (pdfs := sorted(name for name in names if name.lower().endswith(".pdf"))):
            notes.append("no PDF")
        elif not _matches(pdfs, report):
            notes.append(f"the report is {some(pdfs)}, not {_shown(report)}")
    return notes


def _matches(names: list[str], template: str) -> bool:
    return any(fnmatchcase(name, re.sub(r"\{\w+\}", "*", template)) for name in names)


def _shown(template: str) -> str:
    return re.sub(r"\{(\w+)\}", lambda match: match[1].upper(), template)
