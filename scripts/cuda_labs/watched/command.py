"""What `cuda-labs check` and `cuda-labs profile` share: the command line, the build and the run."""

from __future__ import annotations

import argparse
import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..assignment import SCRIPTS
from ..errors import Failure, UsageError, note
from ..files import check_writable, write_whole
from .findings import Finding, find_mistakes, summary
from .log import LOG_VARIABLE, Log

CLEAN, ERRORS, NOT_BUILT, NEEDS_GPU = range(4)

# A run that takes longer tells of its findings on the way, in case it is killed.
PATIENCE_SECONDS = 2


@dataclass(frozen=True)
class Run:
    status: int  # of the command
    findings: list[Finding]
    log: Log | None = None  # if the program was built
    complete: bool = False  # the program ran to its own end


def spell_out(words: list[str]) -> list[str]:
    """argparse would take nvcc's options and the program's for our own."""
    end = words.index("--") if "--" in words else len(words)
    spelled = [
        word
        if word in ("-h", "--help", "--version", "--json")
        or word.startswith("--json=")
        or previous == "--json"
        else f"--build={word}"
        for previous, word in zip(["", *words], words[:end])
    ]
    return spelled + [f"--argument=:{word}" for word in words[end + 1 :]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = f"cuda-labs {parser.prog} [--json FILE] [nvcc's options] SOURCE... [-- ARGUMENTS]"
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the result there")
    parser.add_argument("--build", action="append", default=[], help=argparse.SUPPRESS)
    parser.add_argument("--argument", action="append", default=[], help=argparse.SUPPRESS)


def write_json(path: Path | None, **content: object) -> None:
    if path:
        write_whole(path, json.dumps({"format": 1, **content}, indent=2) + "\n")


def watch(
    name: str,
    arguments: argparse.Namespace,
    flag: str,
    so_far: Callable[[list[Finding]], None] = lambda _: None,
) -> Run:
    """Builds, runs, and prints the findings. `so_far` gets them whenever they have changed."""
    words: list[str] = arguments.build
    if arguments.json:
        if arguments.json.suffix in (".cu", ".cuh", ".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".o"):
            raise UsageError(
                f"--json would overwrite {arguments.json}: name a file for it, as in --json out.json"
            )
        check_writable(arguments.json)
    if not words:
        raise UsageError("name a source file")
    with tempfile.TemporaryDirectory(prefix="cuda-labs-") as scratch:
        if len(words) == 1 and _is_executable(Path(words[0])):
            program = Path(words[0]).absolute()
        else:
            program = Path(scratch) / Path(next((word for word in words if word.endswith(".cu")), "a")).stem
            words = [word for word in words if word not in ("-run", "--run")]
            if status := subprocess.call([str(SCRIPTS / "nvcc-cpu"), flag, *words, "-o", str(program)]):
                return Run(NEEDS_GPU if status == NEEDS_GPU else NOT_BUILT, [])
            if not _is_executable(program):
                raise UsageError("these options build no program")
        command = [str(program), *(word[1:] for word in arguments.argument)]
        return _run(name, command, Path(scratch) / "watch.log", so_far)


def _is_executable(path: Path) -> bool:
    if not path.is_file() or not os.access(path, os.X_OK):
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def _run(name: str, command: list[str], log_path: Path, so_far: Callable[[list[Finding]], None]) -> Run:
    def read() -> tuple[Log, list[Finding]]:
        log = Log(log_path, Path(command[0]), Path.cwd())
        findings = find_mistakes(log)
        so_far(findings)
        return log, findings

    stopped_by = log_bytes = 0
    told: set[str] = set()
    process = None

    def stop(number: int, _: object) -> None:
        nonlocal stopped_by
        stopped_by = number
        if process:
            process.terminate()

    # Before the start, since the program may find a mistake and be stopped before Popen returns.
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    process = subprocess.Popen(command, env={**os.environ, LOG_VARIABLE: str(log_path)})
    with process:
        while True:
            try:
                process.wait(PATIENCE_SECONDS)
                break
            except subprocess.TimeoutExpired:
                if stopped_by:
                    process.kill()
                elif log_path.exists() and log_bytes != (log_bytes := log_path.stat().st_size):
                    for found in {f"{one.message} at {one.place}" for one in read()[1]} - told:
                        note(f"{name}: still running, and found so far: {found}")
                        told.add(found)

    log, findings = read()
    if not log.started:
        raise Failure(f"{Path(command[0]).name} was not built by `nvcc-cpu --check`, or did not start")
    if findings and os.path.sameopenfile(1, 2):
        note("")  # the program's last line may lack its end
    for finding in findings:
        note(finding.text())
    if any(finding.is_error for finding in findings):
        status = ERRORS
    elif log.needs_gpu:
        status = NEEDS_GPU
    else:  # a run that was cut short has not passed
        status = 128 + (stopped_by or -process.returncode) if process.returncode < 0 else CLEAN
    note(f"{name}: {summary(findings)}{_caveat(log, process.returncode)}")
    return Run(status, findings, log, process.returncode >= 0 and not log.needs_gpu)


def _caveat(log: Log, status: int) -> str:
    if log.needs_gpu:
        return f" so far; the rest needs a real GPU: {log.needs_gpu}"
    if status < 0:
        return f", up to where the program was stopped ({signal.strsignal(-status)})"
    ending = f"; the program ended with exit status {status}" if status else ""
    return ending if log.launched else f"{ending}; no kernel was launched (a program's arguments go after --)"
