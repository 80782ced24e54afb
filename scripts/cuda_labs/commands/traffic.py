"""Profile an assignment's kernels, or your own, on a small input (make profile).

It builds them as the grader would, and runs them under `cuda-labs profile`, whose exit status it has.
"""

from __future__ import annotations

import argparse

from ..errors import Failure, note
from ..files import scratch_directory
from ..profile.occupancy import CARDS, DEFAULT_CARD
from ..starter.profiling import profile_first_case
from ..student.folder import add_folder_arguments, read_folder
from ..sweep.copies import small_copies, usual_side
from ..sweep.profiler import ProfiledRun, Profiler
from ..sweep.subject import Refused, Wrong
from ..watched.command import CLEAN, ERRORS

FAILURE_STATUS = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder_arguments(parser)
    parser.add_argument("--block", default="", metavar="N", help="the side of a block (BLOCK=)")
    parser.add_argument("--card", default="", metavar="NAME", help="whose limits count (CARD=)")


def run(arguments: argparse.Namespace) -> int:
    if arguments.block not in ("", *map(str, range(1, 33))):
        raise Failure(f"BLOCK must be a whole number from 1 to 32, not {arguments.block!r}")
    if (card := arguments.card or DEFAULT_CARD) not in CARDS:
        raise Failure(f"CARD must be one of {', '.join(CARDS)}, not {card!r}")
    folder = read_folder(arguments)
    if "cases" in folder.assignment.section("grading"):
        with scratch_directory() as scratch:
            return _tell(profile_first_case(folder.assignment, folder.source, scratch, card))
    with scratch_directory() as scratch:
        copies = small_copies(folder.assignment, folder.source, scratch)
        plan = copies.plan
        profiler = Profiler(copies)
        problem = plan.small[0]
        side = int(arguments.block or usual_side(copies, problem))
        note(f"Profiling {problem.name}, with blocks of {side} × {side} threads; BLOCK=N tries another side.")
        try:
            profiled = profiler.run(problem, plan.with_side(problem, side), card=card)
        except (Refused, Wrong) as error:
            raise Failure(str(error)) from None
    return _tell(profiled)


def _tell(profiled: ProfiledRun) -> int:
    done = profiled.finished
    note(done.stderr.rstrip())
    if profiled.text and done.status in (CLEAN, ERRORS):
        print(profiled.text)  # what the program itself prints would only be times of the CPU
    else:
        print(done.stdout, end="")
    return done.status if done.status >= 0 else FAILURE_STATUS
