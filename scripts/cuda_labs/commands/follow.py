"""Run, debug or trace an assignment's kernels or your own, with no GPU (make run, make debug, make trace).

It builds a copy as the grader would, and runs it plainly, under `cuda-labs debug` or under `cuda-labs trace`,
whose options and exit status it has. The input is small, unless --args gives the program's arguments.
"""

from __future__ import annotations

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path

from ..assignment import SCRIPTS
from ..debug.session import Debuggee, add_stop_arguments, debug, wanted_stop
from ..errors import UsageError, note
from ..files import scratch_directory
from ..handin.recipe import checked
from ..student.folder import add_folder_arguments, read_folder
from ..student.small_run import SmallRun, small_run

FAILURE_STATUS = 2
FOR_TRACE = ("element", "kernel", "launch", "html")
NOT_TAKEN = {"run": ("at", "block", "thread", *FOR_TRACE), "debug": FOR_TRACE, "trace": ("at",)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tool", choices=NOT_TAKEN)
    add_folder_arguments(parser)
    add_stop_arguments(parser)
    for name in FOR_TRACE:
        parser.add_argument(f"--{name}", help=f"as in `cuda-labs trace` ({name.upper()}=)")
    parser.add_argument("--args", metavar="WORDS", help="the program's arguments (ARGS=)")
    parser.add_argument(
        "--set", default="", metavar="NAME=N", help="constants or macros to build with (SET=)"
    )


def run(arguments: argparse.Namespace) -> int:
    for name in NOT_TAKEN[arguments.tool]:
        if getattr(arguments, name):
            raise UsageError(f"`make {arguments.tool}` takes no {name.upper()}=")
    try:
        words = None if arguments.args is None else shlex.split(arguments.args)
    except ValueError as error:
        raise UsageError(f"ARGS: {error}") from None
    if arguments.html:
        arguments.html = os.path.abspath(os.path.expanduser(arguments.html))
    if arguments.at:
        arguments.at = Path(arguments.at[0]).name, arguments.at[1]
    with scratch_directory() as scratch:
        small = small_run(read_folder(arguments), scratch, words, checked("constants", arguments.set, "SET"))
        if arguments.tool == "run" and words is not None:  # here, so that its output stays
            return subprocess.call([small.build(None).executable, *words])
        note(f"Running {shlex.join(small.shown)}{'; ARGS= gives other arguments' if words is None else ''}.")
        if arguments.tool == "run":
            with small.stdin.open("rb") as typed:
                return subprocess.call([small.enter(None), *small.words], stdin=typed)
        if arguments.tool == "trace":
            return _trace(small, arguments)
        return debug(Debuggee(small.enter, small.words, small.stdin), wanted_stop(arguments))


def _trace(small: SmallRun, arguments: argparse.Namespace) -> int:
    """With no question, it is the first thread's."""
    options = {name: getattr(arguments, name) for name in FOR_TRACE}
    for name in "block", "thread":
        index = getattr(arguments, name) or (None if arguments.element else [0])
        options[name] = index and ",".join(map(str, index))
    words = [f"--{name}={value}" for name, value in options.items() if value]
    program = small.enter("--check=trace,traffic" if arguments.html else "--check=trace")
    command = [sys.executable, SCRIPTS / "cuda-labs", "trace", *words, program]
    with small.stdin.open("rb") as typed:
        return subprocess.call([*map(str, command), "--", *small.words], stdin=typed)
