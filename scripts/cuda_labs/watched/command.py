"""What `cuda-labs check` and `cuda-labs profile` share: the command line, the build and the run."""

from __future__ import annotations

import argparse
import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ..assignment import SCRIPTS
from ..errors import Failure, UsageError, note
from ..files import check_writable, write_whole
from .findings import Finding, find_mistakes, summary
from .log import Log
from .process import End, run_to_end
from .progress import Progress
from .registers import find_oversized_blocks

CLEAN, ERRORS, NOT_CHECKED, NEEDS_GPU, PROGRAM_FAILED = range(5)

SOURCE_SUFFIXES = (".cu", ".cuh", ".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".o")


@dataclass(frozen=True)
class Run:
    status: int = NOT_CHECKED  # of the command
    findings: list[Finding] = field(default_factory=list)
    log: Log | None = None  # if the program has run
    exit_status: int | None = None  # the program's, if it was watched to its own end

    def facts(self) -> dict[str, object]:
        """For the JSON."""
        return {
            "complete": self.exit_status is not None,
            "exit_status": self.exit_status,
            "launched": bool(self.log and self.log.launched),
        }


def spell_out(words: list[str], own: tuple[str, ...] = ("--json",)) -> list[str]:
    """argparse would take nvcc's options and the program's for our own. Each of `own` takes a value."""
    end = words.index("--") if "--" in words else len(words)
    spelled = [
        word
        if word in ("-h", "--help", "--version") or word.partition("=")[0] in own or previous in own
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
    save: Callable[[Run], None],
    variables: Callable[[Path], dict[str, str]] = lambda program: {},
) -> Run:
    """Builds, runs with these variables in its environment, and prints the findings.

    `save` gets a run whenever it has new findings, and if it fails: no earlier result must pass for this one.
    """
    _check_options(arguments)
    run = Run()

    def save_so_far(findings: list[Finding]) -> None:
        nonlocal run
        run = Run(findings=findings, log=read_log())
        save(run)

    def read_log() -> Log:
        return Log(log_path, program, Path.cwd())

    try:
        with tempfile.TemporaryDirectory(prefix="cuda-labs-") as scratch:
            log_path = Path(scratch, "watch.log")
            program, status = build(arguments.build, flag, Path(scratch))
            if status:
                note(f"{name}: the program was not built, so nothing was checked")
                return Run(NEEDS_GPU if status == NEEDS_GPU else NOT_CHECKED)
            command = [str(program), *(word[1:] for word in arguments.argument)]
            end = run_to_end(
                command, log_path, Progress(name, read_log, save_so_far).tell, variables(program)
            )
            log = read_log()
            log.find_lines()  # while the program is still there
            # An unwatched kernel passes for the host's code, which gives false findings.
            findings = [] if log.unwatched_kernels else find_mistakes(log)
            if not flag.startswith("--check=traffic") and not end.signal:
                findings = _oversized_blocks(name, log, Path(scratch)) + findings
            return _conclude(name, log, findings, end)
    except BaseException:
        save(run)
        raise


def _check_options(arguments: argparse.Namespace) -> None:
    outputs = {kind: path for kind in ("json", "html") if (path := getattr(arguments, kind, None))}
    for kind, path in outputs.items():
        if path.suffix in SOURCE_SUFFIXES:
            raise UsageError(
                f"--{kind} would overwrite {path}: name a file for it, as in --{kind} out.{kind}"
            )
        check_writable(path)
    if len({path.resolve() for path in outputs.values()}) < len(outputs):
        raise UsageError("--json and --html name the same file")
    if not arguments.build:
        raise UsageError("name a source file")


def build(words: list[str], flag: str, scratch: Path) -> tuple[Path, int]:
    """The program, and the status of nvcc-cpu."""
    if len(words) == 1 and _is_executable(Path(words[0])):
        return Path(words[0]).absolute(), 0
    program = scratch / Path(next((word for word in words if word.endswith(".cu")), "a")).stem
    words = [word for word in words if word not in ("-run", "--run")]
    status = subprocess.call([str(SCRIPTS / "nvcc-cpu"), flag, *words, "-o", str(program)])
    if status == 0 and not _is_executable(program):
        raise UsageError("these options build no program")
    return program, status


def _is_executable(path: Path) -> bool:
    if not path.is_file() or not os.access(path, os.X_OK):
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def _oversized_blocks(name: str, log: Log, scratch: Path) -> list[Finding]:
    try:
        return find_oversized_blocks(log, scratch)
    except Failure as error:
        note(f"{name}: a large block may need too many registers, and they were not counted: {error}")
        return []


def _conclude(name: str, log: Log, findings: list[Finding], end: End) -> Run:
    if findings and os.path.sameopenfile(1, 2):
        note("")  # the program's last line may lack its end
    for finding in findings:
        note(finding.text())

    status, shortfall = _shortfall(log, end)
    if any(finding.is_error for finding in findings) and status != NOT_CHECKED:
        status = ERRORS
    if not shortfall:
        note(f"{name}: {summary(findings)}")
    elif findings:
        note(f"{name}: {shortfall}; {summary(findings)} up to there")
    else:
        note(f"{name}: {shortfall}")
    return Run(status, findings, log, None if log.gap or log.needs_gpu else end.exit_status)


def _shortfall(log: Log, end: End) -> tuple[int, str]:
    """Why the run has not passed, whatever its findings."""
    if log.gap and not end.signal:
        return NOT_CHECKED, f"the run was not checked to its end: {log.gap}"
    if log.needs_gpu:
        return NEEDS_GPU, f"the rest of the run needs a real GPU: {log.needs_gpu}"
    if end.too_large:
        size = f"{end.too_large / 2**30:.1f} GiB"
        return NEEDS_GPU, f"the run does not fit this machine, and was stopped at {size}: use a smaller input"
    if end.signal:
        stopped = f"the program was stopped ({signal.strsignal(end.signal)})"
        if end.signal == signal.SIGKILL:
            stopped += ", perhaps for lack of memory, in which case a smaller input helps"
        return 128 + end.signal, stopped
    failures = []
    if end.exit_status:
        failures.append(f"failed with exit status {end.exit_status}")
    if not log.launched:
        failures.append("launched no kernel (its arguments go after --)")
    if failures:
        return PROGRAM_FAILED, f"the program {' and '.join(failures)}"
    return CLEAN, ""
