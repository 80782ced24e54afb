"""Checks "grading" in assignment.json against the keys that docs/assignments.md describes."""

from __future__ import annotations

import difflib
import re
from collections.abc import Mapping
from typing import Any

from ..assignment import DOCS, Assignment
from ..errors import Failure, note

NUMBER = (int, float)
KINDS: dict[Any, str] = {
    str: "a text in quotes",
    int: "a whole number",
    NUMBER: "a number",
    bool: "true or false",
    list: "a list in [ ]",
    dict: "an object in { }",
}

TOP = {
    "title": str,
    "course": str,
    "program": str,
    "grading": dict,
    "sweep": dict,
    "report": dict,
    "handin": dict,
}
GRADING: dict[str, Any] = {
    **dict.fromkeys(
        (
            "solution",
            "nvcc_flags",
            "prints",
            "grids_on",
            "watched_case",
            "generate",
            "probe_arguments",
            "judge",
        ),
        str,
    ),
    **dict.fromkeys(("cases", "provided", "forms", "grids", "probes", "also_prints", "unchanged_rows"), list),
    **dict.fromkeys(("compare", "compare_rows", "points", "trace"), dict),
    **dict.fromkeys(("opencv", "watch", "archive_named"), bool),
    "steps": int,
}
CASE = {"name": str, "points": NUMBER, "arguments": str, "stdin": str, "outputs": dict, "hidden": bool}
OUTPUT = {"ignore": str, "tolerance": NUMBER, "relative_tolerance": NUMBER}
FORM = {"arguments": str, "writes": str, "likely_with": str}
RESERVED = ("submission", "score", "writeup", "notes", "id", "email", "review", "remarks", "key")
SELF_REPORTS = ("checks", "passed", "failed")
UPGRADE = (
    '"checks", "passed" and "failed" are no longer read, since a program\'s own verdict earns no points. '
    f'Replace them by "solution" and "cases" ({DOCS}/assignments.md), or take the current assignment.json.'
)


def read_settings(assignment: Assignment) -> dict[str, Any]:
    """Raises a Failure of one line that names the key."""
    path = assignment.directory / "assignment.json"
    try:
        return _checked(assignment.description, has_rows=(assignment.directory / "reference").is_dir())
    except ValueError as error:
        raise Failure(f"{path}: {error}") from None


def _checked(description: Any, has_rows: bool) -> dict[str, Any]:
    if not isinstance(description.get("grading"), dict):
        _check(description, TOP, "the file", ["grading"])
    settings = {key: value for key, value in description["grading"].items() if key not in SELF_REPORTS}
    if len(settings) < len(description["grading"]):
        if not settings.keys() & {"cases", "judge", "compare"}:
            raise ValueError(UPGRADE)
        note(f"In assignment.json, {UPGRADE}")

    if "judge" in settings or (has_rows and not settings.keys() & {"cases", "solution"}):
        # Such a file may have keys of its owner's.
        for key in settings.keys() - GRADING.keys():
            for alike in difflib.get_close_matches(key, GRADING, 1, 0.8):
                note(
                    f'warning: in assignment.json, the key "{key}" is not read; is it meant to be "{alike}"?'
                )
        known = {key: value for key, value in settings.items() if key in GRADING}
        _check(known, GRADING, '"grading"', ["points"] if "judge" in settings else ["compare"])
    else:
        _check(description, TOP, "the file", ["program"])
        _check(settings, GRADING, '"grading"', ["cases"])
        _check_cases(settings["cases"])
    for form in settings.get("forms", []):
        _check(form, FORM, 'one of the "forms"', ["arguments"])
    for grid in settings.get("grids", []):
        if not isinstance(grid, list) or not grid or not all(type(side) is int and side > 0 for side in grid):
            raise ValueError('each of the "grids" must be a list such as [16, 9]')
    if not all(isinstance(name, str) for name in settings.get("provided", [])):
        raise ValueError('"provided" must be a list of the names of files')
    return settings


def _check_cases(cases: list[Any]) -> None:
    names: set[str] = set()
    for number, case in enumerate(cases, 1):
        _check(case, CASE, f"case {number}", ["name", "points", "outputs"])
        where = f'the case "{case["name"]}"'
        if not re.fullmatch(r"\w[\w .+=-]*", case["name"]):
            raise ValueError(f"the name of {where} must be letters, digits, spaces and . + = -")
        if (column := re.sub("[ -]", "_", case["name"].lower())) in {*names, *RESERVED}:
            raise ValueError(f"{where} needs another name: the gradebook has that column already")
        names.add(column)
        if not case["outputs"]:
            raise ValueError(f'"outputs" of {where} must name "stdout" or a file')
        for name, rules in case["outputs"].items():
            if not name or name.startswith("/") or ".." in name.split("/"):
                raise ValueError(f'the output "{name}" of {where} must lie in the directory where it runs')
            if any("**" in part and part != "**" for part in name.split("/")):
                raise ValueError(f'in the output "{name}" of {where}, write * for any letters')
            _check(rules, OUTPUT, f'the output "{name}" of {where}', [])
            try:
                re.compile(rules.get("ignore", ""))
            except re.error as error:
                raise ValueError(f'"ignore" in {where} is not a regular expression: {error}') from None
    if not cases:
        raise ValueError('"cases" must hold a case')


def _check(entry: Any, keys: Mapping[str, Any], where: str, needed: list[str]) -> None:
    if not isinstance(entry, dict):
        raise ValueError(f"{where} must be {KINDS[dict]}")
    for key, value in entry.items():
        if key not in keys:
            alike = [right for right in keys if right[:3] == key[:3].lower()] or list(keys)
            nearest = difflib.get_close_matches(key.lower(), alike, 1, 0)[0]
            raise ValueError(f'{where} has the unknown key "{key}"; the nearest right one is "{nearest}"')
        if not isinstance(value, keys[key]) or isinstance(value, bool) != (keys[key] is bool):
            raise ValueError(f'"{key}" in {where} must be {KINDS[keys[key]]}')
        if isinstance(value, NUMBER) and not 0 <= value < float("inf"):
            raise ValueError(f'"{key}" in {where} must be a number from 0 up')
    for key in needed:
        if key not in entry:
            raise ValueError(f'{where} lacks the key "{key}"')
