"""The traced launches in a log, as executor/trace writes them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum

from ..watched.log import Log
from .layout import Type, read_types
from .question import Index


@dataclass(frozen=True, eq=False)
class Memory:
    """An allocation or a variable."""

    start: int
    size: int
    allocation: int  # from 1, or 0 for a variable
    is_shared: bool
    title: str


NO_MEMORY = Memory(0, 0, 0, False, "memory outside every array")


class Role(Enum):
    """As in executor/include/cuda_host/names.h."""

    PARAMETER, CONST_PARAMETER, STRUCT_PARAMETER, VARIABLE, DYNAMIC_SHARED, LOCAL, MOVING_LOCAL = range(7)


@dataclass(frozen=True)
class Name:
    text: str
    role: Role
    memory: Memory
    start: int
    type: Type  # of a variable as a whole, and else of what is pointed at


@dataclass(frozen=True)
class Step:
    """One instruction's load or store. An atomic is one of each."""

    place: str
    write: bool
    atomic: bool
    memory: Memory
    address: int
    size: int
    raw: bytes  # empty outside every array
    order: int  # of a store, among those of the run
    # For a load from shared memory: the store that filled it, and the global load just before that.
    put_by: int | None = None
    put_at: str = ""
    put_to: int = 0
    put_number: int = 0  # among the stores of that thread
    source: Step | None = None


@dataclass(frozen=True)
class Steps:
    fields: list[str]
    has_loads: bool  # a page gets only the stores of most threads
    left_out: int  # at the end, for want of room
    memories: dict[str, Memory]

    def __iter__(self) -> Iterator[Step]:
        return (_step(text.split(), self.memories) for text in self.fields)


def _step(words: list[str], memories: dict[str, Memory]) -> Step:
    place, kind, memory, address, size, order, raw, *put = words
    return Step(
        place,
        kind in "wW",
        kind in "RW",
        memories[memory],
        int(address),
        int(size),
        bytes.fromhex(raw[1:]),
        int(order),
        int(put[0]) if put else None,
        put[1] if put else "",
        int(put[2]) if put else 0,
        int(put[3]) if put else 0,
        _step(put[4:], memories) if put[4:] else None,
    )


@dataclass(frozen=True)
class WarpRequest:
    """The lanes of one warp at one instruction, as `cuda-labs profile` counts them."""

    block: Index
    warp: int
    cost: int
    fewest: int
    lanes: dict[int, Step]

    @property
    def first(self) -> Step:
        return next(iter(self.lanes.values()))


@dataclass
class TracedLaunch:
    number: int  # in the whole run
    kernel: str
    nth: int  # of that kernel
    grid: Index
    block: Index
    found: tuple[Index, int] | None  # the block and the thread that answer the question
    targets: list[range]  # the addresses of what was asked for
    memories: dict[str, Memory]
    has_all_stores: bool  # for a page
    requests: list[WarpRequest] = field(default_factory=list)
    names: list[Name] = field(default_factory=list)
    threads: dict[tuple[Index, int], Steps] = field(default_factory=dict)

    def thread_index(self, thread: int) -> Index:
        width, height, _ = self.block
        return thread % width, thread // width % height, thread // (width * height)


def spell(index: Index, size: Index) -> str:
    """As the checker does."""
    if size[2] > 1:
        return "({},{},{})".format(*index)
    return f"({index[0]},{index[1]})" if size[1] > 1 else str(index[0])


def index_of(words: list[str]) -> Index:
    return int(words[0]), int(words[1]), int(words[2])


def read_launches(log: Log) -> list[TracedLaunch]:
    types = read_types(log)
    memories = {"0": NO_MEMORY}
    for number, start, size, allocation, space, title in log.records["memory"]:
        memories[number] = Memory(
            int(start), int(size), int(allocation), space == "shared", log.filled_in(title).strip("`")
        )
    launches = {}
    for number, kernel, nth, shape, found, has_all_stores, *targets in log.records["trace"]:
        launches[number] = TracedLaunch(
            int(number),
            log.kernel(kernel),
            int(nth),
            index_of(shape.split()),
            index_of(shape.split()[3:]),
            (index_of(found.split()), int(found.split()[3])) if found else None,
            [range(int(start), int(start) + int(size)) for start, size in map(str.split, targets)],
            memories,
            has_all_stores == "1",
        )
    # A launch that was killed has the following, and no record of its own.
    for number, text, role, memory, start, its_type in log.records["name"]:
        if number in launches:
            name = Name(text, Role(int(role)), memories[memory], int(start), types[its_type])
            launches[number].names.append(name)
    for number, block, thread, kept, left_out, *fields in log.records["thread"]:
        if number in launches:
            steps = Steps(fields, kept == "all", int(left_out), memories)
            key = index_of(block.split()), int(thread)
            known = launches[number].threads.get(key)  # the answer's block comes twice on a page
            launches[number].threads[key] = known if known and known.has_loads else steps
    for number, block, counts, *fields in log.records["request"]:
        if number in launches:
            warp, cost, fewest = map(int, counts.split())
            lanes = {lane: _step(text.split(), memories) for lane, text in enumerate(fields) if text}
            launches[number].requests.append(WarpRequest(index_of(block.split()), warp, cost, fewest, lanes))
    return list(launches.values())
