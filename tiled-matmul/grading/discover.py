"""Guesses how a product gets its size and its tile: as arguments, as answers, or from constants.

A guess is kept only if the program's buffers are then seen to follow the size.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from cuda_labs.handin.discover.build import find_build
from cuda_labs.handin.discover.command_line import menu_choices, options_in, reads_arguments
from cuda_labs.handin.discover.loops import without_sums_of_products
from cuda_labs.handin.recipe import Recipe, filled, setting
from cuda_labs.judge.interface import BadHandin, Observation, Plan, Program, observe

SIZE, USUAL_TILE = 128, 16
LARGE = range(201, 16385)
A_TILE = r"(?i)tile(_?(size|width|dim|len))?|block_?(size|width|dim)|tw|ts|bs"
A_SIZE = r"(?i)^-*[mnkw]=?$|size|width|dim|row|col"
NO_SIZE = r"(?i)tile|block|thread|shared|sh?mem|seed|init|mod|iter|rep|ulp|tol"
ORDERS = ("{n} {tile}", "{n}", "{tile} {n}", "{n} {n} {n} {tile}", "{n} {n} {n}", "{n} {n} {tile}")
MODES = ("2", "1", "3")  # an argument that picks the CPU, a plain kernel or the tiled one
GLANCE = Plan(typed=True, quiet=True, run=0, check=0)  # a few blocks of each launch


def discover(program: Program, flags: Sequence[str]) -> Program:
    program = find_build(program, flags)
    if program.recipe.arguments is None and program.recipe.stdin is None:
        program = program.using(find_input(program))
    tiles = dict.fromkeys(tile_constants(program), "{tile}")
    if program.recipe.constants is None and not program.recipe.takes("n"):
        for names in size_constants(program):
            candidate = program.using(Recipe(constants=setting(dict.fromkeys(names, "{n}") | tiles)))
            if names and has_the_size(candidate):
                return candidate
    return program.using(Recipe(constants=setting(tiles)))


def own_tile(program: Program) -> int:
    """What to give it for {tile}. Its shared arrays may hold no other."""
    values = program.handin.constants.values
    names = program.recipe.constants_for("tile") or tile_constants(program)
    return next((values[name] for name in names if name in values), USUAL_TILE)


def own_sizes(program: Program) -> set[int]:
    """What the student left in the constants that the recipe sets."""
    values = program.handin.constants.values
    names = program.recipe.constants_for("n")
    return {
        int(name) if name.isdecimal() else values[name]
        for name in names
        if name.isdecimal() or name in values
    }


def without_its_own_product(program: Program) -> Program:
    """On the CPU that takes a minute at 1024, under the checker."""
    return program.edited(without_sums_of_products)


def tile_constants(program: Program) -> list[str]:
    """Those that agree with the first. If two differ, setting both would mend a mistake."""
    constants = program.handin.constants
    names = [name for name in constants.named(A_TILE) if 1 <= constants.values.get(name, 0) <= 64]
    names.sort(key=lambda name: "tile" not in name.lower())
    return [name for name in names if constants.values[name] == constants.values[names[0]]]


def glance(program: Program, **values: int) -> Observation:
    return observe(program.within(program.seconds / 4), GLANCE, tile=own_tile(program), **values)


def amounts(run: Observation) -> list[int]:
    """The bytes of its matrices. A buffer may have room to spare, so copies tell more."""
    return [copy.size for copy in run.record.copies] or [buffer.size for buffer in run.record.buffers]


# ---- Arguments and answers


class Reach(NamedTuple):
    """How far a guess gets the program. The first counts most."""

    uses_shared_memory: bool = False
    follows_the_size: bool = False
    starts: bool = False


def find_input(program: Program) -> Recipe:
    """The first guess that gets it furthest."""
    best, furthest = Recipe(), Reach()
    for group in input_guesses(program):
        for guess in group:
            run = glance(program.using(guess), n=SIZE)
            launches = any(launch.finished for launch in run.record.launches)
            progress = Reach(
                any(launch.shared_loaded for launch in run.record.launches),
                launches and not run.finished.stopped and follows_the_size(program.using(guess), run),
                launches or run.finished.stopped,
            )
            if progress > furthest:
                furthest = progress
                best = guess if progress.follows_the_size else without_the_size(guess)
            if progress.follows_the_size or run.finished.stopped:
                break
        if furthest.uses_shared_memory and (furthest.follows_the_size or best.stdin):
            break
    return best


def input_guesses(program: Program) -> Iterator[list[Recipe]]:
    """A group for sizes as arguments, one for modes, and one for each choice of a menu."""
    handin = program.handin
    if reads_arguments(handin):
        options = options_in(handin)
        sizes = [
            f"{option} {{n}}"
            for option in options
            if re.search(A_SIZE, option) and not re.search(NO_SIZE, option)
        ]
        tiles = [f"{option} {{tile}}" for option in options if re.search(r"(?i)^-t$|tile", option)]
        named = [" ".join(sizes + tiles[:1]).replace("= ", "=")] if sizes else []
        yield [Recipe(arguments=order) for order in (*named, *ORDERS)]
        yield [Recipe(arguments=mode) for mode in MODES]
    for choice in menu_choices(handin):
        # The tile comes again and again, since it may ask for more than we think.
        answers = (f"{choice} {order} {{tile}} {{tile}}".split() for order in ORDERS if "{tile}" in order)
        yield [Recipe(stdin="".join(f"{word}\n" for word in words)) for words in answers]


def follows_the_size(program: Program, run: Observation) -> bool:
    """With half the side, two matrices must have about a quarter of the bytes: they may be padded."""
    pairs = list(zip(amounts(run), amounts(glance(program, n=SIZE // 2))))
    needed = 1 if len(pairs) == 1 else 2  # all three may share an allocation
    return sum(3 * small < big < 5 * small for big, small in pairs) >= needed


def without_the_size(guess: Recipe) -> Recipe:
    """Answers may be needed all the same, to get through a menu."""
    if guess.stdin:
        return replace(guess, stdin=filled(guess.stdin, {"n": SIZE}))
    if guess.arguments in MODES:
        return guess
    return Recipe(arguments="{tile}") if guess.arguments == "{tile} {n}" else Recipe()


# ---- Constants


def size_constants(program: Program) -> Iterator[list[str]]:
    """Each list may be what holds the size. A number stands for the places where it is written."""
    constants = program.handin.constants
    values = {name: value for name, value in constants.values.items() if not re.search(NO_SIZE, name)}

    def independent(names: list[str]) -> list[str]:
        """`SIZE = N * N` follows N by itself."""
        return [name for name in names if not constants.inputs_of(name) & set(names)]

    # At a large size the program's own product on the CPU takes minutes, so these are tried unseen.
    large = independent([name for name, n in values.items() if n in LARGE and looks_like_a_size(name, n)])
    large = [
        name
        for name in large
        if not any(re.search(A_SIZE, one) for one in constants.inputs_of(name) & values.keys())
    ]
    yield large

    run = glance(program)
    sides = sides_in(run)
    seen = independent([name for name, n in values.items() if n in sides])
    if not run.finished.stopped:
        yield seen
    written = [n for n in sorted(constants.literals()) if n in LARGE and (n in sides or n % 1024 == 0)]
    if run.finished.stopped or sides.intersection(written):
        yield [*large, *map(str, written)]


def looks_like_a_size(name: str, n: int) -> bool:
    return n % 64 == 0 or n % 100 == 0 or bool(re.search(A_SIZE, name))


def sides_in(run: Observation) -> set[int]:
    """Those of its square matrices, and the whole numbers that its kernels are given."""
    squares = (amount // width for amount in amounts(run) for width in (4, 8))
    sides = {math.isqrt(count) for count in squares if math.isqrt(count) ** 2 == count}
    return sides | {launch.integer(place) for launch in run.record.launches for place in launch.values}


def has_the_size(program: Program) -> bool:
    """A matrix may be padded to the tile, and may share an allocation with the others."""
    try:
        run = glance(program, n=SIZE)
    except BadHandin:  # two cases of a switch may have become one
        return False
    elements = [amount / width / count for amount in amounts(run) for width in (4, 8) for count in (1, 3)]
    return not run.finished.stopped and any(SIZE**2 <= count <= (SIZE + 32) ** 2 for count in elements)


# ---- Hints that help to describe a wrong product


def element_types(program: Program, kernel: str) -> list[str]:
    """Those that its parameters name."""
    parameters = re.findall(rf"\b{re.escape(kernel)}\s*\(([^)]*)", program.handin.code)
    return re.findall(r"(\w+)(?:\s+const)?\s*\*", " ".join(parameters))


def turns_a_matrix_over(program: Program) -> bool:
    """Whether a line is like `t[j * n + i] = b[i * n + j]`."""
    for sides in re.findall(r"(\[[^;=]*\])\s*=\s*\w+(\[[^;=]*\])\s*;", program.handin.code):
        to, source = (re.findall(r"\w+", side) for side in sides)
        if len(to) == len(source) > 1 and to[0] != to[-1] and (to[0], to[-1]) == (source[-1], source[0]):
            return True
    return False
