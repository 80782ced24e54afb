"""The launches that make up one product, and how what they leave compares with the right result."""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from cuda_labs.judge.interface import Buffer, Launch, Observation, Outcome, WrongValue

from .matrices import Reading

UNWRITTEN = b"\xa5" * 8  # what a trial puts into the result's buffer
MOST_MULTIPLICATIONS = 2_200_000  # enough for every element at 128
NEVER_WRITTEN = "part of the product is never written{}: see the grid and the guard"
FEW_PLACES = 64  # by which the readings of a job are ranked


@dataclass(frozen=True, eq=False)
class Job:
    """Launches in a row of one kernel on the same buffers: a warm-up, repeats, or the parts of a product."""

    launches: list[Launch]

    @property
    def main(self) -> Launch:
        return max(self.launches, key=lambda launch: sum(launch.stored.values()))

    @property
    def result(self) -> Buffer:
        return max(self.main.stored, key=self.main.stored.__getitem__)

    @property
    def is_sample(self) -> bool:
        return any(launch.blocks_run < launch.blocks for launch in self.launches)

    @property
    def accumulates(self) -> bool:
        """Then it counts on what its result held before."""
        return self.result in self.main.loaded


def most_stored(launches: Sequence[Launch]) -> int:
    """The bytes that they write. In a sample, each block is taken to write as much as the busiest."""
    return sum(
        launch.blocks * launch.most_stored_by_a_block
        if launch.blocks_run < launch.blocks
        else sum(launch.stored.values())
        for launch in launches
    )


def find_jobs(run: Observation) -> Iterator[Job]:
    """A copy between two launches parts their jobs, unless they make bands of one result."""
    rows: list[list[Launch]] = []
    copied_after = {copy.after for copy in run.record.copies}
    for launch in run.record.launches:
        if (
            rows
            and _repeats(rows[-1][-1], launch)
            and (launch.number - 1 not in copied_after or _goes_on(rows[-1], launch))
        ):
            rows[-1].append(launch)
        elif len(launch.buffers) >= 2:
            rows.append([launch])
    for row in rows:
        are_alike = all((one.grid, one.values) == (row[0].grid, row[0].values) for one in row)
        are_timed_repeats = are_alike and len(row) > 3 and not _is_a_part(row[:1])
        job = Job(row[:2] if are_timed_repeats else row)  # two show as much as many
        if job.main.finished and job.main.stored:
            yield job


def _repeats(before: Launch, launch: Launch) -> bool:
    return (before.number + 1, before.kernel, before.given) == (launch.number, launch.kernel, launch.given)


def _goes_on(row: list[Launch], launch: Launch) -> bool:
    """Whether it makes the next band of their result. With another width, it is another product."""
    return _is_a_part(row) and launch.grid[0] == row[0].grid[0]


def _is_a_part(launches: list[Launch]) -> bool:
    return any(most_stored(launches) < buffer.size for buffer in launches[0].stored)


class TrialResult:
    """What a trial of a job has left, under one reading."""

    def __init__(self, job: Job, reading: Reading, outcome: Outcome) -> None:
        self.job, self.reading, self.outcome = job, reading, outcome
        self.got = reading.result(outcome.content(job.result))
        self.blank = 0 if job.accumulates else array(reading.code, UNWRITTEN)[0]
        self.is_complete = outcome.ended and len(self.got) == reading.m * reading.n
        self.places: Sequence[int] = range(len(self.got))  # those that must be right
        if job.is_sample:
            # A trial cannot fill a __device__ array that nothing has touched yet.
            if self.blank not in self.got:
                self.blank = 0
            self.places = self._written_places()

    def _written_places(self) -> list[int]:
        n = self.reading.n
        rows = (
            start for start in range(0, len(self.got), n) if self.got[start : start + n].count(self.blank) < n
        )
        return [place for start in rows for place in range(start, start + n) if self.got[place] != self.blank]

    def _wrong_among(self, count: int) -> tuple[list[int], int]:
        """Of about so many places, those that are wrong, and the count. An odd step meets all columns."""
        step = len(self.places) // count
        places = self.places[:: step if step % 2 else step + 1]
        return [place for place in places if self.got[place] != self.reading.expected(place)], len(places)

    def share_wrong(self) -> float:
        if not self.is_complete or not self.places:
            return 1
        wrong, tried = self._wrong_among(FEW_PLACES)
        return len(wrong) / tried

    def fault(self) -> str:
        """Empty if it is right."""
        if not self.is_complete:
            return "the kernel does not come to its end on the grader's matrices"
        if gap := self._gap():
            return gap
        wrong, tried = self._wrong
        if not wrong:
            return ""
        row, column = divmod(wrong[0], self.reading.n)
        got, expected = self.got[wrong[0]], self.reading.expected(wrong[0])
        detail = (
            f"Row {row}, column {column} is {got:g}, and should be {expected:g}: "
            f"row {row} of the first matrix times column {column} of the second."
        )
        detail += self._part_of_the_sum(wrong)
        if (
            self.reading.code in "fd"
            and any(self.got)
            and all(self.got[place] % 1 == 0 for place in self.places)
        ):
            detail += " No element has a fraction: is the sum or a tile of type int?"
        return f"{len(wrong):,} of {tried:,} elements are wrong\n{detail}"

    @cached_property
    def _wrong(self) -> tuple[list[int], int]:
        return self._wrong_among(max(MOST_MULTIPLICATIONS // self.reading.k, 1))

    def _part_of_the_sum(self, wrong: list[int]) -> str:
        """One element might equal a part of its sum by chance, but not so many."""
        sample = wrong[:: len(wrong) // FEW_PLACES + 1]
        if len(sample) < 8:
            return ""
        for end, step in ("first", 1), ("last", -1):
            counts = set(range(1, self.reading.k))
            for place in sample:
                sums = enumerate(accumulate(self.reading.terms(place)[::step]), 1) if counts else []
                counts &= {count for count, total in sums if total == self.got[place]}
            if counts:
                return f" The wrong ones hold only the {end} {min(counts)} of their {self.reading.k} terms."
        return ""

    def first_wrong(self) -> WrongValue | None:
        if not self.is_complete:
            return None
        has_a_gap = not self.job.is_sample and self._gap()
        places = [self.got.index(self.blank)] if has_a_gap else self._wrong[0]
        if not places:
            return None
        reading, result = self.reading, self.job.result
        row, column = divmod(places[0], reading.n)
        pitch = result.size // reading.m if reading.pitched else reading.n * reading.width
        side = reading.n if reading.m == reading.k == reading.n and not reading.pitched else 0
        return WrongValue(self.outcome, result, row * pitch + column * reading.width, side)

    def _gap(self) -> str:
        """In a sample, the grid is too small if it falls short even if each block does as the busiest."""
        if self.job.is_sample:
            if most_stored(self.job.launches) < len(self.got) * self.reading.width or not self.places:
                return NEVER_WRITTEN.format("")
        elif self.blank and self.blank in self.got:
            row, column = divmod(self.got.index(self.blank), self.reading.n)
            return NEVER_WRITTEN.format(f", first in row {row}, column {column}")
        return ""

    def reaches_the_edges(self) -> bool:
        """A sample holds the blocks at the grid's far ends, so it should write the last row and column."""
        m, n = self.reading.m, self.reading.n
        return not self.job.is_sample or (
            any(place // n == m - 1 for place in self.places)
            and any(place % n == n - 1 for place in self.places)
        )
