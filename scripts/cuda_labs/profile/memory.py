"""Why one line's accesses cost more than they must. The cure depends on what the rest of the kernel does."""

from __future__ import annotations

from ..watched.traffic import UNITS, WARP, Accesses, Kernel
from .advice import PASS, SECTOR_BYTES, Advice

# A cost this many times the least is worth a sentence. One sector too many in four reaches it.
WASTEFUL = 1.2
# A waste below this share of the kernel's sectors and wavefronts is not, as that of a tile's border.
NOTICEABLE = 0.05
# Lanes that are this many elements apart are taken to be in different rows.
SHORTEST_ROW = 8
CROWDED = 16  # atomics for each address, in a launch

SIDE_BY_SIDE = "let neighbouring threads take neighbouring elements"
GAPS, CLOSE_GAPS = "Idle lanes lie between the active ones", "give the work to neighbouring threads"
SWAP = "swap the roles of x and y, so that threadIdx.x runs along a row"


def advise_on_line(one: Accesses, kernel: Kernel) -> Advice | None:
    noticeable = NOTICEABLE * sum(site.cost for site in kernel.sites)
    if one.cost < noticeable:
        return None
    if one.kind == "atomic":
        return _crowding(one, kernel)
    if (one.space, one.kind) == ("global", "store") and one.fresh <= 1 / 8:
        return Advice(
            "A thread stores to the same element again and again",
            "unless other threads must see each value, keep it in a local variable and store it once",
            PASS * one.fewest,
            one.line,
        )
    waste = one.cost - one.fewest
    if one.cost < WASTEFUL * one.fewest or waste < noticeable or _is_usual(one):
        return _idle_lanes(one, kernel)
    cause, cure, matters = (_scattering if one.space == "global" else _bank_conflict)(one, kernel)
    verb = "takes" if one.space == "shared" else "fetches" if one.kind == "load" else "writes to"
    cost, fewest = (f"{count / one.requests:.1f}".removesuffix(".0") for count in (one.cost, one.fewest))
    cause += f", so a warp {verb} {cost} {UNITS[one.space]} where {fewest} would do"
    return Advice(cause, cure, PASS * waste if matters else 0, one.line)


def _is_usual(one: Accesses) -> bool:
    """A warp that spans two rows of its block may want one element of each, and any `if` leaves gaps."""
    return one.space == "global" and one.cost <= 2 * one.fewest and (one.stride == 0 or _has_gaps(one))


def _has_gaps(one: Accesses) -> bool:
    """Whether some lanes are idle, and the others take no more sectors than a whole warp would."""
    whole_warp = WARP * one.size / SECTOR_BYTES + 1
    return one.stride in (None, one.size) and one.active < 0.9 and one.cost <= whole_warp * one.requests


def _crowding(one: Accesses, kernel: Kernel) -> Advice | None:
    if one.cost >= 2 * one.fewest:
        return Advice(
            f"{one.cost / one.fewest:.0f} lanes meet at one address and may have to take turns",
            "combine their values within the warp or the block first, and let one thread do the atomic",
            PASS * (one.cost - one.fewest),
            one.line,
        )
    uses_shared = any(site.space == "shared" for site in kernel.sites)
    if not uses_shared and one.active > 0.5 and one.lanes >= CROWDED * max(one.first_uses, 1):
        return Advice(
            f"Each address gets {one.lanes / max(one.first_uses, 1):,.0f} atomics, which take turns",
            "let each block gather its own in shared memory, and pass on only the totals",
            PASS * one.cost,
            one.line,
        )
    return None


def _idle_lanes(one: Accesses, kernel: Kernel) -> Advice | None:
    active = one.active / min(kernel.shape.threads / WARP, 1)
    # One lane is the usual way to store a block's result.
    if one.lanes == one.requests or 4 * one.requests < sum(site.requests for site in kernel.sites):
        return None
    if active < 0.4 and one.stride is None and one.space == "shared":
        return Advice(GAPS, CLOSE_GAPS, PASS * one.cost * (1 - active), one.line)
    if active < 0.15:
        return Advice(
            "Most lanes of these warps are idle here", "see whether more can share the work", 0, one.line
        )
    return None


def _goes_down_a_column(one: Accesses) -> bool:
    return one.stride is not None and abs(one.stride) >= SHORTEST_ROW * one.size and not one.stride_varies


def _has_swapped_axes(kernel: Kernel) -> bool:
    """A transpose goes down a column in one place and along a row in another, and a swap only moves that."""
    if kernel.shape.block[1] == 1:
        return False
    across = [one for one in kernel.sites if one.kind != "atomic" and _goes_down_a_column(one)]
    along = [one for one in kernel.sites if one.space == "global" and one.stride == one.size]
    if not along and any(one.space == "global" for one in across):
        return True
    reads_a_tile_so = any((one.space, one.kind) == ("shared", "load") for one in across)
    return reads_a_tile_so and any(one.kind == "store" for one in across)


def _scattering(one: Accesses, kernel: Kernel) -> tuple[str, str, bool]:
    """The cause, the cure, and whether it is likely to gain much."""
    block = kernel.shape.block
    if _has_gaps(one) and one.stride is None and kernel.shape.threads >= WARP:
        return GAPS, CLOSE_GAPS, True
    if one.stride is None:
        cure = f"{SIDE_BY_SIDE} or, if the indices come from the data, see whether they can be sorted"
        return "The addresses of the active lanes are scattered", cure, True
    if (stride := abs(one.stride)) > one.size:
        cause = f"Neighbouring threads are {stride} bytes apart"
        if _goes_down_a_column(one) and _has_swapped_axes(kernel):
            return cause, SWAP, True
        if _goes_down_a_column(one) and block[1] > 1:
            return cause, "pass the data through a shared tile, and go along the rows of global memory", True
        if stride <= 4:
            return cause, "the cache serves most of that if a thread goes on to the bytes between", False
        if stride <= 64:
            return cause, f"{SIDE_BY_SIDE} or, if these are structs, give each member its own array", True
        return cause, SIDE_BY_SIDE, True
    if one.stride == 0:
        return "Groups of lanes share elements that lie far apart", "the cache serves most of that", False
    if block[1] > 1 and block[0] * one.size < SECTOR_BYTES:
        return f"A row of the block covers only {block[0] * one.size} bytes", "widen the block in x", True
    cause = "The lanes' elements do not start and end at multiples of 32 bytes"
    return cause, "that is usual beside a border, and the cache serves most of it", False


def _bank_conflict(one: Accesses, kernel: Kernel) -> tuple[str, str, bool]:
    block = kernel.shape.block
    if one.stride_varies:
        return "The threads' distance changes, and they meet in the same banks", SIDE_BY_SIDE, True
    if one.stride and abs(one.stride) % (2 * max(one.size, 4)) == 0:
        cause = f"Neighbouring threads are {abs(one.stride)} bytes apart and meet in the same banks"
        if _goes_down_a_column(one) and _has_swapped_axes(kernel):
            return cause, SWAP, True
        if _goes_down_a_column(one) and (block[1] > 1 or "][" in one.line.source()):
            return cause, f"pad each row by {'one element' if one.size >= 4 else 'four bytes'}", True
        return cause, SIDE_BY_SIDE, True
    if one.stride is not None and block[1] > 1 and block[0] < WARP:
        cause = "A warp spans several rows of the block, and they meet in the same banks"
        cure = "another length of row, or a block that is 32 threads wide, may avoid that"
        return cause, cure, one.cost > 2 * one.fewest
    cure = "where the indices come from the data that is usual, and otherwise another layout avoids it"
    return "Several lanes want different words of one bank", cure, False
