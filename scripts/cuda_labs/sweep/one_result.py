"""Which of a program's launches make up one result: each part once, and no warm-up or timed repeat.

The evidence is each launch's grid and arguments, and how it changed the first element behind each pointer.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from .launches import TimedLaunch
from .subject import Wrong


@dataclass(frozen=True)
class Cover:
    """How many blocks one result takes."""

    fewest: int
    most: int  # a grid of N / side + 1 has a spare row and column
    every_kernel: bool  # otherwise a kernel may work in steps of any width, as a scan's second phase does


def one_result(launches: Sequence[TimedLaunch], cover: Cover) -> list[TimedLaunch]:
    """Raises Wrong where the launches do not show it."""
    launches = list(itertools.dropwhile(_only_wakes_the_card, launches)) or launches
    counted = []
    for kernel in dict.fromkeys(launch.kernel for launch in launches):
        own = [launch for launch in launches if launch.kernel == kernel]
        parts = _parts(own, cover, launches)
        if not parts:
            raise Wrong(
                f"the sweep cannot tell whether the {len(own)} launches of {kernel} are parts of one result "
                "or repeats, so it gives no time. Compute the result just once"
            )
        counted += parts
    return counted


def _parts(own: list[TimedLaunch], cover: Cover, everything: Sequence[TimedLaunch]) -> list[TimedLaunch]:
    """Those of one kernel's launches that count, or none if that is not clear."""
    alike: dict[object, list[TimedLaunch]] = {}
    for launch in own:
        alike.setdefault((launch.grid, launch.threads, *(word.value for word in launch.words)), []).append(
            launch
        )
    if any(map(_build_on_each_other, alike.values())):
        return []
    distinct = [repeats[-1] for repeats in alike.values()]
    *earlier, last = distinct
    blocks = sum(launch.blocks for launch in distinct)

    if not earlier:
        # Strips that pass through the same buffers look like repeats.
        may_be_strips = cover.every_kernel and blocks < cover.fewest <= blocks * len(own)
        return [] if may_be_strips else distinct
    if last.blocks >= cover.fewest and all(launch.blocks < cover.fewest for launch in earlier):
        return [last]  # after a small warm-up
    if cover.fewest <= blocks <= cover.most:
        return distinct  # each has its share of the blocks
    if len({launch.line for launch in distinct}) == 1:
        in_steps = _build_on_each_other(distinct) if cover.every_kernel else _in_a_row(distinct, everything)
        if in_steps and (not cover.every_kernel or blocks % cover.fewest == 0):
            return distinct  # a loop, each turn of which goes on from the last
    is_whole = last.blocks >= cover.fewest or not cover.every_kernel
    if is_whole and all(_outcome(launch) == _outcome(last) for launch in earlier):
        return [last]  # the same work in other buffers
    return []


def _only_wakes_the_card(launch: TimedLaunch) -> bool:
    return launch.blocks == 1 and (launch.threads == 1 or not launch.words)


def _build_on_each_other(launches: Sequence[TimedLaunch]) -> bool:
    """Whether one changes an element to something else than an earlier one left there."""
    left: dict[str, str] = {}
    for launch in launches:
        changed = [word for word in launch.words if word.after != word.before]
        if any(left.get(word.value, word.after) != word.after for word in changed):
            return True
        left.update((word.value, word.after) for word in launch.words)
    return False


def _in_a_row(launches: Sequence[TimedLaunch], everything: Sequence[TimedLaunch]) -> bool:
    between = everything[everything.index(launches[0]) : everything.index(launches[-1])]
    return all(launch.kernel == launches[0].kernel for launch in between)


def _outcome(launch: TimedLaunch) -> tuple[object, ...]:
    """Its shape, its numbers, and what it leaves behind each pointer, wherever that points."""
    return (launch.grid, launch.threads, *(word.after or word.value for word in launch.words))
