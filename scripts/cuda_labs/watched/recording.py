"""What executor/record/recorder.cpp saw of a run: its buffers, copies and launches."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import Failure
from .log import without_template

RECORD_VARIABLE = "CUDA_LABS_RECORD"
EVENTS = ("buffer", "copy", "set", "launch", "algorithm", "launched", "host", "started", "saved")


class DamagedRecord(Failure):
    """No part of such a record is evidence."""

    def __init__(self, damage: str) -> None:
        super().__init__(
            f"the record of its launches {damage}: see that TMPDIR has room, "
            "and that the program leaves alone the files and memory that are not its own"
        )


@dataclass(frozen=True)
class Buffer:
    number: int
    size: int  # in bytes, as are all amounts here
    on_host_too: bool  # managed or pinned


@dataclass(frozen=True)
class Copy:
    after: int  # this many launches
    to: Buffer | None  # None is the host's own memory
    source: Buffer | None
    size: int
    digest: str  # empty for a cudaMemset
    address: str  # of the source

    @property
    def is_from_the_host(self) -> bool:
        return not self.source or self.source.on_host_too

    @property
    def is_download(self) -> bool:
        return not self.is_from_the_host and (not self.to or self.to.on_host_too)


@dataclass
class Launch:
    number: int  # from 1
    kernel: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    given: list[Buffer]  # those that its arguments point into
    values: dict[int, bytes]  # its other arguments, by their place
    host_accesses_before: int
    is_algorithm: bool = False  # one of Thrust's, which is recorded as a launch of one thread
    finished: bool = False
    blocks_run: int = 0
    storing_threads: int = 0
    shared_loaded: int = 0
    most_stored_by_a_block: int = 0
    loaded: dict[Buffer, int] = field(default_factory=dict)
    stored: dict[Buffer, int] = field(default_factory=dict)

    @property
    def blocks(self) -> int:
        return math.prod(self.grid)

    @property
    def threads(self) -> int:
        return self.blocks * math.prod(self.block)

    @property
    def name(self) -> str:
        """The kernel's, without a template's arguments."""
        return without_template(self.kernel).strip()

    @property
    def computes(self) -> bool:
        """Whether it reads more than it writes, which a kernel that only copies does not."""
        return self.bytes_loaded > sum(self.stored.values())

    @property
    def buffers(self) -> list[Buffer]:
        return list(dict.fromkeys([*self.given, *self.loaded, *self.stored]))

    @property
    def bytes_loaded(self) -> int:
        return sum(self.loaded.values()) + self.shared_loaded

    def integer(self, place: int) -> int:
        return int.from_bytes(self.values[place], sys.byteorder, signed=True)

    def integers(self, changed: Mapping[int, int]) -> dict[int, bytes]:
        """New values for the arguments at these places, as a Trial takes them."""
        return {
            place: value.to_bytes(len(self.values[place]), sys.byteorder) for place, value in changed.items()
        }

    def __str__(self) -> str:
        grid, block = (
            "x".join(map(str, size if size[2] > 1 else size[:2])) for size in (self.grid, self.block)
        )
        return f"{self.kernel}<<<{grid}, {block}>>>"


@dataclass
class Record:
    launches: list[Launch] = field(default_factory=list)
    copies: list[Copy] = field(default_factory=list)
    buffers: list[Buffer] = field(default_factory=list)
    host_accesses: int = 0  # the loads and stores of the host's own code

    @property
    def bytes_loaded(self) -> int:
        return sum(launch.bytes_loaded for launch in self.launches)

    @property
    def bytes_stored(self) -> int:
        return sum(sum(launch.stored.values()) for launch in self.launches)

    def events(self) -> list[Launch | Copy]:
        """In the order of time."""
        events: list[Launch | Copy] = [*self.launches, *self.copies]
        return sorted(events, key=lambda event: event.after if isinstance(event, Copy) else event.number)

    @property
    def is_sample(self) -> bool:
        """Whether the plan left blocks of a launch out."""
        return any(one.finished and one.blocks_run < one.blocks for one in self.launches)

    def filled(self, buffer: Buffer, launch: Launch) -> int:
        """How much of it the host or an earlier kernel had written by then."""
        if buffer.on_host_too:
            return buffer.size
        earlier = [copy for copy in self.copies if copy.after < launch.number and copy.digest]
        copied = sum(copy.size for copy in earlier if copy.to == buffer)
        return copied + sum(one.stored.get(buffer, 0) for one in self.launches[: launch.number - 1])

    def fetched(self, buffer: Buffer, launch: Launch) -> int:
        """How much of what the launch left there is copied away, before another kernel writes over it."""
        if buffer.on_host_too:
            return buffer.size
        writers = [one for one in self.launches[launch.number :] if buffer in one.stored]
        end = next((one.number for one in writers if one.kernel != launch.kernel), math.inf)
        return sum(
            copy.size for copy in self.copies if copy.source == buffer and launch.number <= copy.after < end
        )


def read_plain(path: Path) -> bytes:
    """The program may have put anything there, or nothing."""
    return path.read_bytes() if path.is_file() and not path.is_symlink() else b""


def read_record(path: Path) -> Record:
    """Raises DamagedRecord, unless it holds all that the recorder wrote."""
    record = Record()
    for number, event in enumerate(read_events(path), 2):
        try:
            _add_event(record, *event)
        except (ValueError, IndexError):
            raise DamagedRecord(f"is garbled at line {number}") from None
    return record


def read_events(path: Path) -> list[list[str]]:
    """The words of each line but the first, which has the length: see executor/record/record_file.h."""
    if not (content := read_plain(path)):
        raise DamagedRecord("is missing or empty")
    if not (length := re.match(rb"length\t(\d{19})\n", content)):
        raise DamagedRecord("is garbled at line 1")
    if content.rfind(b"\n") + 1 < int(length[1]):
        raise DamagedRecord("is cut off")
    # A run may be stopped within a line, which the length then does not count.
    events = [line.split("\t") for line in content.decode(errors="replace").split("\n")[1:-1]]
    for number, (event, *_) in enumerate(events, 2):
        if event not in EVENTS:
            raise DamagedRecord(f"is garbled at line {number}")
    return events


def _add_event(record: Record, event: str, *words: str) -> None:
    def buffer(number: int) -> Buffer:
        if number < 1:
            raise ValueError(number)
        return record.buffers[number - 1]

    def place(word: str) -> Buffer | None:
        return buffer(int(word)) if int(word) else None

    def numbers(text: str) -> tuple[int, int, int]:
        one, two, three = map(int, text.split())
        return one, two, three

    if event == "buffer":
        record.buffers.append(Buffer(len(record.buffers) + 1, int(words[0]), bool(int(words[1]))))
    elif event in ("copy", "set"):
        size, digest = int(words[2]), words[3] if event == "copy" else ""
        record.copies.append(
            Copy(len(record.launches), place(words[0]), place(words[1]), size, digest, words[4])
        )
    elif event == "launch":
        given = list(filter(None, map(place, words[3].split())))
        values = {index: bytes.fromhex(word) for index, word in enumerate(words[4:]) if word}
        shape = numbers(words[1]), numbers(words[2])
        record.launches.append(
            Launch(len(record.launches) + 1, words[0], *shape, given, values, record.host_accesses)
        )
    elif event == "algorithm":
        record.launches[-1].is_algorithm = True
    elif event == "launched":
        last = record.launches[-1]
        last.finished = True
        last.blocks_run, last.storing_threads, last.shared_loaded = map(int, words[1:4])
        last.most_stored_by_a_block = int(words[4])
        for number, loaded, stored in map(numbers, words[5:]):
            if loaded:
                last.loaded[buffer(number)] = loaded
            if stored:
                last.stored[buffer(number)] = stored
    elif event == "host":
        record.host_accesses = int(words[0])
