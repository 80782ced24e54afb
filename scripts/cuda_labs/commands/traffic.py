"""Profile an assignment's kernels, or your own, on a small input (make profile).

It builds them as the grader would, and runs them under `cuda-labs profile`, whose exit status it has.
"""

from __future__ import annotations

import argparse
import os
import re
from pathlib import Path

from ..assignment import ROOT, Assignment
from ..child import Finished
from ..errors import Failure, note
from ..files import scratch_directory
from ..handin.solution import write_own_handin
from ..starter.profiling import profile_first_case
from ..student.folder import add_folder_arguments, read_folder
from ..sweep.copies import Copies
from ..sweep.plan import SweepPlan, load_plan
from ..sweep.profiler import Profiler
from ..sweep.subject import Refused, Wrong

FAILURE_STATUS = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder_arguments(parser)
    parser.add_argument("--block", default="", metavar="N", help="the side of a block (BLOCK=)")


def run(arguments: argparse.Namespace) -> int:
    if arguments.block not in ("", *map(str, range(1, 33))):
        raise Failure(f"BLOCK must be a whole number from 1 to 32, not {arguments.block!r}")
    folder = read_folder(arguments)
    if "cases" in folder.assignment.section("grading"):
        with scratch_directory() as scratch:
            return _tell(profile_first_case(folder.assignment, folder.source, scratch))
    plan = load_plan(folder.assignment)
    if not plan.small:
        raise Failure(f'"sweep" in {folder.assignment.name}/assignment.json has no "small" problem')
    with scratch_directory() as scratch:
        if folder.source:
            copies = Copies(folder.assignment, plan, folder.source, "cpu", scratch, counting=True)
        else:
            copies = _with_our_lines(folder.assignment, plan, scratch)
        profiler = Profiler(copies)
        problem = plan.small[0]
        side = int(arguments.block or _own_side(copies) or problem.shapes()[0][plan.side])
        note(f"Profiling {problem.name}, with blocks of {side} × {side} threads; BLOCK=N tries another side.")
        try:
            done = profiler.run(problem, plan.with_side(problem, side)).finished
        except (Refused, Wrong) as error:
            raise Failure(str(error)) from None
    return _tell(done)


def _tell(done: Finished) -> int:
    note(done.stderr.rstrip())
    # What the program itself prints would only be times of the CPU.
    print(
        re.sub(r"(?s)\A.*?\n(?=\S[^\n]*: [\d,]+ launch)", "", done.stdout, count=1)
        if done.status == 0
        else done.stdout,
        end="",
    )
    return done.status if done.status >= 0 else FAILURE_STATUS


def _own_side(copies: Copies) -> int:
    values = copies.handin.constants.values
    return next((values[name] for name in copies.plan.constants.values() if name in values), 0)


def _with_our_lines(assignment: Assignment, plan: SweepPlan, scratch: Path) -> Copies:
    """The hand-in is joined from several files, so its lines are not those that a reader of ours sees."""
    source = write_own_handin(assignment, scratch / "ours")
    for joined in source.glob("*.cu"):
        if (own := assignment.directory / joined.name).is_file():
            main = b'#include "handin/main.cpp"\n' if b"int main(" in joined.read_bytes() else b""
            joined.write_bytes(own.read_bytes() + main)
    copies = Copies(assignment, plan, source, "cpu", scratch, counting=True, is_ours=True)
    copies.source = Path()
    known = copies.machine.environment.get("CPATH") or os.environ.get("CPATH")
    copies.machine.environment["CPATH"] = os.pathsep.join(
        filter(None, [str(assignment.directory), str(ROOT), known])
    )
    return copies
