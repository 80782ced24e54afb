"""Finds the matrix products in a run, and tries each on the grader's own matrices."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from cuda_labs.judge.interface import Launch, LaunchClue, Observation, Outcome, Trial, race_or_overrun

from .discover import element_types, turns_a_matrix_over
from .jobs import UNWRITTEN, Job, TrialResult, find_jobs
from .matrices import TYPES, Reading, readings

MOST_JOBS = 6


@dataclass(frozen=True, eq=False)
class Product:
    launch: Launch
    sizes: tuple[int, ...]  # m, k and n
    width: int  # of an element, in bytes
    described: str
    fault: str  # empty if it is right
    doubt: str = ""  # why a person must look at it
    is_plain: bool = False  # the launch is given three full buffers and their sizes, and nothing else
    uses_tiles: bool = False
    reuse: float = 0  # the products that a value from global memory serves
    squares: bool = False  # both operands are copies of one matrix, which may be meant
    clue: LaunchClue | None = None

    @property
    def tile(self) -> int:
        """The side of its block."""
        x, y = self.launch.block[:2]
        return max(x, y) if y > 1 or x <= 32 else math.isqrt(x)

    @property
    def is_coarsened(self) -> bool:
        """Whether a thread makes several elements, so that the true tile may be wider than the block."""
        return self.launch.most_stored_by_a_block > math.prod(self.launch.block) * self.width

    @property
    def is_whole_tiles(self) -> bool:
        """Whether each size is a multiple of the tile."""
        return all(size % self.tile == 0 for size in self.sizes)

    @property
    def size_text(self) -> str:
        return " x ".join(map(str, self.sizes if len(set(self.sizes)) > 1 else self.sizes[:2]))


@dataclass(frozen=True)
class SizedRun:
    """A run at one size, with the products of the kernel that counts."""

    observation: Observation
    products: list[Product]
    is_never_copied_back: bool = False

    @property
    def is_right(self) -> bool:
        return bool(self.products) and not any(product.fault for product in self.products)

    @property
    def is_right_and_clean(self) -> bool:
        return self.is_right and not race_or_overrun([self.observation])

    @property
    def is_changed(self) -> bool:
        return bool(self.observation.changes)

    @property
    def is_whole_tiles(self) -> bool:
        """Also if there is no product, which no remainder can excuse."""
        return all(product.is_whole_tiles for product in self.products)

    @property
    def is_on_and_off_the_tile(self) -> bool:
        """Whether it makes products of both kinds, between which its findings cannot be divided."""
        return len({product.is_whole_tiles for product in self.products}) > 1

    @property
    def tile(self) -> int:
        return self.products[0].tile

    @property
    def sizes(self) -> set[int]:
        return {size for product in self.products for size in product.sizes}


def pooled_matrix_bytes(run: Observation) -> int:
    """The size of one matrix, if two or all three share an allocation. Otherwise 0."""
    if not run.record.launches:
        return 0
    busiest = max(run.record.launches, key=lambda launch: launch.bytes_loaded)
    sizes = sorted(buffer.size for buffer in busiest.buffers)
    piece, rest = divmod(sum(sizes), 3)
    is_square = any(math.isqrt(piece // width) ** 2 * width == piece for width in (4, 8))
    has_three_slots = len(sizes) == 1 and len(busiest.given) == 3  # there may be gaps between them
    is_pooled = (is_square or has_three_slots) and sizes in ([3 * piece], [piece, 2 * piece])
    return piece if is_pooled and not rest else 0


def find_products(run: Observation) -> SizedRun:
    """Of a plain kernel and a tiled one, the tiled one counts. Of two tiled ones, the right one does."""
    jobs = list(find_jobs(run))
    fetched = [
        job for job in jobs if run.finished.stopped or run.record.fetched(job.result, job.launches[-1])
    ]
    if jobs and not fetched:
        return SizedRun(run, [], is_never_copied_back=True)
    different: dict[tuple[object, ...], Job] = {}
    for job in [job for job in fetched if job.main.shared_loaded] or fetched:
        different.setdefault((str(job.main), job.result.size, *job.main.values.values()), job)
    meanings = {job: _readings(run, job) for job in list(different.values())[:MOST_JOBS]}

    by_kernel: dict[str, list[Product]] = {}
    for job, outcomes in _try_out(run, meanings).items():
        by_kernel.setdefault(job.main.name, []).append(_product(run, job, outcomes))
    candidates = [SizedRun(run, products) for products in by_kernel.values()]
    best = max(candidates, key=lambda one: one.is_right, default=SizedRun(run, []))
    if best.is_right and not all(one.is_right for one in candidates):
        return SizedRun(
            run, [replace(one, doubt="another of its kernels is not right") for one in best.products]
        )
    return best


def _readings(run: Observation, job: Job) -> list[Reading]:
    """Every type is tried. The one that its parameters name comes first, to describe a wrong product."""
    named = element_types(run.program, job.main.name)
    codes = sorted(TYPES, key=lambda code: TYPES[code] not in named)
    uploaded = {buffer: run.record.filled(buffer, job.launches[-1]) for buffer in job.main.buffers}
    return list(readings(job.main, job.result, uploaded, codes))


def _try_out(run: Observation, meanings: dict[Job, list[Reading]]) -> dict[Job, dict[Reading, Outcome]]:
    """Readings that fill the buffers alike, as both orders of square operands do, share a trial."""

    def key(job: Job, one: Reading) -> tuple[object, ...]:
        return job, one.layout

    trials: dict[tuple[object, ...], Trial] = {}
    for job, possible in meanings.items():
        for one in possible:
            if key(job, one) not in trials:
                data = {operand: one.content(operand) for operand in (one.left, one.right)}
                blank = {} if job.accumulates else {job.result: UNWRITTEN}
                trials[key(job, one)] = Trial(job.launches[0], job.launches[-1], data | blank)
    outcomes = dict(zip(trials, run.try_out(list(trials.values()))))
    return {job: {one: outcomes[key(job, one)] for one in possible} for job, possible in meanings.items()}


def _product(run: Observation, job: Job, outcomes: dict[Reading, Outcome]) -> Product:
    launch = job.main
    if not outcomes:
        fault = f"{launch.kernel} is not given two matrices and one for their product"
        doubt = "the judge does not understand its launches"
        return Product(
            launch, (0, 0, 0), 4, run.command, fault, doubt, clue=LaunchClue(run, fault, (launch.name,))
        )

    results = [TrialResult(job, reading, outcome) for reading, outcome in outcomes.items()]
    result, doubt = min(results, key=TrialResult.share_wrong), ""
    if result.share_wrong() and (turned := _right_if_transposed(results)) and not run.fails_its_own_test:
        doubt = "it is right only if an operand is meant to be transposed"  # with its points or without
        if len(turned.reading.transposed) == 1 and turns_a_matrix_over(run.program):
            result = turned
    reading = result.reading
    clue = None
    if fault := _copying_fault(run, job, reading):
        clue = LaunchClue(run, fault)
    elif fault := result.fault():
        clue = LaunchClue(run, f"{launch} on {reading}: {fault}", (launch.name,), result.first_wrong())
    is_plain = _is_plain(run, job, reading)
    if fault and not is_plain:
        doubt = doubt or "the judge may not understand its launches"
    elif not fault and run.fails_its_own_test and not run.changes and _has_odd_operands(run, reading):
        doubt = doubt or "its own test fails, and its operands may be the wrong ones"
    elif not fault and not result.reaches_the_edges():
        doubt = doubt or "the judge cannot tell whether its grid covers a large product"

    m, k, n = sizes = reading.m, reading.k, reading.n
    loads = [launch.loaded.get(operand, 0) for operand in (reading.left, reading.right)]
    # The launch may be a part of the product, or a sample, and may store an element many times.
    blocks_at_work = min(launch.blocks, math.ceil(m * n / math.prod(launch.block)))
    share = min(launch.blocks_run / blocks_at_work, 1)
    bytes_written = min(launch.stored[job.result], m * n * reading.width * share)
    sample = f", on {launch.blocks_run} of its blocks" if job.is_sample else ""
    return Product(
        launch,
        sizes,
        reading.width,
        f"{run.command}\n  {launch} on {reading}{sample}",
        fault,
        doubt,
        is_plain,
        uses_tiles=all(loads) and launch.shared_loaded > sum(loads),
        reuse=bytes_written * k / max(*loads, 1),
        squares=_is_one_matrix_twice(run, reading),
        clue=clue,
    )


def _right_if_transposed(results: list[TrialResult]) -> TrialResult | None:
    for result in results:
        left, right = result.reading.left, result.reading.right
        for operands in ((right,), (left,), (left, right)):
            turned = TrialResult(result.job, replace(result.reading, transposed=operands), result.outcome)
            if not turned.share_wrong():
                return turned
    return None


def _copying_fault(run: Observation, job: Job, reading: Reading) -> str:
    uploads = [run.record.filled(operand, job.launches[-1]) for operand in (reading.left, reading.right)]
    download = run.record.fetched(job.result, job.launches[0])
    is_padded = uploads == [download, download] and reading.pads(download // reading.width)
    if is_padded:
        return ""
    for operand, filled in zip((reading.left, reading.right), uploads):
        if filled < reading.bytes_in(operand):
            return (
                f"only {filled:,} of a matrix's {reading.bytes_in(operand):,} bytes are copied to the device"
            )
    needed = reading.m * reading.n * reading.width
    if download < needed and not run.finished.stopped:
        return f"only {download:,} of the product's {needed:,} bytes are copied back"
    return ""


def _is_plain(run: Observation, job: Job, reading: Reading) -> bool:
    launch, (m, k, n) = job.main, (reading.m, reading.k, reading.n)
    buffers = [reading.left, reading.right, job.result]
    are_full = [one.size // reading.width for one in buffers] == [m * k, k * n, m * n]
    sizes = {m, k, n, *launch.block, *launch.grid}
    writers = {one.name for one in run.record.launches if any(buffer in one.stored for buffer in buffers)}
    is_alone = len(writers) == 1 and len(launch.buffers) == 3
    is_whole = sum(copy.source == job.result for copy in run.record.copies) <= 1
    return (
        are_full and is_alone and is_whole and all(launch.integer(place) in sizes for place in launch.values)
    )


def _has_odd_operands(run: Observation, reading: Reading) -> bool:
    """A failed test alone says little, since the handout's tolerance rejects many right products."""
    return reading.left.number > reading.right.number or _is_one_matrix_twice(run, reading)


def _is_one_matrix_twice(run: Observation, reading: Reading) -> bool:
    left, right = (
        {(copy.address, copy.digest) for copy in run.record.copies if copy.to == operand and copy.digest}
        for operand in (reading.left, reading.right)
    )
    return bool(left) and left == right
