"""Guesses how a scan gets its numbers. N and B are arguments; G and S are arguments or constants."""

from __future__ import annotations

import re
from collections.abc import Sequence

from cuda_labs.handin.discover.build import find_build
from cuda_labs.handin.recipe import Recipe, setting
from cuda_labs.judge.interface import BadHandin, Plan, Program, observe

FEW_BLOCKS, MANY_BLOCKS = 5, 16  # what G is set to, and the most that is left as it is
USUAL_SIDE = 8
G_NAMES = "G|GRID|GRID_SIZE|BLOCKS|NUM_BLOCKS"
TWO, FOUR = "{n} {b}", "{n} {b} {g} {s}"


def discover(program: Program, flags: Sequence[str]) -> Program:
    flags = [flag for flag in flags if not flag.startswith("-D")]  # the recipe's constants do that
    program = program.using(Recipe(constants=find_constants(program)))
    try:
        program = find_build(program, flags, {"g": few_blocks(program), "s": own_side(program)})
    except BadHandin:
        if not own_blocks(program):
            raise
        program = find_build(program, flags, {"s": own_side(program)})  # it may count on its own G
    if program.recipe.arguments is not None:
        return program
    forms = [FOUR, TWO] if re.search(r"\bargv\s*\[\s*3", program.handin.code) else [TWO]
    candidates = [program.using(Recipe(arguments=form)) for form in forms]
    if len(forms) > 1 and count_blocks(candidates[0], few_blocks(program)) == few_blocks(program):
        return candidates[0]
    return candidates[-1]


def find_constants(program: Program) -> str:
    """The course's Makefile gives -DG, -DS and -DCUDA, so a hand-in without it may define none of them."""
    handin = program.handin
    names: dict[str, str] = {}
    if not program.recipe.takes("g"):
        names |= dict.fromkeys(handin.constants.named(G_NAMES), "{g}")
    if not program.recipe.takes("s"):
        names |= dict.fromkeys(handin.constants.named("S"), "{s}")
    for name in "GS":
        is_used = re.search(rf"\b{name}\b", handin.code)
        is_declared = re.search(
            rf"(define|int|long|unsigned|size_t|auto)\s+{name}\b|\b{name}\s*=[^=]", handin.code
        )
        if is_used and not is_declared:
            names[name] = f"{{{name.lower()}}}"
    if re.search(
        r"#\s*if(def\s+|\s+defined[ (]+)CUDA\b", handin.code
    ):  # without it, the wrapper uses the CPU
        names["CUDA"] = "1"
    return setting(names)


def own_blocks(program: Program) -> int:
    """The G that the student left in a constant, or 0."""
    values = program.handin.constants.values
    return next((values[name] for name in program.recipe.constants_for("g") if name in values), 0)


def few_blocks(program: Program) -> int:
    return own_blocks(program) if 3 <= own_blocks(program) <= MANY_BLOCKS else FEW_BLOCKS


def own_side(program: Program) -> int:
    return program.handin.constants.values.get("S", USUAL_SIDE)


def count_blocks(program: Program, g: int) -> int:
    """The blocks that it launches when given `g`, or 0. Many refuse an N that G does not divide."""
    side = own_side(program)

    def launched(n: int, b: int) -> tuple[int, bool]:
        run = observe(program, Plan(skip=True), n=n, b=b, g=g, s=side)
        took_the_size = run.finished.stopped or bool(run.record.buffers)
        return max((launch.blocks for launch in run.record.launches), default=0), took_the_size

    for n in (3 * g, 2000, 2048):
        blocks, took_the_size = launched(n, max(32 - 32 % side, side))
        if blocks == n:  # it has cut its grid down to N
            return launched(4000, side)[0] or n
        if blocks or took_the_size:
            return blocks
    return 0
