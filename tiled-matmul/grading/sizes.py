"""Runs a product at the sizes that count: its own, 128, and the course's 1024.

Where the size is a constant, each size but its own takes a changed copy. Our change may be what breaks such a
copy, so the program as it was handed in then has the last word, and a person looks at what it cannot settle.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

from cuda_labs.judge.interface import BadHandin, Plan, Program, observe, race_or_overrun

from .discover import own_sizes, own_tile, without_its_own_product
from .products import SizedRun, find_products, pooled_matrix_bytes

SMALL, LARGE = 128, 1024
COURSE_TILES = {8, 16, 32}
LARGEST_WHOLE = 200  # of a larger product, only a sample of the blocks is run
WATCHED = Plan(typed=True, run=50_000)


@dataclass
class Sizes:
    program: Program
    runs: list[SizedRun] = field(default_factory=list)
    review: list[str] = field(default_factory=list)

    def runs_that_count(self) -> list[SizedRun]:
        """The first has no products if the program has none."""
        first = self.run(SMALL if self.starts_with_a_small_one else None)
        self.runs = [first]
        if first.products and (self.program.recipe.takes("n") or self.program.recipe.constants_for("n")):
            self.add_further_sizes(first)
        elif first.is_right_and_clean and max(first.sizes) < SMALL:
            self.review.append(f"it could be run only at {first.products[0].size_text}")
        if any(run.is_changed and run.is_whole_tiles and not run.is_right_and_clean for run in self.runs):
            return self.with_the_unchanged_program()
        return [run for run in self.runs if any(one.is_whole_tiles for one in run.products)] or [first]

    def try_off_the_tile(self) -> list[SizedRun]:
        """Those at a size that is no multiple of the tile. It makes one if that takes no further build."""
        if (
            self.program.recipe.takes("n")
            and self.all_are_right_and_clean
            and all(run.is_whole_tiles for run in self.runs)
        ):
            self.add(2 * self.runs[0].tile + 5)
        return [run for run in self.runs if not run.is_whole_tiles]

    @property
    def all_are_right_and_clean(self) -> bool:
        return all(run.is_right_and_clean for run in self.runs if run.is_whole_tiles)

    @property
    def starts_with_a_small_one(self) -> bool:
        """A small copy says as much as its own large matrices, unless those are oblong."""
        recipe, own = self.program.recipe, own_sizes(self.program)
        is_written_as_numbers = any(name.isdecimal() for name in recipe.constants_for("n"))
        return recipe.takes("n") or is_written_as_numbers or (len(own) == 1 and max(own) > LARGEST_WHOLE)

    def add_further_sizes(self, first: SizedRun) -> None:
        if self.program.recipe.takes("n") or SMALL % first.tile:
            # A number of tiles that is no power of two.
            has_wider_tile = first.is_whole_tiles and first.products[0].is_coarsened
            self.add(3 * max(first.sizes) if has_wider_tile else 6 * first.tile)
        elif SMALL not in first.sizes:
            self.add(SMALL)
        if self.all_are_right_and_clean and max(first.sizes) < LARGE:
            self.add_the_large_one()
        if (
            self.all_are_right_and_clean
            and self.program.recipe.takes("tile")
            and not self.program.recipe.constants_for("tile")
        ):
            self.try_other_tiles(first.tile)

    def try_other_tiles(self, usual: int) -> None:
        """The rubric counts one width, but a program that takes any should be right at the course's."""
        for tile in sorted(COURSE_TILES - {usual}):
            run = find_products(observe(self.program, WATCHED, n=2 * tile, tile=tile))
            if run.products and run.tile == tile and not run.is_right_and_clean:
                self.review.append(f"it is wrong with a tile of {tile}")

    def add(self, n: int, plan: Plan = WATCHED) -> bool:
        """Whether it made a product of that size. It is free to refuse one."""
        try:
            run = self.run(n, plan)
        except BadHandin:
            return False
        if n in run.sizes:
            self.runs.append(run)
        elif n % self.runs[0].tile == 0 and race_or_overrun([run.observation]):
            self.review.append(f"it comes to no product at {n}, and the checker finds an error there")
        return n in run.sizes

    def add_the_large_one(self) -> None:
        """A sample of its blocks runs, and the program ends as soon as the product is copied back."""
        first = self.runs[0]
        n = LARGE - LARGE % first.tile
        product = first.products[0]
        if not self.add(n, replace(WATCHED, run=0, enough=(product.launch.number, n * n * product.width))):
            self.review.append(f"it could not be run at {n}")
        elif (
            self.runs[-1].products[0].launch.grid == product.launch.grid
            and max([0, *own_sizes(self.program)]) > n
        ):
            self.runs.append(self.run(None))  # a grid that does not grow may fall short at its own size

    def with_the_unchanged_program(self) -> list[SizedRun]:
        unchanged = next((run for run in self.runs if not run.is_changed), None) or self.run(None)
        changed = [run for run in self.runs if run.is_changed and run.is_whole_tiles]
        if not unchanged.products or not unchanged.is_whole_tiles:
            self.review.append("it could be judged only in a copy with another size")
            return changed
        if not unchanged.is_right_and_clean:
            return [unchanged]
        self.review.append("it fails only in a copy with another size")
        return [unchanged] if max(unchanged.sizes) > LARGEST_WHOLE else [unchanged, *changed]

    def run(self, n: int | None, plan: Plan = WATCHED) -> SizedRun:
        """With None, the size stays its own."""
        values = {"tile": own_tile(self.program)} | ({"n": n} if n else {})
        program, size = self.program, n if n else max([0, *own_sizes(self.program)])
        if size > LARGEST_WHOLE:
            program, plan = program.within(3 * program.seconds), replace(plan, quiet=True)
            if self.would_wait_for_the_cpu(plan):
                program = without_its_own_product(program)
        observation = observe(program, plan, **values)
        if piece := pooled_matrix_bytes(observation):
            observation = observe(program, replace(plan, piece=piece), **values)
        run = find_products(observation)
        if n and run.is_changed and run.products and self.has_a_written_grid(run, n):
            self.review.append("its grid is written as a number, which suits only its own size")
            return find_products(
                observe(program, replace(observation.plan, grid=-(-n // run.tile)), **values)
            )
        return run

    def would_wait_for_the_cpu(self, plan: Plan) -> bool:
        """Whether its own product on the CPU may come before the run can end."""
        if not plan.enough:
            return True
        first = self.runs[0].products[0]
        buffers = self.runs[0].observation.record.buffers
        no_copy_ends_it = any(buffer.on_host_too for buffer in buffers)
        return no_copy_ends_it or first.launch.host_accesses_before > math.prod(first.sizes)

    def has_a_written_grid(self, run: SizedRun, n: int) -> bool:
        """Whether a copy of another size still has the grid that covers the program's own."""
        needed, suited = -(-n // run.tile), {-(-size // run.tile) for size in own_sizes(self.program)}
        x, y, _ = run.products[0].launch.grid
        return (
            x == y
            and x in suited
            and x not in (needed, n // run.tile, n // run.tile + 1)
            and not run.is_right_and_clean
        )
