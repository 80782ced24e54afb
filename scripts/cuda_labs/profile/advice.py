"""A waste, its cure, and a weight by which wastes are ranked.

Weights are in instructions of a warp. They follow the rates of an A100 roughly, and only serve to tell a
large waste from a small one.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace

from ..watched.log import Line
from ..watched.traffic import Kernel

SECTOR_BYTES = 32
PASS = 4  # a sector from the cache, a wavefront, or an atomic's turn
BYTE_OF_MEMORY = 0.4  # that is not in the cache
BYTE_OF_COPY = 22  # between the host and the device
# What would save less than this share of all the work is not worth trying first.
WORTHWHILE = 0.1


@dataclass(frozen=True)
class Advice:
    cause: str
    cure: str
    saving: float = 0  # none, if it may well be as the author meant it
    line: Line | None = None

    @property
    def sentence(self) -> str:
        return f"{self.cause}; {self.cure}."


def work(kernel: Kernel) -> float:
    """The weight of all that the kernel does."""
    loaded = sum(one.first_uses * one.size for one in kernel.select("global", "load"))
    stored = sum(one.fewest * SECTOR_BYTES * one.fresh for one in kernel.select("global", "store"))
    instructions = kernel.lanes.instructions if kernel.lanes else 0
    return instructions + PASS * sum(one.cost for one in kernel.sites) + BYTE_OF_MEMORY * (loaded + stored)


def best(advices: list[Advice], all_work: float) -> Advice | None:
    """That which saves most, if it is worthwhile. A cure that mends several lines has all their savings."""
    savings: Counter[str] = Counter()
    for advice in advices:
        savings[advice.cure] += round(advice.saving)
    top = max(advices, key=lambda advice: (savings[advice.cure], advice.saving), default=None)
    if not top or savings[top.cure] <= WORTHWHILE * all_work:
        return None
    return replace(top, saving=savings[top.cure])
