"""The "cases" of a teacher's assignment.json. They run beside a copy of its inputs/."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..assignment import Assignment
from ..compare.words import WordRules
from ..errors import Failure
from ..handin.cases import Case, Outputs
from ..text import read_text
from .table_cases import grids

INPUTS = "inputs"
EXPECTED = "expected"  # in a starter, which has no solution: a folder of outputs for each case


def load(assignment: Assignment, settings: dict[str, Any]) -> list[Case]:
    top, entries = assignment.directory, settings["cases"]
    if "solution" in settings and not (top / settings["solution"]).exists():
        raise Failure(f'"solution" names {top / settings["solution"]}, which does not exist')
    if "solution" not in settings and not (top / EXPECTED).is_dir():
        raise Failure(f'{top / "assignment.json"}: "grading" lacks the key "solution"')

    files = _files_in(top / INPUTS, top)
    named = {entry["name"]: named_inputs(entry, top, files) for entry in entries}
    shown = {name for entry in entries if not entry.get("hidden") for name in named[entry["name"]]}
    secret = set().union(*named.values()) - shown  # a program could print these where a student sees it

    cases = []
    for entry in entries:
        hidden, stdin = entry.get("hidden", False), entry.get("stdin", "")
        cases.append(
            Case(
                entry["name"],
                entry["points"],
                _words(entry),
                {name: path for name, path in files.items() if hidden or name not in secret},
                {name: WordRules(**rules) for name, rules in entry["outputs"].items()},
                None if "solution" in settings else _read_outputs(top / EXPECTED / entry["name"]),
                grids(settings),
                read_text(files[file]) if (file := os.path.normpath(stdin)) in files else stdin,
                hidden,
            )
        )
    return cases


def _files_in(folder: Path, top: Path) -> dict[str, Path]:
    """By their names as seen from `top`."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder, followlinks=True) for name in names)
    return {path.relative_to(top).as_posix(): path for path in sorted(paths) if path.is_file()}


def _read_outputs(folder: Path) -> Outputs:
    return {name: path.read_bytes() for name, path in _files_in(folder, folder).items()}


def _words(entry: dict[str, Any]) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(entry.get("arguments", "")))
    except ValueError as error:
        raise Failure(f'"arguments" of the case "{entry["name"]}": {error}') from None


def named_inputs(entry: dict[str, Any], top: Path, files: Mapping[str, Path]) -> set[str]:
    """The files that its arguments or its stdin name, by themselves or by their folder."""
    named: set[str] = set()
    for word in (*_words(entry), entry.get("stdin", "")):
        name = os.path.normpath(word.rpartition("=")[2])
        if name.startswith(f"{INPUTS}/"):
            found = {file for file in files if Path(file).is_relative_to(name)}
            found = found or {file for file in files if file.startswith(name)}  # the program adds an ending
            if not found:
                raise Failure(f'the case "{entry["name"]}" needs {top / name}, which does not exist')
            named |= found
    return named
