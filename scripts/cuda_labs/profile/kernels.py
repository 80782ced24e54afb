"""The wastes of a whole kernel: in its launch, in its branches, and in loading an element again and again."""

from __future__ import annotations

from ..watched.traffic import WARP, Accesses, Kernel
from .advice import PASS, Advice, work
from .occupancy import Card, Limit, Occupancy

# The cache serves the nine loads of a 3 x 3 stencil about as well as a tile would.
MANY_LOADS = 10
# A branch is worth a sentence if it idles this share of the lanes, for this many instructions in a launch.
IDLING, LONG_ENOUGH = 0.25, 200
FEW_WARPS = 0.25  # of those that a multiprocessor can hold
# With this much for each thread, a grid is small by design, and not because the input is.
MANY_ELEMENTS, MANY_INSTRUCTIONS = 200, 200_000


def advise_on_block(kernel: Kernel) -> Advice | None:
    threads = kernel.shape.threads
    if not (empty := -threads % WARP) or kernel.shape.blocks * threads == 1:
        return None
    return Advice(
        f"A block of {counted(threads, 'thread')} leaves {empty} of a warp's 32 lanes empty",
        "make the block's size a multiple of 32",
        work(kernel) * empty / (threads + empty) if kernel.shape.blocks > 1 else 0,
    )


def advise_on_grid(kernel: Kernel, card: Card) -> Advice | None:
    blocks = kernel.shape.blocks
    if blocks >= card.multiprocessors:
        return None
    cause = f"A grid of {counted(blocks, 'block')} cannot fill the {card.multiprocessors} multiprocessors"
    cause += f" of {card.title}"
    loaded = sum(one.first_uses for one in kernel.select("global", "load"))
    stored = sum(one.lanes * one.fresh for one in kernel.select("global", "store"))
    cure, saving = "share the work among more blocks", work(kernel) * (1 - blocks / card.multiprocessors)
    if (each := max(loaded, stored) / kernel.threads) >= MANY_ELEMENTS:
        return Advice(f"{cause}, and each thread takes {each:,.0f} elements", cure, saving)
    # Here the input may be small after all, so a waste that is certain comes first.
    if kernel.lanes and kernel.lanes.instructions * WARP / kernel.threads >= MANY_INSTRUCTIONS:
        return Advice(
            f"{cause}, and each thread runs long", f"if the real grid is as small, {cure}", saving / 4
        )
    return Advice(cause, "unless it is meant to be small, see that it grows with the real input")


def advise_on_occupancy(kernel: Kernel, occupancy: Occupancy) -> Advice | None:
    if occupancy.limit is Limit.SHARED:
        need = f"A block takes {occupancy.shared_bytes:,} bytes of shared memory"
        cure = "give a block less shared memory, or more threads"
    elif occupancy.limit is Limit.REGISTERS:
        need = f"A thread takes {occupancy.registers} registers"
        cure = "unless a thread is meant to keep many values at hand, let it keep fewer"
    else:
        return None
    if occupancy.blocks == 0:
        cure = "use smaller blocks" if occupancy.limit is Limit.REGISTERS else "use less shared memory"
        return Advice(f"{need}, so {occupancy.card.title} refuses the launch", cure, 100 * work(kernel))
    if occupancy.share > FEW_WARPS or occupancy.blocks_without_limit < 2 * occupancy.blocks:
        return None
    if occupancy.limit is Limit.REGISTERS and kernel.select("shared", "load"):
        return None  # the fastest products of matrices are like that
    return Advice(
        f"{need}, which leaves a multiprocessor {counted(occupancy.warps, 'warp')} to run while others wait",
        cure,
        work(kernel) * (1 - 2 * occupancy.share),
    )


def advise_on_branch(kernel: Kernel) -> Advice | None:
    if not kernel.lanes or not (branch := kernel.lanes.idlest):
        return None
    idle = branch.share * kernel.lanes.instructions
    if branch.share < IDLING or idle < LONG_ENOUGH * kernel.launches:
        return None
    if branch.is_loop:
        cause = "The lanes of a warp leave this loop at different turns, and all wait for the last"
        return Advice(cause, "give neighbouring threads about as many turns", idle, branch.line)
    return Advice(
        "The lanes of a warp part at this branch, and each side waits while the other runs",
        "let whole warps take the same side, or share that side's work among all lanes",
        idle,
        branch.line,
    )


def advise_on_reuse(kernel: Kernel) -> Advice | None:
    loads = kernel.select("global", "load")
    results = _accesses(kernel.select("global", "store") + kernel.select("global", "atomic"))
    # Where stores are about as many, saving the loads gains little.
    if _loads_per_element(loads) < MANY_LOADS or _accesses(loads) < MANY_LOADS * results:
        return None
    cause = f"The kernel loads each element {kernel.loads_per_element:,.0f} times from global memory"
    line = max(loads, key=lambda one: one.lanes * one.fresh).line
    if 2 * _accesses(kernel.select("shared", "store")) >= _accesses(loads):
        return Advice(cause, "it has tiles already, and larger ones would save more of those loads", 0, line)
    if 2 * _accesses([one for one in loads if one.stride is None]) > _accesses(loads):
        cure = "the loads are scattered, so shared memory helps only if all the data fits there"
        return Advice(cause, cure, 0, line)
    spread = {one.array for one in loads if one.stride != 0 or one.cost > one.requests}
    if _loads_per_element([one for one in loads if one.array in spread]) < MANY_LOADS:
        common = [one for one in loads if one.array not in spread]
        return Advice(
            f"{cause}, above all those that a whole warp reads at once",
            "keep those in __constant__ memory, or in a shared tile",
            PASS * sum(one.cost * one.fresh for one in common),
            max(common, key=lambda one: one.lanes).line,
        )
    cure = "tile it: let each block load a tile into shared memory once, and its threads read from there"
    return Advice(cause, cure, PASS * sum(one.fewest * one.fresh for one in loads), line)


def _accesses(sites: list[Accesses]) -> float:
    """Of single threads, without those that only repeat the thread's last."""
    return sum(one.lanes * one.fresh for one in sites)


def _loads_per_element(loads: list[Accesses]) -> float:
    return _accesses(loads) / max(sum(one.first_uses for one in loads), 1)


def counted(number: int, noun: str, plural: str = "s") -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}{plural}"
