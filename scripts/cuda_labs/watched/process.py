"""Running a watched program to its end, and saying what that end means."""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .log import LOG_VARIABLE

TURN_SECONDS = 0.25
GRACE_TURNS = 8  # for a program that was asked to stop
# A program is stopped when the machine has less than this share of its memory left, and it holds the second.
LEAST_FREE, MOST_HELD = 0.04, 0.25


@dataclass(frozen=True)
class End:
    exit_status: int | None = None  # None unless the program ended by itself
    signal: int = 0  # that ended it, or that was sent to us
    too_large: int = 0  # the bytes that it held when we stopped it for that


def run_to_end(
    command: list[str], log: Path, meanwhile: Callable[[], None], variables: dict[str, str]
) -> End:
    """Signals to us are passed on to the program, so that its findings can still be told."""
    stopped_by = turns_since = too_large = 0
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
    process = subprocess.Popen(command, env={**os.environ, **variables, LOG_VARIABLE: str(log)})
    try:
        while not _ends_soon(process):
            if stopped_by or too_large:
                turns_since += 1
                if turns_since > GRACE_TURNS:
                    process.kill()
            elif too_large := _bytes_if_too_many(process.pid):
                process.terminate()
            else:
                meanwhile()
    finally:
        process.kill()
        process.wait()

    if too_large:
        return End(too_large=too_large)
    if stopped_by or process.returncode < 0:
        return End(signal=stopped_by or -process.returncode)
    return End(exit_status=process.returncode)


def _ends_soon(process: subprocess.Popen[bytes]) -> bool:
    try:
        process.wait(TURN_SECONDS)
    except subprocess.TimeoutExpired:
        return False
    return True


def _bytes_if_too_many(pid: int) -> int:
    """What the process holds if it is about to fill the machine, and else 0."""
    machine, own = _sizes(Path("/proc/meminfo")), _sizes(Path(f"/proc/{pid}/status"))
    held = own.get("VmRSS:", 0)  # it has none once it has ended
    is_full = machine["MemAvailable:"] < LEAST_FREE * machine["MemTotal:"]
    return held if is_full and held > MOST_HELD * machine["MemTotal:"] else 0


def _sizes(path: Path) -> dict[str, int]:
    rows = (line.split() for line in path.read_text(errors="replace").splitlines())
    return {row[0]: int(row[1]) << 10 for row in rows if row[2:] == ["kB"]}
