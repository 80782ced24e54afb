"""A profile as text: the counts with a sentence on each waste, the copies, and what to try first."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..watched.log import Line
from ..watched.traffic import UNITS, Accesses, Kernel
from .advice import Advice
from .kernels import counted
from .occupancy import Limit, Occupancy
from .profile import KernelProfile, Profile

MOST_LINES = 8
WIDTH = 110

CUT = (
    "A thread ran too long to be matched with the rest of its warp. So the lanes were not counted, and "
    "the requests below are too many. Use a smaller input."
)
CANNOT_TELL = "The profile cannot tell what to try first, since not all of the work was counted."
NOTHING_FIRST = (
    "Nothing to try first: no waste above is large beside the rest of the work. "
    "The profile does not judge the arithmetic or the algorithm."
)


def explain(profile: Profile) -> str:
    parts: list[Iterable[str]] = []
    for one in profile.kernels:
        rows = list(_kernel(one, profile.directory))
        if len(profile.kernels) > 1 and (first := one.first_to_try()):
            rows.append(_fact("first", f"{_at(first, profile.directory)}: {first.cure}".lstrip(" :")))
        parts.append(rows)
    parts += [_copies(profile), _first_to_try(profile)]
    return "\n\n".join("\n".join(rows) for rows in parts)


def _kernel(profile: KernelProfile, directory: Path) -> Iterator[str]:
    kernel = profile.kernel
    yield _heading(kernel)
    yield from _sentences(profile.on_block, profile.on_grid)
    yield _fact("occupancy", _occupancy(profile.occupancy))
    yield from _sentences(profile.on_occupancy)
    yield _fact("lanes", _lanes(kernel, directory))
    yield from _sentences(profile.on_branch)
    if kernel.loads_per_element:
        yield _fact("reuse", f"{kernel.loads_per_element:,.1f} global loads for each element that is loaded")
    yield from _sentences(profile.on_reuse)
    for line, pairs in list(profile.on_lines.items())[:MOST_LINES]:
        yield _quoted(line, directory)
        for one, advice in sorted(pairs, key=lambda pair: (pair[0].space, pair[0].kind)):
            yield f"      {_counts(one)}"
            yield from _sentences(advice)
    if len(profile.on_lines) > MOST_LINES:
        yield f"  and {counted(len(profile.on_lines) - MOST_LINES, 'cheaper line')}, which --json lists"
    if not profile.on_lines:
        yield "  It touches no global or shared memory."


def _heading(kernel: Kernel) -> str:
    shape = kernel.shape
    grid = f"{_sides(shape.grid)} blocks" if shape.blocks > 1 else "1 block"
    block = f"{_sides(shape.block)} threads" if shape.threads > 1 else "1 thread"
    mostly = ", mostly" if len({(one.grid, one.block) for one in kernel.shapes}) > 1 else ""
    return f"{kernel.name}: {counted(kernel.launches, 'launch', 'es')}{mostly} of {grid} of {block}"


def _sides(sides: tuple[int, ...]) -> str:
    return " x ".join(map(str, sides)).removesuffix(" x 1").removesuffix(" x 1")


def _occupancy(occupancy: Occupancy) -> str:
    limit = "the number of blocks" if occupancy.limit is Limit.BLOCKS else occupancy.limit.value
    registers = "registers were not counted"
    if occupancy.registers:
        registers = f"a thread has {occupancy.registers} registers"
    return (
        f"{occupancy.share:.0%} on {occupancy.card.title}: {counted(occupancy.blocks, 'block')} on each "
        f"multiprocessor, limited by {limit}\n"
        f"a block has {occupancy.shared_bytes:,} bytes of shared memory, and {registers}"
    )


def _lanes(kernel: Kernel, directory: Path) -> str:
    if not kernel.lanes:
        return CUT if kernel.was_cut else "not counted"
    busy = f"{kernel.lanes.busy:.0%} busy, over all the code that runs"
    if not (branch := kernel.lanes.idlest):
        return busy
    kind = "loop" if branch.is_loop else "branch"
    idles = f"{branch.share:.0%} wait because of the {kind} at {branch.line.name(directory)}"
    return f"{busy}\n{idles}\n{branch.line.source().strip()[:90]}"


def _counts(one: Accesses) -> str:
    if one.kind == "atomic":
        each = f"{one.cost / one.fewest:.1f} lanes at one address"
    else:
        each = (
            f"{one.cost / one.requests:.1f} {UNITS[one.space]} each (fewest {one.fewest / one.requests:.1f})"
        )
    label = f"{one.space} {one.kind}s"
    return f"{label:15}{counted(one.requests, 'request')}, {each}, {one.active:.0%} of lanes active"


def _copies(profile: Profile) -> Iterator[str]:
    copies = profile.copies
    row = f"copies: {copies.to_device:,} bytes to the device, {copies.to_host:,} to the host"
    if copies.again:
        row += f"; {sum(one.size for one in copies.again):,} were uploaded again unchanged"
    yield row
    for advice in profile.on_copies[:MOST_LINES]:
        if advice.line:
            yield _quoted(advice.line, profile.directory)
        yield from _sentences(advice)


def _first_to_try(profile: Profile) -> list[str]:
    if not (first := profile.first_to_try()):
        is_whole = profile.kernels and not any(one.kernel.was_cut for one in profile.kernels)
        return _wrapped(NOTHING_FIRST if is_whole else CANNOT_TELL, "", "")
    kernel, advice = first
    where = f" in {kernel}" if kernel else ""
    return _wrapped(f"Try first,{where}{_at(advice, profile.directory)}: {advice.cure}.", "", "")


def _at(advice: Advice, directory: Path) -> str:
    return f" at {advice.line.name(directory)}" if advice.line else ""


def _fact(label: str, text: str) -> str:
    indent = " " * 13
    rows = [row for part in text.split("\n") for row in _wrapped(part, indent, indent)]
    return f"  {label:11}" + "\n".join(rows).lstrip()


def _quoted(line: Line, directory: Path) -> str:
    return f"  {line.file(directory)}:{line.number}: {line.source().strip()[:100]}"


def _sentences(*advices: Advice | None) -> list[str]:
    return [row for advice in advices if advice for row in _wrapped(advice.sentence, "      -> ", " " * 9)]


def _wrapped(text: str, first: str, others: str) -> list[str]:
    return textwrap.wrap(
        text,
        WIDTH,
        initial_indent=first,
        subsequent_indent=others,
        break_long_words=False,
        break_on_hyphens=False,
    )
