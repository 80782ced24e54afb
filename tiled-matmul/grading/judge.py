"""Judges a tiled matrix product by its launches, whatever it calls them and however it gets its size."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from cuda_labs.handin.archives import BadHandin
from cuda_labs.handin.recorded import Survey, Watched
from cuda_labs.handin.running import filled
from cuda_labs.handin.sources import constants, with_constant, with_number
from cuda_labs.judge.by_launch import Bench, Verdict, no_launch
from cuda_labs.watched.recording import Plan
from products import Products, find_products, pooled_matrix_bytes

PROGRAM = "tiled-matmul"
SIZE, LARGEST = 128, 200  # one of the course's sizes, and the largest that is watched as a whole
MOST_LETTERS = 8  # that are tried on a menu
PLAN = Plan(typed=True, run=50_000)
LARGE_NUMBER = r"(?<![\w.])(?:1024|2048|4096|8192|1 ?<< ?1[0-3])(?![\w.])"
A_SIZE = r"(?i)^[mnk]$|size|width|dim|row|col"
NO_SIZE = r"(?i)tile|block|thread|shared|sh?mem|seed|init|mod|iter|rep"


@dataclass(frozen=True)
class Way:
    """To start a program. {n} stands for the size, and {tile} for the tile's width."""

    program: Watched
    tile: int
    arguments: str = ""
    stdin: str = ""
    takes_size: bool = False
    plan: Plan = PLAN

    def words(self, n: int) -> tuple[str, str]:
        values = {"n": n, "tile": self.tile}
        return filled(self.arguments, values), filled(self.stdin, values)

    def run(self, n: int) -> Products:
        survey = self.program.survey(*self.words(n), self.plan)
        if piece := pooled_matrix_bytes(survey):
            survey = self.program.survey(*self.words(n), replace(self.plan, piece=piece))
        return find_products(survey)


