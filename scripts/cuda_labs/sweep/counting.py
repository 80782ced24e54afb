"""Adds to each row of a sweep what its shape costs in memory traffic, counted on a small input."""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..assignment import ROOT, SCRIPTS
from ..child import run_child
from ..errors import Failure, note
from ..student.folder import Folder
from .copies import Copies
from .plan import Problem, Shape, SweepPlan
from .profiler import Profiler
from .results import TRAFFIC, Timing, save_counts
from .subject import Refused, Wrong


def add_counts(folder: Folder, plan: SweepPlan, rows: list[Timing], sources: Path, scratch: Path) -> None:
    """The times are what the assignment asks for, so a failure here is only a note."""
    rows = [row for row in rows if row.status == "ok" and not row.counts]
    if not plan.small or not rows:
        return
    note("Counting each shape's memory traffic on a small input, with no GPU.")
    try:
        place, is_ours = scratch / "counts", not folder.source
        profiler = Profiler(
            Copies(folder.assignment, plan, sources, "cpu", place, counting=True, is_ours=is_ours)
        )
        contrast = None if folder.source else _build_contrast(folder, plan, scratch)
        runs = [_small_run(plan, row) for row in rows]
        first, *others = dict.fromkeys(runs)

        def count(run: tuple[int, Shape]) -> dict[str, int]:
            return _count(profiler, plan.small[run[0]], run[1], contrast)

        counts = {first: count(first)}  # alone, since it builds what the others share
        with ThreadPoolExecutor(int(os.environ.get("JOBS") or 2)) as pool:
            counts |= zip(others, pool.map(count, others))
    except (Failure, Refused, Wrong) as error:
        return note(f"The sweep has no counts: {error}")
    for row, run in zip(rows, runs):
        row.counts, row.counted_on = counts[run], plan.small[run[0]].name
        save_counts(folder.sweep, plan, row)


def _small_run(plan: SweepPlan, row: Timing) -> tuple[int, Shape]:
    """The place of the row's small problem, and its shape there: only the block's side is the row's."""
    places = {
        problem.name: place
        for some in (plan.problems, plan.quick_problems)
        for place, problem in enumerate(some)
    }
    place = min(places[row.problem], len(plan.small) - 1)
    return place, plan.with_side(plan.small[place], row.shape[plan.side])


def _count(profiler: Profiler, problem: Problem, shape: Shape, contrast: Path | None) -> dict[str, int]:
    profile = profiler.run(problem, shape)
    if not profile.kernels:
        raise Failure(f"`{profile.command}` cannot be profiled, and `make profile` says why")
    counts = {key: sum(kernel[key] for kernel in profile.kernels) for key in TRAFFIC}
    requests = [sum(kernel[key] for key in TRAFFIC if key.endswith("requests")) for kernel in profile.kernels]
    lanes = sum(kernel["active_lanes"] * count for kernel, count in zip(profile.kernels, requests))
    counts["active_lanes_percent"] = round(100 * lanes / max(sum(requests), 1))
    if contrast and (kernels := profiler.run(problem, shape, contrast).kernels):
        counts["contrast_load_sectors"] = sum(kernel["global_load_sectors"] for kernel in kernels)
    return counts


def _build_contrast(folder: Folder, plan: SweepPlan, scratch: Path) -> Path | None:
    """An installation has no sources of our programs, and so no contrast."""
    if not plan.contrast or not (folder.assignment.directory / "Makefile").is_file():
        return None
    sources, executable = plan.contrast["sources"].split(), scratch / "contrast"
    command: list[str | Path] = [
        SCRIPTS / "nvcc-cpu",
        "--check=traffic",
        f"-I{ROOT}",
        *sources,
        "-o",
        executable,
    ]
    if (done := run_child(command, cwd=folder.assignment.directory)).problem:
        raise Failure(f"cannot build {sources[0]}:\n{done.tail()}")
    return executable
