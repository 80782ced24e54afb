"""The rubric of a tiled matrix product.

product   it is right on the grader's matrices, at each size that is a multiple of the tile
tiles     both operands come through shared memory, and that saves loads
clean     there is no race and no overrun, and one of the other two is earned

The points are in assignment.json. A mistake that would end the program on a GPU loses them all.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from cuda_labs.judge.interface import LaunchClue, Program, Verdict, no_result, observe, race_or_overrun

from .products import Product, SizedRun, find_products
from .sizes import WATCHED, Sizes

COLUMNS = ("product", "tiles", "clean")
LEAST_REUSE = 1.5  # tiles of 2 x 2 reach 2


def judge(program: Program) -> Iterator[Verdict]:
    sizes = Sizes(program)
    runs = sizes.runs_that_count()
    if not runs[0].products:
        verdict = without_a_product(runs[0])
    else:
        verdict = Verdict([run.observation for run in runs])
        products = [product for run in runs for product in run.products]
        products = [product for product in products if product.is_whole_tiles] or products
        mark_the_product(verdict, products)
        mark_the_tiles(verdict, products[0])
        mark_cleanness(verdict, runs)
        note_what_costs_nothing(verdict, products, sizes.try_off_the_tile())
    verdict.review += sizes.review
    yield verdict


def clue_at(program: Program, values: Mapping[str, int]) -> LaunchClue:
    run = find_products(observe(program, WATCHED, **values))
    return next((one.clue for one in run.products if one.clue), LaunchClue(run.observation, ""))


def without_a_product(run: SizedRun) -> Verdict:
    if not run.is_never_copied_back:
        return no_result(run.observation, COLUMNS)
    verdict = Verdict(
        [run.observation], void="no kernel computed the result: what they write is never copied back"
    )
    for column in COLUMNS:
        verdict.mark(column, run.observation.command)
    if any(copy.is_download for copy in run.observation.record.copies):
        verdict.review.append("it copies something else back, which the judge does not understand")
    return verdict


def mark_the_product(verdict: Verdict, products: list[Product]) -> None:
    wrong = next((product for product in products if product.fault), None)
    tried = "\n".join(dict.fromkeys(product.described for product in products))
    fault = f"{wrong.fault}\n{wrong.described}" if wrong else ""
    verdict.mark("product", fault, f"Right on the grader's matrices:\n{tried}")
    verdict.clue = wrong.clue if wrong else None
    verdict.review += [product.doubt for product in products if product.doubt]


def mark_the_tiles(verdict: Verdict, product: Product) -> None:
    fault = ""
    if not product.uses_tiles:
        fault = f"{product.launch.kernel} does not take both operands from tiles in shared memory"
    elif product.reuse < LEAST_REUSE:
        fault = f"its tiles save no loads: each value from global memory serves {product.reuse:.2g} products"
    verdict.mark("tiles", fault, f"Each value that is loaded serves {product.reuse:.3g} products.")
    if fault and not verdict.clue:
        verdict.clue = LaunchClue(verdict.evidence[0], fault, (product.launch.name,))
    if fault and product.launch.shared_loaded and not product.is_plain:
        verdict.review.append("the judge may not understand its tiles")


def mark_cleanness(verdict: Verdict, runs: list[SizedRun]) -> None:
    if mistake := race_or_overrun(verdict.evidence):
        verdict.blame("clean", mistake)
    elif verdict.earns("product") or verdict.earns("tiles"):
        verdict.mark("clean", "", "No race and no overrun.")
    else:
        verdict.mark("clean", "it counts once the product or the tiles do")
    if race_or_overrun(run.observation for run in runs if run.is_on_and_off_the_tile):
        verdict.review.append("its race or overrun may come only at a size that is no multiple of the tile")


def note_what_costs_nothing(verdict: Verdict, counted: list[Product], others: list[SizedRun]) -> None:
    """The handout's own loop does only multiples of the tile."""
    if any(product.squares for product in counted):
        verdict.notes.append("the same matrix of the host is copied into both operands (it costs no points)")
    for run in others:
        for product in run.products:
            if (
                product.is_whole_tiles
                or product in counted
                or not (product.fault or race_or_overrun([run.observation]))
            ):
                continue
            trouble = "is wrong" if product.fault else "overruns"
            verdict.notes.append(
                f"the kernel {trouble} at {product.size_text}, which is no "
                "multiple of the tile (it costs no points): round the number of tiles up, load 0 beyond the "
                "edge, store only inside it, and let no thread return before a barrier"
            )