def judge(bench: Bench) -> Iterator[Verdict]:
    sizes = {name: value for name, value in constants(bench.code).items() if not re.search(NO_SIZE, name)}
    computed = computed_sizes(bench.code)
    sizes |= computed
    large = [
        name
        for name, n in sizes.items()
        if LARGEST < n <= 16384 and (n % 64 == 0 or n % 100 == 0 or re.search(A_SIZE, name))
    ]
    # At the course's larger sizes, the program's own product on the CPU takes up to 20 minutes.
    shrinks = bool(large or re.search(LARGE_NUMBER, bench.code))

    def resized(names: list[str], n: int) -> Watched:
        def edit(text: bytes) -> bytes:
            for name in computed.keys() & names:
                text = with_constant(text, name, n)[0]
            text = with_number(text, "|".join(names), n)[0] if names else text
            return re.sub(LARGE_NUMBER.encode(), b"%d" % SIZE, text) if shrinks else text

        return bench.build(PROGRAM, edit=edit)

    try:
        way, first = find_way(bench, resized(large, SIZE))
    except BadHandin:  # two cases of a switch may have become one
        if not shrinks:
            raise
        shrinks = False
        way, first = find_way(bench, resized([], SIZE))
    own_sizes = {sizes[name] for name in large}
    if shrinks and first.each and not way.takes_size and has_grid_for(own_sizes, first):
        way = replace(way, plan=replace(PLAN, grid=SIZE // first.tile))
        first = way.run(SIZE)
    notes = []
    if shrinks and not shrank_well(bench.code, own_sizes, way, first):
        own_way, own = find_way(bench, bench.build(PROGRAM))
        if own.each and (own.fit or not first.each):  # the change may have broken something, or mended it
            way, first, large, shrinks = own_way, own, [], False
        elif own.survey.stopped and not own.each:
            notes.append(
                f"judged with its size changed to {SIZE}: at its own it {own.survey.finished.problem}"
            )
    names = large or [name for name, n in sizes.items() if n in first.sizes]

    def further(n: int) -> list[Products]:
        """Nothing, unless it really ran at that size. A constant may not reach the grid."""
        with contextlib.suppress(BadHandin):
            if way.takes_size or names:
                run = (way if way.takes_size else replace(way, program=resized(names, n))).run(n)
                return [run] * (n in run.sizes and (way.takes_size or run.right or run.grids != first.grids))
        return []

    runs = [first]
    if first.each and (way.takes_size or not first.fit or max(first.sizes) < SIZE):
        runs += further(first.tile * 6 if SIZE % first.tile or way.takes_size else SIZE)
    if first.each and all(run.right and run.fit for run in runs) and max(first.sizes) <= LARGEST:
        runs += further(2 * first.tile + 5)
    verdict = verdict_on(runs)
    yield replace(verdict, notes=verdict.notes + notes)


def computed_sizes(code: str) -> dict[str, int]:
    """Large ones that are written as `32 * 64` or `64 * TILE`."""
    tiles = {name: n for name, n in constants(code).items() if re.search("(?i)tile|block", name)}
    product = r"(?m)(?:#[ \t]*define[ \t]+(\w+)[ \t]|(\w+) *=)[ \t(]*(\w+) *\* *(\w+)[ \t)]*(?:[;,]|$)"
    sizes = {
        macro or name: math.prod(int(word) if word.isdecimal() else tiles.get(word, 0) for word in factors)
        for macro, name, *factors in re.findall(product, code)
        if any(map(str.isdecimal, factors))
    }
    return {
        name: n
        for name, n in sizes.items()
        if LARGEST < n <= 16384 and re.search(A_SIZE, name) and not re.search(NO_SIZE, name)
    }


def shrank_well(code: str, sizes: set[int], way: Way, run: Products) -> bool:
    """Whether a verdict on the changed copy holds for the hand-in, whose own size may be slow."""
    if not run.each or not (way.takes_size or run.has_exact_grid):
        return False
    if run.right and not Verdict({}, [run.survey]).race_or_overrun():
        return True
    # A number that stayed as it was shows as an overrun. One that changed may have been the tile's area.
    area = run.tile**2
    area_changed = area > LARGEST and len(re.findall(rf"\b{area}\b", code)) > (sizes == {area})
    overruns = any(one["kind"] == "out-of-bounds" for one in run.survey.findings)
    return not (way.takes_size or area_changed or overruns)


def has_grid_for(sizes: set[int], run: Products) -> bool:
    """Whether its grid is written as a number that suits one of these sizes."""
    sides = {-(-size // run.tile) for size in sizes}
    return SIZE % run.tile == 0 and all(x == y and x in sides for x, y, _ in run.grids)


def find_way(bench: Bench, program: Watched) -> tuple[Way, Products]:
    """Tries arguments, answers to a prompt, and those behind a menu, until the product is right."""
    tiles = [n for name, n in constants(bench.code).items() if re.search("(?i)tile", name) and 2 <= n <= 32]
    plain = Way(program, next(iter(tiles), 16))
    orders = ["{n} {tile}", "{n}", "{tile} {n}", "{n} {n} {n} {tile}", "{n} {n} {tile}"]
    groups = []
    if re.search(r"\bargv\s*\[\s*[^0\s\]]|\bgetopt", bench.code):
        groups.append([replace(plain, arguments=order) for order in orders])
    if re.search(r"\b(scanf|scanf_s|cin|stdin|getchar)\b", bench.code):
        letters = re.findall(r"(?:case|[=!]=)\s*'(\w)'", bench.code)[:MOST_LETTERS]
        for choice in ("", *(f"{key} " for key in dict.fromkeys([*"123y", *letters]))):
            typed = (
                f"{choice}{order}{' {tile}' * 3} ".replace(" ", "\n") for order in orders if order != "{n}"
            )
            groups.append([replace(plain, stdin=answers) for answers in typed])
    if bench.help.arguments is not None or bench.help.stdin is not None:
        plain = replace(plain, arguments=bench.help.arguments or "", stdin=bench.help.stdin or "")
        groups = [[plain]] * ("{n}" in plain.arguments + plain.stdin)

    ways = list(filter(None, map(choose, groups)))
    if not any(way.takes_size for way in ways):
        ways.insert(len(ways) if any(way.stdin for way in ways) else 0, plain)
    tried = []
    for way in sorted(ways, key=lambda way: not way.takes_size):
        tried.append((way, way.run(SIZE)))
        if tried[-1][1].right or (way.takes_size and way.stdin[:1] in ("", "{")):  # there is no menu
            break
    return max(tried, key=lambda pair: (pair[1].right, bool(pair[1].each)))


def choose(group: list[Way]) -> Way | None:
    """The way in which its buffers follow the size, or else one that leads to a launch."""

    def survey(way: Way, n: int) -> Survey:
        return replace(way.program, seconds=way.program.seconds / 4).survey(
            *way.words(n), replace(PLAN, skip=True)
        )

    def amounts(run: Survey) -> list[int]:
        return [copy.size for copy in run.record.copies] or [buffer.size for buffer in run.record.buffers]

    launching = None
    for way in group:
        if (one := survey(way, SIZE)).record.launches:
            if (
                sum(big == 4 * small for big, small in zip(amounts(one), amounts(survey(way, SIZE // 2))))
                >= 2
            ):
                return replace(way, takes_size=True)
            launching = launching or way
        if one.stopped:
            break
    return launching


def verdict_on(runs: list[Products]) -> Verdict:
    """The handout's loop does only multiples of the tile, so other sizes count only if there is none."""
    if not runs[0].each:
        verdict = no_launch(runs[0].survey, ("product", "tiles", "clean"))
        return replace(verdict, void=runs[0].void)
    counted = [product for run in runs for product in run.each if product.fits] or runs[0].each
    verdict = Verdict({}, [run.survey for run in runs if all(one in counted for one in run.each)])
    ran = "\n".join(dict.fromkeys(product.described for product in counted))
    wrong = next((f"{one.fault}\n{one.described}" for one in counted if one.fault), "")
    wasteful = next((one.waste for one in counted if one.waste), "")
    unclean = verdict.race_or_overrun() or "it counts once the product or the tiles do" * bool(
        wrong and wasteful
    )
    verdict.marks = {
        "product": (not wrong, wrong or f"Right on the grader's matrices:\n{ran}"),
        "tiles": (
            not wasteful,
            wasteful or f"Each value that is loaded serves {counted[0].reuse:.3g} products.",
        ),
        "clean": (not unclean, unclean or "No race and no overrun."),
    }
    if any(one.squares for one in counted):
        verdict.notes.append("the same matrix of the host is copied into both operands (it costs no points)")
    for run in runs:
        for one in (one for one in run.each if one not in counted):
            if (
                trouble := "is wrong"
                if one.fault
                else "overruns"
                if Verdict({}, [run.survey]).race_or_overrun()
                else ""
            ):
                verdict.notes.append(
                    f"the kernel {trouble} at {one.size_text}, which is no multiple of the tile (it costs no "
                    "points): round the number of tiles up, load 0 beyond the edge, store only inside it, "
                    "and let no thread return before a barrier"
                )
    return verdict
