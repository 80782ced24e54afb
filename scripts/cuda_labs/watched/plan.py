"""What the recorder is told to do in a run, and what its trials leave."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .recording import Buffer, Launch, read_events, read_plain


@dataclass(frozen=True)
class Trial:
    """The launches from `first` to `last` on other data. The program's own run is not disturbed by it."""

    first: Launch
    last: Launch
    buffers: Mapping[Buffer, bytes]  # repeated until the buffer is full
    arguments: Mapping[int, bytes] = field(default_factory=dict)  # of `first`


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    ended: bool  # without a fault, a crash or a time limit
    is_lost: bool  # it could not be started, or what it left could not be saved
    printed: bytes
    files: Mapping[int, Path]  # by the buffer's number; a variable may be one that only the trial touched

    def content(self, buffer: Buffer) -> bytes:
        """Empty if no kernel wrote to it."""
        return read_plain(self.files[buffer.number]) if buffer.number in self.files else b""

    def contents_beside(self, buffer: Buffer) -> list[bytes]:
        """Of all else that the kernels wrote to."""
        return [read_plain(file) for number, file in self.files.items() if number != buffer.number]


@dataclass(frozen=True)
class Plan:
    skip: bool = False  # no kernel runs
    typed: bool = False  # the run ends soon after it has read past the end of stdin
    quiet: bool = False  # what it prints is thrown away
    # Of a launch with more threads than this, only a few blocks are checked for races, or are run at all.
    check: int | None = None
    run: int | None = None
    fetches: int | None = None  # the run ends at so many copies to the host in a row
    enough: tuple[int, int] | None = (
        None  # the run ends when, after this launch, so many bytes are copied back
    )
    grid: int | None = None  # every grid gets this side in x and y
    piece: int | None = None  # an allocation is recorded as buffers of so many bytes

    @property
    def most_checked(self) -> float:
        """The threads of the largest launch that is checked whole."""
        return min(limit for limit in (self.check, self.run, math.inf) if limit is not None)

    def write(self, folder: Path, trials: Sequence[Trial] = ()) -> None:
        """Each line is a name and two numbers, as executor/record/plan.h reads them."""
        lines = [(name, 0, 0) for name in ("skip", "typed", "quiet") if getattr(self, name)]
        for name in ("check", "run", "fetches", "grid", "piece"):
            if (number := getattr(self, name)) is not None:
                lines.append((name, number, 0))
        if self.enough:
            lines.append(("enough", *self.enough))
        files: dict[bytes, int] = {}
        for trial in trials:
            lines.append(("trial", trial.first.number, trial.last.number))
            changes = [("buffer", buffer.number, data) for buffer, data in trial.buffers.items()]
            changes += [("argument", place, data) for place, data in trial.arguments.items()]
            lines += [(what, number, files.setdefault(data, len(files))) for what, number, data in changes]
        for data, number in files.items():
            (folder / f"data-{number}").write_bytes(data)
        (folder / "plan").write_text("".join(f"{name} {one} {two}\n" for name, one, two in lines))


def read_outcome(folder: Path, number: int, trial: Trial) -> Outcome:
    """Raises DamagedRecord. A trial that the run never came to has no record."""
    path = folder / f"trial-{number}"
    record = Path(f"{path}-record")
    events = read_events(record) if record.exists() else []
    ends = [words[:1] for event, *words in events if event == "launched"]
    files = {file.name.rpartition("-")[2]: file for file in sorted(folder.glob(f"{path.name}-*"))}
    ended = ends == [["0"]] * (trial.last.number - trial.first.number + 1)
    return Outcome(
        trial,
        ended,
        ["started"] not in events or (ended and ["saved"] not in events),
        read_plain(Path(f"{path}-printed")),
        {int(name): file for name, file in files.items() if name.isdecimal()},
    )
