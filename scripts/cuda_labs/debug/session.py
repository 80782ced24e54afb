"""Finds the place to stop at, and hands the terminal to gdb."""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from ..child import run_child
from ..errors import Failure, note
from ..files import scratch_directory
from ..needs import advice, command_for
from ..options import cuda_index
from ..watched import command as watched
from ..watched.log import LOG_VARIABLE, NOT_THE_USERS
from .stops import ANY, Stop, at_error, for_gdb

NAME = "cuda-labs debug"
CHECKED, UNOPTIMISED = "--check", "--check=debug"


@dataclass(frozen=True)
class Debuggee:
    build: Callable[[str], Path]  # by one of those two flags of nvcc-cpu
    arguments: list[str]
    input: Path | None = None  # its stdin


def add_stop_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--at", type=_place, metavar="FILE:LINE", help="the line to stop at")
    parser.add_argument("--block", type=cuda_index, metavar="X,Y,Z", help="the block to stop in")
    parser.add_argument("--thread", type=cuda_index, metavar="X,Y,Z", help="the thread to stop in")


def _place(word: str) -> tuple[str, int]:
    if not (match := re.fullmatch(r"(.+):([1-9][0-9]{0,8})", word)):
        raise argparse.ArgumentTypeError(f"{word!r} is not a place such as life.cu:12")
    return match[1], int(match[2])


def wanted_stop(arguments: argparse.Namespace) -> Stop:
    return Stop([arguments.at] if arguments.at else [], arguments.block or ANY, arguments.thread or ANY)


def debug(subject: Debuggee, stop: Stop) -> int:
    _require_gdb()
    if not subject.input and not sys.stdin.isatty():  # which then holds commands for gdb
        subject = replace(subject, input=Path(os.devnull))
    if not stop.lines:
        run = _check(subject)
        if found := _stop_after(run, stop):
            return _run_gdb(subject, found)
        return run.status or watched.PROGRAM_FAILED
    return _run_gdb(subject, stop)


def _require_gdb() -> None:
    if not shutil.which("gdb"):
        raise Failure(f"there is no gdb here.\n{advice(command_for('gdb'))}")
    if run_child(["gdb", "-nx", "-batch", "-ex", "python import json"]).problem:
        raise Failure(
            f"this gdb was built without Python, so another is needed.\n{advice(command_for('gdb'))}"
        )


def _check(subject: Debuggee) -> watched.Run:
    words = [f":{word}" for word in subject.arguments]
    options = argparse.Namespace(json=None, build=[str(subject.build(CHECKED))], argument=words)
    with _reading(subject.input):
        return watched.watch("cuda-labs check", options, CHECKED, lambda _: None)


@contextmanager
def _reading(path: Path | None) -> Iterator[None]:
    own = os.dup(0)
    if path:
        with path.open("rb") as file:
            os.dup2(file.fileno(), 0)
    try:
        yield
    finally:
        os.dup2(own, 0)
        os.close(own)


def _stop_after(run: watched.Run, wanted: Stop) -> Stop | None:
    """Ctrl-C ends a long check, and leaves the errors that it has found so far."""
    error = next((one for one in run.findings if one.is_error and one.line.number), None)
    if not run.log or (run.status >= 128 and not error):
        return None
    if error and (wanted.block, wanted.thread) == (ANY, ANY):
        note(f"{NAME}: going to the error at {error.place}")
        return at_error(error, run.log)
    if error:
        note(f"{NAME}: going to {error.place}, the line of the first error, in the thread that you chose")
        return replace(wanted, lines=[for_gdb(error.line)])
    if starts := run.log.kernel_starts():
        note(f"{NAME}: with no error to stop at, going to the start of the first kernel")
        return replace(wanted, lines=list(map(for_gdb, starts)))
    note(f"{NAME}: there is no error and no kernel to stop at; name a line with --at")
    return None


def _run_gdb(subject: Debuggee, stop: Stop) -> int:
    program = subject.build(UNOPTIMISED)
    with scratch_directory() as scratch:
        environment = {
            **os.environ,
            "SHELL": "/bin/sh",  # through which gdb starts the program
            LOG_VARIABLE: str(scratch / "watch.log"),
            "CUDA_LABS_DEBUGGER": str(subject.input or ""),
            "CUDA_LABS_STOP": json.dumps({**asdict(stop), "not_the_users": NOT_THE_USERS.pattern}),
        }
        script = Path(__file__).with_name("inside_gdb.py")
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for gdb
        command = ["gdb", "-q", "-x", str(script), "--args", str(program), *subject.arguments]
        return subprocess.call(command, env=environment)
