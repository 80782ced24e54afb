"""Stop gdb in one thread of a kernel, with no GPU.

It builds the program for the CPU, starts gdb and stops at --at. Without that, it runs `cuda-labs check` and
stops at the first error, in the thread that makes it, or else at the start of the first kernel. Stepping and
breakpoints stay in that thread. Y and Z may be left out. Without --block or --thread, it takes the first that
comes there. docs/trace.md says more.

Exit status: gdb's; 2 it does not build, there is no gdb, or a wrong command line; 3 it needs a real GPU;
4 the place was never reached.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from ..debug.session import NAME, Debuggee, add_stop_arguments, debug, wanted_stop
from ..errors import UsageError, note
from ..files import scratch_directory
from ..watched import command as watched

FAILURE_STATUS = watched.NOT_CHECKED


def spell_out(words: list[str]) -> list[str]:
    return watched.spell_out(words, ("--at", "--block", "--thread", "--input"))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "cuda-labs debug [--at FILE:LINE] [--block X,Y,Z] [--thread X,Y,Z] [--input FILE] "
        "[nvcc's options] SOURCE... [-- ARGUMENTS]"
    )
    add_stop_arguments(parser)
    parser.add_argument("--input", type=Path, metavar="FILE", help="the program's stdin")
    parser.add_argument("--build", action="append", default=[], help=argparse.SUPPRESS)
    parser.add_argument("--argument", action="append", default=[], help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> int:
    stop = wanted_stop(arguments)
    if not arguments.build:
        raise UsageError("name a source file")
    if arguments.input and not arguments.input.is_file():
        raise UsageError(f"--input {arguments.input} is not a file")
    with scratch_directory() as scratch:

        def build(flag: str) -> Path:
            folder = scratch / flag.lstrip("-").replace("=", "-")
            folder.mkdir()
            program, status = watched.build(arguments.build, flag, folder)
            if status:
                note(f"{NAME}: the program was not built")
                sys.exit(watched.NEEDS_GPU if status == watched.NEEDS_GPU else watched.NOT_CHECKED)
            if not program.is_relative_to(scratch):
                raise UsageError(f"name the source of {program.name}, since gdb needs a build of its own")
            return program

        return debug(Debuggee(build, [word[1:] for word in arguments.argument], arguments.input), stop)
