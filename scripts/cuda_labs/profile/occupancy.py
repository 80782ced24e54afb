"""How many blocks of a launch one multiprocessor holds at once, by the rules of NVIDIA's cuda_occupancy.h."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import Enum

from ..watched.registers import most_threads
from ..watched.traffic import WARP

KB = 1024


@dataclass(frozen=True)
class Card:
    """The limits are those of one multiprocessor."""

    title: str
    architecture: str
    multiprocessors: int
    warps: int
    blocks: int
    shared_bytes: int
    most_shared_in_block: int
    reserved_in_block: int  # bytes of shared memory that CUDA takes for itself
    shared_grain: int
    register_parts: int = 4


CARDS = {
    "a100": Card("an A100", "sm_80", 108, 64, 32, 164 * KB, 163 * KB, KB, 128),
    "a100-slice": Card("a seventh of an A100", "sm_80", 14, 64, 32, 164 * KB, 163 * KB, KB, 128),
    "h100": Card("an H100", "sm_90", 132, 64, 32, 228 * KB, 227 * KB, KB, 128),
    "t4": Card("a T4", "sm_75", 40, 32, 16, 64 * KB, 64 * KB, 0, 256),
    "p100": Card("a P100", "sm_60", 56, 64, 32, 64 * KB, 48 * KB, 0, 256, register_parts=2),
}
DEFAULT_CARD = "a100"


class Limit(Enum):
    """Where several give the same number of blocks, the first is named."""

    THREADS = "threads"
    BLOCKS = "blocks"
    SHARED = "shared memory"
    REGISTERS = "registers"


@dataclass(frozen=True)
class Occupancy:
    card: Card
    threads: int
    shared_bytes: int
    registers: int | None

    @property
    def limits(self) -> dict[Limit, int]:
        """The blocks that each would allow."""
        card, warps = self.card, math.ceil(self.threads / WARP)
        limits = {Limit.THREADS: card.warps // warps, Limit.BLOCKS: card.blocks}
        grains = math.ceil((self.shared_bytes + card.reserved_in_block) / card.shared_grain)
        if self.shared_bytes > card.most_shared_in_block:
            limits[Limit.SHARED] = 0
        elif grains:
            limits[Limit.SHARED] = card.shared_bytes // (grains * card.shared_grain)
        if self.registers and self.threads > most_threads(self.registers):
            limits[Limit.REGISTERS] = 0
        elif self.registers:
            limits[Limit.REGISTERS] = most_threads(self.registers, card.register_parts) // WARP // warps
        return limits

    @property
    def limit(self) -> Limit:
        limits = self.limits
        return min(limits, key=limits.__getitem__)

    @property
    def blocks(self) -> int:
        return self.limits[self.limit]

    @property
    def warps(self) -> int:
        return self.blocks * math.ceil(self.threads / WARP)

    @property
    def share(self) -> float:
        return self.warps / self.card.warps

    @property
    def blocks_without_limit(self) -> int:
        return sorted(self.limits.values())[1]
