"""Finds the matrix products in a run, and tries each on the grader's own matrices."""

from __future__ import annotations

import math
import operator
import random
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations, product

from cuda_labs.handin.recorded import Survey
from cuda_labs.handin.self_report import reported_failure
from cuda_labs.watched.recording import Buffer, Launch, Outcome, Trial

TYPES = {"f": "float", "i": "int", "d": "double", "q": "long"}
UNWRITTEN = b"\xa5" * 8
LEAST_REUSE = 1.5  # tiles of 2 x 2 reach 2
MOST_JOBS, MOST_MULTIPLICATIONS = 6, 8_000_000


@dataclass(frozen=True)
class Job:
    """Launches in a row of one kernel on the same buffers: a warm-up, repeats, or parts of a product."""

    first: Launch
    last: Launch
    main: Launch
    result: Buffer


@dataclass(frozen=True)
class Reading:
    """What a job may mean: `left` is m x k and `right` is k x n, of elements of type `code`."""

    left: Buffer
    right: Buffer
    code: str
    m: int
    k: int
    n: int
    pitched: bool = False  # each matrix's rows are spread evenly over its buffer
    transposed: Buffer | None = None  # an operand that the program turns over before the launch

    @property
    def width(self) -> int:
        return array(self.code).itemsize

    def operand(self, buffer: Buffer) -> bytes:
        """Small numbers, whose product is exact in any order of summation. Halves show a sum in an int."""
        values = [(v % 16 - 3) / 2 if self.code in "fd" else v % 16 - 3 for v in range(256)]
        noise = random.Random(buffer.number).randbytes(self.k * (self.m if buffer == self.left else self.n))
        return array(self.code, map(values.__getitem__, noise)).tobytes()

    def stored_rows(self, buffer: Buffer) -> int:
        rows, columns = (self.m, self.k) if buffer == self.left else (self.k, self.n)
        return columns if buffer == self.transposed else rows

    def laid_out(self, buffer: Buffer) -> bytes:
        dense, rows = self.operand(buffer), self.stored_rows(buffer)
        length = len(dense) // rows
        pitch = buffer.size // rows if self.pitched else length
        return b"".join(dense[row * length : (row + 1) * length].ljust(pitch, b"\0") for row in range(rows))

    def result(self, content: bytes) -> bytes:
        length = self.n * self.width
        pitch = len(content) // self.m if self.pitched else length
        return b"".join(content[row * pitch : row * pitch + length] for row in range(self.m))


@dataclass(frozen=True, eq=False)
class Product:
    launch: Launch
    sizes: tuple[int, ...]
    described: str
    fault: str  # empty if it is right
    reuse: float
    waste: str  # empty if its tiles save loads
    squares: bool = False  # both operands are copies of one matrix, which may be meant

    @property
    def tile(self) -> int:
        x, y = self.launch.block[:2]
        return max(x, y) if y > 1 or x <= 32 else math.isqrt(x)

    @property
    def fits(self) -> bool:
        return all(size % self.tile == 0 for size in self.sizes)

    @property
    def size_text(self) -> str:
        return " x ".join(map(str, self.sizes if len(set(self.sizes)) > 1 else self.sizes[:2]))


@dataclass(frozen=True)
class Products:
    """Those of one kernel in one run."""

    survey: Survey
    each: list[Product]
    void: str = ""

    @property
    def right(self) -> bool:
        return bool(self.each) and not any(one.fault for one in self.each)

    @property
    def fit(self) -> bool:
        return all(one.fits for one in self.each)

    @property
    def tile(self) -> int:
        return self.each[0].tile

    @property
    def sizes(self) -> set[int]:
        return {size for one in self.each for size in one.sizes}

    @property
    def grids(self) -> set[tuple[int, ...]]:
        return {one.launch.grid for one in self.each}

    @property
    def has_exact_grid(self) -> bool:
        return all(max(one.launch.grid) * one.tile == max(one.sizes) for one in self.each)


