"""Exercise 4. Both kernels take (buffer, value, cols, rows, pitch). The check may assert, print or count."""

from __future__ import annotations

import struct
from dataclasses import dataclass
from typing import NamedTuple

from cuda_labs.judge.interface import Buffer, Launch, Observation, Outcome, Trial, WrongValue

from .discover import calls
from .trying import UNTOUCHED, Fault, described, first_difference, require_content, smaller_shapes

ALIGNMENT = 512  # of the rows that cudaMallocPitch gives
VALUE = 7.5


class Extent(NamedTuple):
    cols: int
    rows: int
    pitch: int


def pitched(run: Observation) -> list[str]:
    launches = [one for one in run.record.launches if one.given and len(one.values) >= 4 and one.finished]
    if not launches:
        return []
    fill, check = launches[0], next((one for one in launches if one.name != launches[0].name), None)
    value, *sizes = list(fill.values)[:4]
    own = Extent(*map(fill.integer, sizes))
    cells = Cells(fill.given[0], "d" if len(fill.values[value]) == 8 else "f")
    if own.pitch * own.rows != cells.buffer.size:
        raise Fault(f"the buffer and its pitch are not those of cudaMallocPitch\n{fill}", is_certain=False)

    if not calls(run.program, "cudaMallocPitch"):
        run.program.handin.comments.review.append("4-mallocpitch may not use cudaMallocPitch")

    # The smaller ones have padded rows, so eltPtr must use the pitch.
    extents = [
        own,
        *(Extent(cols, rows, min(own.pitch, 2 * ALIGNMENT)) for cols, rows in smaller_shapes(list(own[:2]))),
    ]
    small = extents[1]
    spoiled = [
        (small, 0, 0),
        (small, small.cols - 1, small.rows - 1),
        (small, small.cols // 2, small.rows // 3),
    ]
    spoiled.append((own, own.cols - 1, own.rows - 1))
    trials = [cells.trial(fill, extent, UNTOUCHED) for extent in extents]
    if check:
        trials += [cells.trial(check, small, cells.value), cells.trial(check, small, cells.filled(small))]
        trials += [
            cells.trial(check, extent, cells.with_a_wrong_one(extent, x, y)) for extent, x, y in spoiled
        ]
    outcomes = run.try_out(trials)

    for extent, outcome in zip(extents, outcomes):
        where = f"{described(fill, list(extent[:2]))}, with a pitch of {extent.pitch} bytes"
        if outcome.ended and outcome.content(cells.buffer) not in (b"", cells.filled(extent)):
            may_take_rows_first = outcome.content(cells.buffer) == cells.filled(
                Extent(extent.rows, extent.cols, extent.pitch)
            )
            detail, wrong = cells.first_wrong(extent, outcome)
            fault = f"{fill.kernel} sets the wrong cells: see the guard, and the pitch in eltPtr"
            raise Fault(f"{fault}\n{detail}\n{where}", not may_take_rows_first, fill, wrong)
        require_content(outcome, cells.buffer, cells.filled(extent), cells.code, where, cells.buffer.size)
    if not check:
        raise Fault(
            "no second kernel checks the buffer on the device", is_certain=len(run.record.launches) == 1
        )

    calm, with_padding, *alarmed = (
        Reaction.of(outcome, cells.buffer) for outcome in outcomes[len(extents) :]
    )
    is_usual = list(map(check.integer, check.values))[1:4] == list(own)
    if not calm.ended or with_padding != calm:
        where = described(check, list(small[:2]))
        raise Fault(f"{check.kernel} objects to a right buffer: see its guard\n{where}", is_usual, check)
    for (extent, x, y), reaction in zip(spoiled, alarmed):
        if reaction == calm or (reaction.ended and len(reaction.printed) < len(calm.printed)):
            where = f"{described(check, list(extent[:2]))}, at {(x, y)}"
            raise Fault(f"{check.kernel} misses a wrong cell\n{where}", is_usual, check)
    return [
        *(described(fill, list(extent[:2])) for extent in extents),
        f"{check}, which catches a wrong cell",
    ]


@dataclass(frozen=True)
class Cells:
    """The grader's contents for the buffer. As an int, the float 7.5 is as good a value as any."""

    buffer: Buffer
    code: str

    @property
    def value(self) -> bytes:
        return struct.pack(self.code, VALUE)

    def filled(self, extent: Extent) -> bytes:
        row = (self.value * extent.cols).ljust(extent.pitch, UNTOUCHED)
        return (row * extent.rows).ljust(self.buffer.size, UNTOUCHED)

    def first_wrong(self, extent: Extent, outcome: Outcome) -> tuple[str, WrongValue]:
        """A cell that is set and should not be has a thread to ask, so it comes first."""
        right, got, width = self.filled(extent), outcome.content(self.buffer), len(self.value)
        size = extent.pitch * (extent.rows + 1)
        are_set = (at for at in range(0, size, width) if got[at : at + width] == self.value)
        strays = (at for at in are_set if right[at : at + width] != self.value)
        offset = next(strays, None) or first_difference(right, got) // width * width
        row, col = offset // extent.pitch, offset % extent.pitch // width
        is_inside = row < extent.rows and col < extent.cols
        state = f"should be {VALUE}, and is not" if is_inside else "is outside the cells, and is set"
        return f"Row {row}, column {col} {state}.", WrongValue(outcome, self.buffer, offset)

    def with_a_wrong_one(self, extent: Extent, col: int, row: int) -> bytes:
        content = bytearray(self.filled(extent))
        struct.pack_into(self.code, content, row * extent.pitch + col * len(self.value), 3.25)
        return bytes(content)

    def trial(self, launch: Launch, extent: Extent, content: bytes) -> Trial:
        value, *sizes = launch.values
        arguments = {value: self.value, **launch.integers(dict(zip(sizes, extent)))}
        return Trial(launch, launch, {self.buffer: content}, arguments)


@dataclass(frozen=True)
class Reaction:
    """All that the checking kernel shows of what it found."""

    ended: bool
    printed: bytes
    written: list[bytes]

    @staticmethod
    def of(outcome: Outcome, checked: Buffer) -> Reaction:
        return Reaction(outcome.ended, outcome.printed, outcome.contents_beside(checked))
