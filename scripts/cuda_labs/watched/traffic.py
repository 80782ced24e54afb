"""The counts of a profiled run: each kernel's launches, lanes and memory traffic, and the copies."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field, replace

from .lanes import WARP as WARP
from .lanes import BasicBlock, Lanes, read_lanes
from .log import Line, Log

UNITS = {"global": "sectors", "shared": "wavefronts"}


@dataclass
class Accesses:
    """The loads, stores or atomics of one instruction in one array, or of one line in one kind of memory."""

    line: Line
    space: str
    kind: str
    array: str  # its address
    requests: int
    lanes: int
    cost: int  # sectors or wavefronts; for atomics, lanes
    fewest: int  # the least that the cost could be; for atomics, the different addresses
    first_uses: int  # global loads and atomics of elements that had none before in the launch
    repeats: int  # requests in which a warp does again what it has just done there
    # Of the most wasteful instruction: the bytes that a lane moves, and how far apart lanes are.
    size: int
    stride_varies: bool
    stride: int | None

    def add(self, other: Accesses) -> None:
        if other.cost * self.fewest > self.cost * other.fewest:
            self.size, self.stride, self.stride_varies = other.size, other.stride, other.stride_varies
        self.requests += other.requests
        self.lanes += other.lanes
        self.cost += other.cost
        self.fewest += other.fewest
        self.first_uses += other.first_uses
        self.repeats += other.repeats

    @property
    def fresh(self) -> float:
        """The share of the requests that are no repeats."""
        return 1 - self.repeats / self.requests

    @property
    def active(self) -> float:
        return self.lanes / self.requests / WARP


@dataclass(frozen=True)
class Shape:
    grid: tuple[int, ...]
    block: tuple[int, ...]
    fixed_shared: int  # the bytes of the shared variables that the launch touched
    sized_shared: int

    @property
    def blocks(self) -> int:
        return math.prod(self.grid)

    @property
    def threads(self) -> int:
        return math.prod(self.block)


@dataclass
class Kernel:
    name: str
    signature: str
    shapes: Counter[Shape] = field(default_factory=Counter)
    sites: list[Accesses] = field(default_factory=list)
    lanes: Lanes | None = None
    was_cut: bool = False  # some warps were counted in parts

    @property
    def shape(self) -> Shape:
        """That in which most threads ran."""
        return max(self.shapes, key=lambda one: self.shapes[one] * one.blocks * one.threads)

    @property
    def launches(self) -> int:
        return sum(self.shapes.values())

    @property
    def threads(self) -> int:
        return sum(count * shape.blocks * shape.threads for shape, count in self.shapes.items())

    @property
    def loads_per_element(self) -> float:
        """Within a launch. It is 0 if there are no loads."""
        loads = self.select("global", "load")
        return sum(one.lanes for one in loads) / max(sum(one.first_uses for one in loads), 1)

    def select(self, space: str, kind: str) -> list[Accesses]:
        return [one for one in self.sites if (one.space, one.kind) == (space, kind)]

    def lines(self) -> dict[Line, list[Accesses]]:
        """The costliest first."""
        lines: dict[Line, list[Accesses]] = {}
        for site in self.sites:
            known = lines.setdefault(site.line, [])
            if same := [one for one in known if (one.space, one.kind) == (site.space, site.kind)]:
                same[0].add(site)
            else:
                known.append(replace(site))
        return dict(sorted(lines.items(), key=lambda item: (-sum(one.cost for one in item[1]), item[0])))


@dataclass
class Upload:
    """Those of one line that bring the device nothing new."""

    line: Line
    came_from_device: bool
    copies: int = 0
    size: int = 0  # of them all


@dataclass(frozen=True)
class CopyTraffic:
    to_device: int
    to_host: int
    again: list[Upload]  # the largest first


def totals(accesses: list[Accesses]) -> dict[str, float]:
    """By the keys of the JSON."""
    sums: dict[str, float] = {}
    for space, unit in UNITS.items():
        for kind in ("load", "store"):
            chosen = [one for one in accesses if (one.space, one.kind) == (space, kind)]
            sums[f"{space}_{kind}_requests"] = sum(one.requests for one in chosen)
            sums[f"{space}_{kind}_{unit}"] = sum(one.cost for one in chosen)
            sums[f"{space}_{kind}_fewest_{unit}"] = sum(one.fewest for one in chosen)
    atomics = [one for one in accesses if one.kind == "atomic"]
    sums["atomic_requests"] = sum(one.requests for one in atomics)
    sums["atomic_collisions"] = sum(one.cost - one.fewest for one in atomics)
    requests = sum(one.requests for one in accesses)
    sums["active_lanes"] = round(sum(one.lanes for one in accesses) / requests / WARP, 4) if requests else 0
    return sums


def read_traffic(log: Log, blocks: dict[str, BasicBlock]) -> list[Kernel]:
    """In the order of their first launches. Without `blocks`, the lanes are not counted."""
    kernels: dict[str, Kernel] = {}
    by_number = {}  # each launch in the source has a number of its own
    for number, sizes, count in log.records["shape"]:
        *sides, fixed, sized = map(int, sizes.split())
        signature = log.signature(number)
        by_number[number] = kernels.setdefault(signature, Kernel(log.kernel(number), signature))
        by_number[number].shapes[Shape(tuple(sides[:3]), tuple(sides[3:]), fixed, sized)] += int(count)
    for number, place, space, kind, array, counts, stride in log.records["traffic"]:
        requests, lanes, cost, fewest, first_uses, repeats, size, varies = map(int, counts.split())
        where = log.line(place), space, kind, array
        spacing = size, bool(varies), int(stride) if stride else None
        by_number[number].sites.append(
            Accesses(*where, requests, lanes, cost, fewest, first_uses, repeats, *spacing)
        )
    for (number,) in log.records["cut"]:
        by_number[number].was_cut = True
    for kernel in kernels.values():
        if blocks and not kernel.was_cut:
            kernel.lanes = read_lanes(log, {key for key, one in by_number.items() if one is kernel}, blocks)
    return list(kernels.values())


def read_copies(log: Log) -> CopyTraffic:
    uploads: dict[tuple[Line, bool], Upload] = {}
    for place, came_from_device, copies, size in log.records["uploaded-again"]:
        key = log.line(place), came_from_device == "1"
        upload = uploads.setdefault(key, Upload(*key))
        upload.copies += int(copies)
        upload.size += int(size)
    to_device, to_host = (sum(int(record[way]) for record in log.records["copied"]) for way in (0, 1))
    return CopyTraffic(to_device, to_host, sorted(uploads.values(), key=lambda one: -one.size))
