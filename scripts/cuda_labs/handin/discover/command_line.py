"""Finds out how a program gets its input: which command line it takes, or what it asks for."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..cases import Case, CaseRun, run_case
from ..handin import Handin
from ..program import Program
from ..recipe import Recipe
from ..sources import LAUNCH

MOST_LETTERS = 8  # that are tried on a menu


@dataclass(frozen=True)
class Form:
    """One of the course's command lines. {1}, {2}... are the words of a case, and {all} is all of them."""

    arguments: str
    writes: str | None = None  # the output file, if that is not {out}
    likely_with: str = ""  # a word in the sources, with which it is tried first


def find_form(program: Program, forms: Sequence[Form], case: Case) -> tuple[Program | None, list[CaseRun]]:
    """The program with its form, and its run on the first grid. Or None, and a failed run for each form.

    A program misreads a form that is not its own, and then writes elsewhere or nothing.
    """
    words = set(re.findall(r"\w+", program.handin.code))
    ordered = sorted(forms, key=lambda form: form.likely_with not in words)
    candidates = [program.using(Recipe(arguments=form.arguments, output=form.writes)) for form in ordered]
    if program.recipe.arguments is not None:
        candidates = [program]
    tried = []
    for candidate in candidates:
        run = run_case(candidate, case, case.grids[0])
        if run.outputs:
            return candidate, [run]
        tried.append((candidate, run))
    for candidate, run in tried:
        if run.finished.stopped:  # it took the form, and was still at work
            return candidate, [run]
    return None, [run for _, run in tried]


def reads_arguments(handin: Handin) -> bool:
    mains = re.findall(r"\bmain\s*\([^(),]*,[^()]*?(\w+)[\s\[\]]*\)", handin.code)
    return any(len(re.findall(rf"\b{name}\b(?!\s*\[\s*0)", handin.code)) > 1 for name in mains)


def options_in(handin: Handin) -> list[str]:
    """Words such as -n or --size that it may look for among its arguments."""
    text = "\n".join(path.read_text(errors="replace") for path in handin.files)
    letters = re.findall(r"(\w):", "".join(re.findall(r'getopt\w*\s*\([^"]*"([\w:]*)"', text)))
    return list(
        dict.fromkeys([*(f"-{letter}" for letter in letters), *re.findall(r'"(--?[a-zA-Z][\w-]*=?)"', text)])
    )


def menu_choices(handin: Handin) -> Iterator[str]:
    """What it may want typed before its numbers, beginning with nothing. None at all if it reads no input."""
    if re.search(r"\b(scanf|scanf_s|cin|stdin|getchar)\b", handin.code):
        letters = re.findall(r"(?:case|[=!]=)\s*'(\w)'", handin.code)[:MOST_LETTERS]
        yield from ["", *dict.fromkeys([*"123y", *letters])]


def unlaunched_kernels(handin: Handin, launched: Sequence[str]) -> list[str]:
    """Those that some line would launch, perhaps with other arguments or answers."""
    names = re.findall(LAUNCH, handin.code)
    seen = set(re.findall(r"\w+", " ".join(launched)))
    return [name for name in dict.fromkeys(names) if name not in seen]
