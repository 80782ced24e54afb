"""Exercise 4. Both kernels take (buffer, value, cols, rows, pitch). The check may assert, print or count."""

from __future__ import annotations

import struct
from dataclasses import dataclass
from typing import NamedTuple

from cuda_labs.judge.interface import Buffer, Launch, Observation, Outcome, Trial

from .discover import calls
from .trying import UNTOUCHED, Fault, described, require_content, smaller_shapes

ALIGNMENT = 512  # of the rows that cudaMallocPitch gives


class Layout(NamedTuple):
    cols: int
    rows: int
    pitch: int


def pitched(run: Observation) -> list[str]:
    launches = [one for one in run.record.launches if one.given and len(one.values) >= 4 and one.finished]
    if not launches:
        return []
    fill, check = launches[0], next((one for one in launches if one.name != launches[0].name), None)
    value, *sizes = list(fill.values)[:4]
    own = Layout(*map(fill.integer, sizes))
    cells = Cells(fill.given[0], "d" if len(fill.values[value]) == 8 else "f")
    if own.pitch * own.rows != cells.buffer.size:
        raise Fault(f"the buffer and its pitch are not those of cudaMallocPitch\n{fill}", is_certain=False)

    if not calls(run.program, "cudaMallocPitch"):
        run.program.handin.comments.review.append("4-mallocpitch may not use cudaMallocPitch")

    # The smaller ones have padded rows, so eltPtr must use the pitch.
    layouts = [
        own,
        *(Layout(cols, rows, min(own.pitch, 2 * ALIGNMENT)) for cols, rows in smaller_shapes(list(own[:2]))),
    ]
    small = layouts[1]
    spoiled = [
        (small, 0, 0),
        (small, small.cols - 1, small.rows - 1),
        (small, small.cols // 2, small.rows // 3),
    ]
    spoiled.append((own, own.cols - 1, own.rows - 1))
    trials = [cells.trial(fill, layout, UNTOUCHED) for layout in layouts]
    if check:
        trials += [cells.trial(check, small, cells.value), cells.trial(check, small, cells.filled(small))]
        trials += [
            cells.trial(check, layout, cells.with_a_wrong_one(layout, x, y)) for layout, x, y in spoiled
        ]
    outcomes = run.try_out(trials)

    for layout, outcome in zip(layouts, outcomes):
        where = f"{described(fill, list(layout[:2]))}, with a pitch of {layout.pitch} bytes"
        if outcome.ended and outcome.content(cells.buffer) not in (b"", cells.filled(layout)):
            raise Fault(
                f"{fill.kernel} sets the wrong cells: see the guard, and the pitch in eltPtr\n{where}"
            )
        require_content(outcome, cells.buffer, cells.filled(layout), cells.code, where, cells.buffer.size)
    if not check:
        raise Fault(
            "no second kernel checks the buffer on the device", is_certain=len(run.record.launches) == 1
        )

    calm, with_padding, *alarmed = (
        Reaction.of(outcome, cells.buffer) for outcome in outcomes[len(layouts) :]
    )
    is_usual = list(map(check.integer, check.values))[1:4] == list(own)
    if not calm.ended or with_padding != calm:
        where = described(check, list(small[:2]))
        raise Fault(f"{check.kernel} objects to a right buffer: see its guard\n{where}", is_usual)
    for (layout, x, y), reaction in zip(spoiled, alarmed):
        if reaction == calm or (reaction.ended and len(reaction.printed) < len(calm.printed)):
            where = f"{described(check, list(layout[:2]))}, at {(x, y)}"
            raise Fault(f"{check.kernel} misses a wrong cell\n{where}", is_usual)
    return [
        *(described(fill, list(layout[:2])) for layout in layouts),
        f"{check}, which catches a wrong cell",
    ]


@dataclass(frozen=True)
class Cells:
    """The grader's contents for the buffer. As an int, the float 7.5 is as good a value as any."""

    buffer: Buffer
    code: str

    @property
    def value(self) -> bytes:
        return struct.pack(self.code, 7.5)

    def filled(self, layout: Layout) -> bytes:
        row = (self.value * layout.cols).ljust(layout.pitch, UNTOUCHED)
        return (row * layout.rows).ljust(self.buffer.size, UNTOUCHED)

    def with_a_wrong_one(self, layout: Layout, col: int, row: int) -> bytes:
        content = bytearray(self.filled(layout))
        struct.pack_into(self.code, content, row * layout.pitch + col * len(self.value), 3.25)
        return bytes(content)

    def trial(self, launch: Launch, layout: Layout, content: bytes) -> Trial:
        value, *sizes = launch.values
        arguments = {value: self.value, **launch.integers(dict(zip(sizes, layout)))}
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
