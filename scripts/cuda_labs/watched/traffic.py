"""The memory traffic of a profiled run, for each kernel and each of its lines."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from .log import Line, Log

WARP = 32
UNITS = {"global": "sectors", "shared": "wavefronts"}


@dataclass
class Accesses:
    """One line's loads, stores or atomics in one kind of memory."""

    line: Line
    space: str
    kind: str
    requests: int
    lanes: int
    cost: int  # sectors or wavefronts; for atomics, lanes
    fewest: int  # the least that the cost could be; for atomics, the different addresses
    # Of the most wasteful instruction: the bytes that a lane moves, and how far apart lanes are.
    size: int
    stride: int | None

    def add(self, other: Accesses) -> None:
        if other.cost * self.fewest > self.cost * other.fewest:
            self.size, self.stride = other.size, other.stride
        self.requests += other.requests
        self.lanes += other.lanes
        self.cost += other.cost
        self.fewest += other.fewest

    @property
    def active(self) -> float:
        return self.lanes / self.requests / WARP


@dataclass(frozen=True)
class Shape:
    grid: tuple[int, ...]
    block: tuple[int, ...]

    @property
    def blocks(self) -> int:
        return math.prod(self.grid)

    @property
    def threads(self) -> int:
        return math.prod(self.block)


@dataclass
class Kernel:
    name: str
    shapes: Counter[Shape] = field(default_factory=Counter)
    accesses: list[Accesses] = field(default_factory=list)

    def lines(self) -> dict[Line, list[Accesses]]:
        """The costliest first."""
        lines: dict[Line, list[Accesses]] = {}
        for accesses in self.accesses:
            lines.setdefault(accesses.line, []).append(accesses)
        return dict(sorted(lines.items(), key=lambda item: (-sum(one.cost for one in item[1]), item[0])))

    def as_json(self, directory: Path) -> dict[str, object]:
        return {
            "name": self.name,
            "launches": sum(self.shapes.values()),
            **totals(self.accesses),
            "lines": [
                {"file": line.file(directory), "line": line.number, **totals(accesses)}
                for line, accesses in self.lines().items()
            ],
        }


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


def read_traffic(log: Log) -> list[Kernel]:
    """In the order of their first launches."""
    kernels: dict[str, Kernel] = {}
    for number, sizes, count in log.records["shape"]:
        sides = tuple(map(int, sizes.split()))
        name = log.kernel(number)
        kernels.setdefault(name, Kernel(name)).shapes[Shape(sides[:3], sides[3:])] += int(count)
    for number, place, space, kind, *counts, stride in log.records["traffic"]:
        requests, lanes, cost, fewest, size = map(int, counts)
        new = Accesses(
            log.line(place), space, kind, requests, lanes, cost, fewest, size, int(stride) if stride else None
        )
        known = kernels[log.kernel(number)].accesses
        if same := [one for one in known if (one.line, one.space, one.kind) == (new.line, space, kind)]:
            same[0].add(new)
        else:
            known.append(new)
    return list(kernels.values())