def pooled_matrix_bytes(survey: Survey) -> int:
    """The size of one matrix, if two or all three share an allocation. Otherwise 0."""
    if not survey.record.launches:
        return 0
    busiest = max(survey.record.launches, key=lambda launch: launch.bytes_loaded)
    sizes = [buffer.size for buffer in busiest.buffers]
    piece, rest = divmod(sum(sizes), 3)
    is_square = any(math.isqrt(piece // width) ** 2 * width == piece for width in (4, 8))
    return piece if is_square and not rest and sorted(sizes) in ([3 * piece], [piece, 2 * piece]) else 0


def find_products(survey: Survey) -> Products:
    """Of a plain kernel and a tiled one side by side, the tiled one counts."""
    jobs = list(_jobs(survey))
    fetched = [job for job in jobs if survey.stopped or survey.record.fetched(job.result, job.last)]
    if jobs and not fetched:
        return Products(survey, [], "no kernel computed the result: what they write is never copied back")
    tiled = [job for job in fetched if job.main.shared_loaded] or fetched
    distinct = {(str(job.main), job.result.size, *job.main.values.values()): job for job in reversed(tiled)}
    readings = {job.first.number: list(_readings(survey, job)) for job in distinct.values()}
    chosen = sorted(distinct.values(), key=lambda job: job.first.number)[:MOST_JOBS]

    trials: dict[tuple[object, ...], Trial] = {}
    for job in chosen:
        blank = {} if job.result in job.main.loaded else {job.result: UNWRITTEN}
        for one in readings[job.first.number]:
            if _key(job, one) not in trials:
                data = {buffer: one.laid_out(buffer) for buffer in (one.left, one.right)}
                trials[_key(job, one)] = Trial(job.first, job.last, {**data, **blank})
    outcomes = dict(zip(trials, survey.try_out(list(trials.values()))))

    kernels: dict[str, list[Product]] = {}
    for job in chosen:
        results = [(*_compare(job, one, outcomes[_key(job, one)]), one) for one in readings[job.first.number]]
        _, fault, reading = min(results, key=lambda result: result[0]) if results else (0, "", None)
        kernels.setdefault(job.main.kernel.partition("<")[0], []).append(
            _product(survey, job, reading, fault)
        )
    candidates = [Products(survey, products) for products in kernels.values()]
    return max(candidates, key=lambda products: products.right, default=Products(survey, []))


def _key(job: Job, reading: Reading) -> tuple[object, ...]:
    """Both orders of two square operands need only one trial."""
    rows = reading.pitched and frozenset(map(reading.stored_rows, (reading.left, reading.right)))
    return job.first.number, reading.code, reading.m * reading.k, reading.k * reading.n, rows


def _jobs(survey: Survey) -> Iterator[Job]:
    rows: list[list[Launch]] = []
    copied_after = {copy.after for copy in survey.record.copies}
    for launch in survey.record.launches:
        before = rows[-1][-1] if rows else launch
        follows = before.number + 1 == launch.number and before.number not in copied_after
        if follows and (before.kernel, before.given) == (launch.kernel, launch.given):
            rows[-1].append(launch)
        elif len(launch.buffers) >= 2:
            rows.append([launch])
    for row in rows:
        main = max(row, key=lambda launch: sum(launch.stored.values()))
        repeats = all((one.grid, one.values) == (main.grid, main.values) for one in row) and len(row) > 3
        if main.finished and main.stored:
            result = max(main.stored, key=main.stored.__getitem__)
            yield Job(row[0], row[1] if repeats else row[-1], main, result)


def _readings(survey: Survey, job: Job) -> Iterator[Reading]:
    operands = [buffer for buffer in job.main.buffers if buffer != job.result]
    operands.sort(key=lambda buffer: (buffer not in job.main.loaded, -buffer.size))
    record, found = survey.record, set()
    # Every type is tried. The one that its parameters name comes first, to describe a wrong product.
    kernel = re.escape(job.main.kernel.partition("<")[0].strip())
    codes = sorted(
        TYPES, key=lambda code: not survey.program.mentions(rf"{kernel}\s*\([^)]*{TYPES[code]}[ const]*\*")
    )
    layouts = [True] * survey.program.mentions("cudaMallocPitch") + [False]
    turned = [None, *operands[:2] * (_transposes(survey.program.code) and not _fails_its_test(survey))]
    for left, right in permutations(operands[:2], 2):
        allocated = left.size, right.size, job.result.size
        moved = (
            record.filled(left, job.first),
            record.filled(right, job.first),
            record.fetched(job.result, job.last),
        )
        for code in codes:
            width = array(code).itemsize
            # A buffer may have room to spare, as for the largest size or for doubles.
            widths = [
                value
                for value in map(job.main.integer, job.main.values)
                if 0 < value**2 * width <= min(allocated)
            ]
            shapes = [(n, n, n) for n in widths if n * n * width in (moved[0], allocated[0] // 2)]
            a, b, c = (size // width for size in allocated)
            if (m := math.isqrt(a * c // max(b, 1))) and a // m * (c // m) == b and a % m == c % m == 0:
                shapes.append((m, a // m, c // m))
            for shape, pitched, transposed in product(shapes, layouts, turned):
                if (reading := Reading(left, right, code, *shape, pitched, transposed)) not in found:
                    found.add(reading)
                    yield reading


def _transposes(code: str) -> bool:
    """Whether a line is like `t[j * n + i] = b[i * n + j]`. Without one, a turned operand is a mistake."""
    copies = re.findall(r"(\[[^;=]*\])\s*=\s*\w+(\[[^;=]*\])\s*;", code)
    indices = ([re.findall(r"\w+", side) for side in sides] for sides in copies)
    return any(
        to[0] == source[-1] != source[0] == to[-1] for to, source in indices if len(to) == len(source) > 1
    )


def _fails_its_test(survey: Survey) -> bool:
    """Only the program knows which operand it means to be turned."""
    complains = survey.finished.problem or reported_failure(survey.finished.stdout + survey.finished.stderr)
    return bool(complains) and not (survey.stopped or survey.record.is_sample)


def _compare(job: Job, reading: Reading, outcome: Outcome) -> tuple[float, str]:
    """The share of elements that are wrong, and a line that says so."""
    m, k, n = reading.m, reading.k, reading.n
    content = reading.result(outcome.content(job.result))
    if not outcome.ended or len(content) < m * n * reading.width:
        return 1, "the kernel does not come to its end on the grader's matrices"
    got = array(reading.code, content)
    left, right = (array(reading.code, reading.operand(one)) for one in (reading.left, reading.right))
    share = job.main.blocks_run / job.main.blocks
    blank = 0 if job.result in job.main.loaded else array(reading.code, UNWRITTEN)[0]
    unwritten = got.count(blank) if blank or share < 1 else 0
    if m * n - unwritten < m * n * (1 if share == 1 else 0.9 * share):
        row, column = divmod(got.index(blank), n)
        where = f", first in row {row}, column {column}" if share == 1 else ""
        return 1 - 1e-9, f"part of the product is never written{where}: see the grid and the guard"
    places = [place for place, value in enumerate(got) if value != blank] if share < 1 else range(m * n)
    places = places[:: len(places) * k // MOST_MULTIPLICATIONS | 1]

    def expected(place: int) -> float:
        i, j = divmod(place, n)
        row = left[i::m] if reading.transposed == reading.left else left[i * k : (i + 1) * k]
        column = right[j * k : (j + 1) * k] if reading.transposed == reading.right else right[j::n]
        return float(sum(map(operator.mul, row, column)))

    if not (wrong := [place for place in places if got[place] != expected(place)]):
        return 0, ""
    row, column = divmod(wrong[0], n)
    detail = f"Row {row}, column {column} is {got[wrong[0]]:g}, and should be {expected(wrong[0]):g}."
    if reading.code in "fd" and any(got) and all(got[place] % 1 == 0 for place in places):
        detail += " No element has a fraction: is the sum or a tile of type int?"
    return len(wrong) / len(places), f"{len(wrong):,} of {len(places):,} elements are wrong\n{detail}"


def _product(survey: Survey, job: Job, reading: Reading | None, fault: str) -> Product:
    launch, record = job.main, survey.record
    if not reading:
        fault = f"{launch.kernel} is not given two matrices and one for their product"
        return Product(launch, (1, 1, 1), survey.command, fault, 0, fault)
    m, k, n, width = reading.m, reading.k, reading.n, reading.width
    for buffer, needed in ((reading.left, m * k * width), (reading.right, k * n * width)):
        if (filled := record.filled(buffer, job.first)) < needed:
            fault = f"only {filled:,} of a matrix's {needed:,} bytes are copied to the device"
    sources = [
        {(copy.address, copy.digest) for copy in record.copies if copy.to == buffer and copy.digest}
        for buffer in (reading.left, reading.right)
    ]
    if not survey.stopped and (fetched := record.fetched(job.result, job.last)) < m * n * width:
        fault = f"only {fetched:,} of the product's {m * n * width:,} bytes are copied back"

    # Counted for the elements that this launch made, since it may be a part or a sample of the whole.
    made = min(launch.stored[job.result], m * n * width * launch.blocks_run / launch.blocks)
    loads = [launch.loaded.get(buffer, 0) for buffer in (reading.left, reading.right)]
    reuse = made * k / max(*loads, 1)
    waste = ""
    if not all(loads) or launch.shared_loaded <= sum(loads):
        waste = f"{launch.kernel} does not take both operands from tiles in shared memory"
    elif reuse < LEAST_REUSE:
        waste = f"its tiles save no loads: each value from global memory serves {reuse:.2g} products"
    sample = f", on {launch.blocks_run} of its blocks" * (launch.blocks_run < launch.blocks)
    turned = {reading.left: ", the first transposed", reading.right: ", the second transposed", None: ""}
    shapes = f"{m} x {k} by {k} x {n}{turned[reading.transposed]}"
    described = f"{survey.command}\n  {launch} on {TYPES[reading.code]} matrices, {shapes}{sample}"
    return Product(
        launch, (m, k, n), described, fault, reuse, waste, bool(sources[0]) and sources[0] == sources[1]
    )
