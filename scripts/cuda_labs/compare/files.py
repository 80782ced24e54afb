"""Compares two files' contents: picks their kind, and looks at the text once the values agree."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import zip_longest

from ..errors import Failure
from ..text import CR, CR_LF
from .cells import compare_cells, is_cell_list
from .grids import compare_grids
from .reading import NotATable, plain_text, read_table
from .table import DECIMAL_COMMAS, NO_LAST_LINE_END, Table
from .verdict import Cause, Comparison, Rules, count


def compare(expected: bytes, actual: bytes, rules: Rules, draw: bool = False) -> Comparison:
    """Raises Failure if the expected file is no table. An actual file that is none just differs."""
    if expected == actual and not draw:
        return Comparison(True, ["every byte"])
    truncation = _truncation(expected, actual)  # before the tables take up the memory
    try:
        wanted = read_table(expected)
    except NotATable as error:
        raise Failure(f"the expected file {error}") from None
    try:
        found = read_table(actual)
    except NotATable as error:
        return Comparison(False, [f"the actual file {error}"], truncation)

    rules = replace(rules, kind=rules.kind or _kind(wanted if wanted.widths else found, rules))
    verdict = (compare_cells if rules.kind == "cells" else compare_grids)(wanted, found, rules)
    if not verdict.same:
        verdict.causes = truncation or verdict.causes
        tables = (("expected", wanted), ("actual", found))
        verdict.facts += [f"the {name} file {table.doubt}" for name, table in tables if table.doubt]
    elif expected == actual:
        verdict.facts = ["every byte"]
    elif rules.exact:
        verdict.same = False
        verdict.facts = ["the values are equal, but not the bytes"]
        verdict.causes = _spelling(wanted, found)
    else:
        verdict.facts += _habits(wanted, found)
    return verdict


def _kind(table: Table, rules: Rules) -> str:
    if not table.has_plain_whole_numbers():
        return "grid"
    if not rules.tolerance and not rules.modulo and is_cell_list(table):
        return "cells"
    if table.widths and all(width % 3 == 0 for width in table.widths) and max(table.values) <= 255:
        return "frame"
    return "grid"


def _truncation(expected: bytes, actual: bytes) -> list[Cause]:
    whole, part = (plain_text(data)[0].rstrip("\n") for data in (expected, actual))
    if not part.strip():
        return [Cause("empty", "the actual file holds nothing")]
    if len(part) < len(whole) and whole.startswith(part):
        lines, of = part.count("\n") + 1, whole.count("\n") + 1
        return [
            Cause(
                "truncated",
                f"the actual file is right as far as it goes, and ends with line {lines:,} of {of:,}",
            )
        ]
    return []


def _habits(wanted: Table, found: Table) -> list[str]:
    return [
        f"the {name} file has {', '.join(own)}"
        for name, table, other in (("actual", found, wanted), ("expected", wanted, found))
        if (own := [habit for habit in table.habits if habit not in other.habits])
    ]


def _spelling(wanted: Table, found: Table) -> list[Cause]:
    habits = set(wanted.habits) ^ set(found.habits)
    name = "only line ends" if habits <= {CR, CR_LF, NO_LAST_LINE_END} else "only layout"
    causes = [Cause(name, habit) for habit in _habits(wanted, found)]
    for ours, theirs in zip(wanted.lines(), found.lines()):
        if ours == theirs or DECIMAL_COMMAS in habits:
            continue
        words = (re.findall(r'[^\s,;|"]+', line) for line in (ours, theirs))
        for right, written in zip_longest(*words):
            if right != written:
                return [*causes, Cause("only number format", f"{right} is written as {written}")]
        if habits:
            break
    return causes or [
        Cause("only layout", f"the {count(len(found.widths), 'line')} are spaced or ended otherwise")
    ]
