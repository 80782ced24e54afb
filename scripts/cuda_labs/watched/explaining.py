"""A profile as text: the counts of the costliest lines, and a sentence on each waste."""

from __future__ import annotations

import textwrap
from pathlib import Path

from .traffic import UNITS, WARP, Accesses, Kernel, Shape

MOST_LINES = 8
# Of an A100. The course's slice of one has 14, and an H100 has 132.
MULTIPROCESSORS = 108
# A cost this many times the least is worth a sentence. One sector too many in four reaches it.
WASTEFUL = 1.2
SIDE_BY_SIDE = "let neighbouring threads take neighbouring elements"


def explain(kernel: Kernel, directory: Path) -> str:
    shape = max(kernel.shapes, key=lambda one: kernel.shapes[one] * one.blocks * one.threads)
    launches = sum(kernel.shapes.values())
    grid = f"{_sides(shape.grid)} blocks" if shape.blocks > 1 else "1 block"
    block = f"{_sides(shape.block)} threads" if shape.threads > 1 else "1 thread"
    mostly = ", mostly" if len(kernel.shapes) > 1 else ""
    rows = [f"{kernel.name}: {_count(launches, 'launch', 'es')}{mostly} of {grid} of {block}"]
    rows += map(_sentence, _launch_wastes(shape))
    lines = kernel.lines()
    for line, accesses in list(lines.items())[:MOST_LINES]:
        rows.append(f"  {line.file(directory)}:{line.number}: {line.source().strip()[:100]}")
        for one in sorted(accesses, key=lambda one: (one.space, one.kind)):
            rows.append(f"      {_counts(one)}")
            if why := _waste(one, shape):
                rows.append(_sentence(why))
    if len(lines) > MOST_LINES:
        rows.append(f"  and {_count(len(lines) - MOST_LINES, 'cheaper line')}, which --json lists")
    return "\n".join(rows if lines else [*rows, "  It touches no global or shared memory."])


def _count(number: int, noun: str, plural: str = "s") -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}{plural}"


def _sides(sides: tuple[int, ...]) -> str:
    return " x ".join(map(str, sides)).removesuffix(" x 1").removesuffix(" x 1")


def _sentence(text: str) -> str:
    return textwrap.fill(text, 110, initial_indent="      -> ", subsequent_indent=" " * 9)


def _counts(one: Accesses) -> str:
    if one.kind == "atomic":
        each = f"{one.cost / one.fewest:.1f} lanes at one address"
    else:
        each = (
            f"{one.cost / one.requests:.1f} {UNITS[one.space]} each (fewest {one.fewest / one.requests:.1f})"
        )
    label = f"{one.space} {one.kind}s"
    return f"{label:15}{_count(one.requests, 'request')}, {each}, {one.active:.0%} of lanes active"


def _launch_wastes(shape: Shape) -> list[str]:
    wastes = []
    if empty := -shape.threads % WARP:
        wastes.append(
            f"A block of {_count(shape.threads, 'thread')} leaves {empty} of a warp's 32 lanes empty; "
            "make its size a multiple of 32."
        )
    if shape.blocks < MULTIPROCESSORS:
        wastes.append(
            f"A grid of {_count(shape.blocks, 'block')} cannot fill an A100's {MULTIPROCESSORS} "
            "multiprocessors; unless it is meant to be small, see that it grows with the real input."
        )
    return wastes


def _waste(one: Accesses, shape: Shape) -> str:
    if one.kind == "atomic" and one.cost >= 2 * one.fewest:
        return (
            f"{one.cost / one.fewest:.0f} lanes meet at one address and may have to take turns; "
            "sum within the warp or the block first, and let one thread add the result."
        )
    if one.kind != "atomic" and one.cost >= WASTEFUL * one.fewest:
        cause, cure = _scattering(one, shape) if one.space == "global" else _bank_conflict(one)
        verb = "takes" if one.space == "shared" else "fetches" if one.kind == "load" else "writes to"
        cost, fewest = (f"{count / one.requests:.1f}".removesuffix(".0") for count in (one.cost, one.fewest))
        return f"{cause}, so a warp {verb} {cost} {UNITS[one.space]} where {fewest} would do; {cure}."
    # One lane is the usual way to store a block's result.
    if one.active < 0.5 * min(shape.threads / WARP, 1) and one.lanes > one.requests:
        return "Most lanes of these warps are idle here; give neighbouring threads equal shares of the work."
    return ""


def _scattering(one: Accesses, shape: Shape) -> tuple[str, str]:
    """The cause and the cure."""
    if one.stride is None and one.active <= 0.5:
        return "Idle lanes lie between the active ones", SIDE_BY_SIDE
    if one.stride is None:
        return "The threads' addresses are scattered", SIDE_BY_SIDE
    if (stride := abs(one.stride)) > one.size:
        cause = f"Neighbouring threads are {stride} bytes apart"
        if stride <= 64:
            return cause, f"{SIDE_BY_SIDE}, or give each member of a struct its own array"
        if shape.block[1] > 1:
            return cause, "let threadIdx.x run along the index whose elements are neighbours in memory"
        return cause, SIDE_BY_SIDE
    if stride == 0:
        return "The rows of the block use elements that lie far apart", "pass the data through a shared tile"
    if shape.block[0] * one.size < 32:
        return f"A row of the block covers only {shape.block[0] * one.size} bytes", "widen the block in x"
    return "The elements do not start at a multiple of 32 bytes", "try aligned rows, or a shared tile"


def _bank_conflict(one: Accesses) -> tuple[str, str]:
    if one.stride and (stride := abs(one.stride)) > one.size:
        cure = "pad each row by one element" if stride >= 8 * one.size else SIDE_BY_SIDE
        return f"Neighbouring threads are {stride} bytes apart and meet in the same banks", cure
    return "Several lanes want different words of one bank", "change the length of a row"
