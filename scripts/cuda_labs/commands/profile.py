"""Say why a kernel is slow, and what to try first, with no GPU.

It builds the program for the CPU and runs it once, so use a small input. It counts each line's memory traffic
as Nsight Compute does, the lanes that branches leave idle, the blocks that a multiprocessor holds, the loads
of each element, and the copies. It predicts no time. A program in which `cuda-labs check` finds errors gets
those findings, and a profile only if they are all races.

Exit status: 0 profiled; 1 errors found; 2 it does not build, it could not be watched, or a wrong command
line; 3 it needs a real GPU or a smaller input; 4 the program failed, or launched no kernel.
"""

from __future__ import annotations

import argparse
import shutil
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from ..errors import Failure, note
from ..files import scratch_directory
from ..needs import find_nvcc
from ..profile.explaining import explain
from ..profile.occupancy import CARDS, DEFAULT_CARD, Card
from ..profile.profile import KernelProfile, Profile
from ..trace.page import write_page
from ..trace.question import Question
from ..trace.records import read_launches
from ..watched import command as watched
from ..watched.lanes import BasicBlock, read_blocks
from ..watched.log import Log
from ..watched.registers import Needs, ask_needs, candidates
from ..watched.traffic import read_copies, read_traffic

NAME = "cuda-labs profile"
FAILURE_STATUS = watched.NOT_CHECKED
AllNeeds = dict[str, set[Needs]]


def spell_out(words: list[str]) -> list[str]:
    return watched.spell_out(words, own=("--json", "--html", "--card", "--grid-from"))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    watched.add_arguments(parser)
    parser.usage = (
        f"{NAME} [--card NAME] [--json FILE] [--html FILE] [nvcc's options] SOURCE... [-- ARGUMENTS]"
    )
    parser.add_argument(
        "--html", type=Path, metavar="FILE", help="also draw each kernel's first launch there"
    )
    parser.add_argument(
        "--card", choices=CARDS, default=DEFAULT_CARD, help="whose limits count (default: %(default)s)"
    )
    # `make profile` chooses a small input, and the grid for it.
    parser.add_argument("--grid-from", choices=("user", "tools"), default="user", help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> int:
    def save(run: watched.Run, profile: Profile | None = None) -> None:
        content: dict[str, object] = {"kernels": []}
        if profile:
            content = {**profile.as_json(), "text": explain(profile)}
        watched.write_json(arguments.json, **run.facts(), card=arguments.card, **content)
        write_page(arguments.html, run, read_launches(run.log) if run.log and profile else [])

    card = CARDS[arguments.card]
    with scratch_directory() as scratch, ThreadPoolExecutor() as pool:
        program = scratch / "program"
        asking: list[Future[AllNeeds]] = []

        def ask_meanwhile(built: Path) -> dict[str, str]:
            shutil.copyfile(built, program)
            asking.append(pool.submit(_ask_nvcc, program, scratch, card))
            return Question(page=True).variables(built) if arguments.html else {}

        flag = "--check=traffic,names" if arguments.html else "--check=traffic"
        done = watched.watch(NAME, arguments, flag, save, ask_meanwhile)
        save(done)
        if not done.log or not done.log.launched or not _deserves_profile(done):
            if done.status == watched.ERRORS:
                note(f"{NAME}: a program with such errors gets no profile; mend them, and run this again")
            return done.status
        if not done.log.records["copied"]:
            save(replace(done, exit_status=None))
            raise Failure(
                "nothing was counted: the program must come from `nvcc-cpu --profile`, and not end by _exit"
            )
        kernels = read_traffic(done.log, _blocks(done.log, program))
        needs = _answer(asking[0], card)

    profiles = []
    for kernel in kernels:
        found = candidates(needs, kernel.signature)
        own_needs = next(iter(found)) if len(found) == 1 else None
        profiles.append(KernelProfile(kernel, own_needs, card, judges_grid=arguments.grid_from == "user"))
    profile = Profile(profiles, read_copies(done.log), done.log.directory)
    save(done, profile)
    if done.log.records["not-profiled"]:
        note(f"{NAME}: Thrust's algorithms and their copies are not counted")
    if done.status == watched.ERRORS:
        note(f"{NAME}: mend the races before you tune anything; the profile is of the program as it is")
    print(f"\n{explain(profile)}")
    return done.status


def _deserves_profile(run: watched.Run) -> bool:
    if run.status == watched.ERRORS:
        return run.exit_status is not None and all(one.kind == "race" for one in run.findings if one.is_error)
    return run.status in (watched.CLEAN, watched.PROGRAM_FAILED)


def _ask_nvcc(program: Path, scratch: Path, card: Card) -> AllNeeds:
    nvcc = find_nvcc()
    return ask_needs(nvcc, program, scratch, card.architecture) if nvcc else {}


def _answer(asking: Future[AllNeeds], card: Card) -> AllNeeds:
    try:
        return asking.result()
    except Failure as error:
        note(f"{NAME}: the registers on {card.title} were not counted: {error}")
        return {}


def _blocks(log: Log, program: Path) -> dict[str, BasicBlock]:
    try:
        return read_blocks(log, program)
    except Failure as error:
        note(f"{NAME}: the busy lanes were not counted: {error}")
        return {}
