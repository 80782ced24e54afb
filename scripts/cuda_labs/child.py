"""Running a program that may hang, crash or print for ever."""

from __future__ import annotations

import contextlib
import os
import selectors
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import IO

MIB = 1 << 20


class Ending(Enum):
    EXITED = auto()  # with any status
    CRASHED = auto()
    TIMED_OUT = auto()
    TOO_MUCH_OUTPUT = auto()
    TOO_MUCH_MEMORY = auto()


@dataclass(frozen=True)
class Finished:
    status: int  # negative: the signal that ended it
    stdout: str
    stderr: str
    seconds: float
    problem: str  # empty after exit status 0; else how it ended, worded to follow its name
    ending: Ending = Ending.EXITED

    @property
    def stopped(self) -> bool:
        """Whether one of our limits ended it."""
        return self.ending not in (Ending.EXITED, Ending.CRASHED)

    def tail(self, lines: int = 20) -> str:
        """The end of what it printed, for a message."""
        return "\n".join(
            line[:400] for line in (self.stdout.splitlines() + self.stderr.splitlines())[-lines:]
        )


def run_child(
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str | None] | None = None,
    seconds: float | None = None,
    output_bytes: int = 16 * MIB,
    file_bytes: int | None = None,
    memory_bytes: int | None = None,
    stack_bytes: int | None = None,
    stdin: str = "",
) -> Finished:
    """Runs it, and leaves none of its process group behind, however it or the caller ends.

    `env` is added to ours, where None removes a variable. `output_bytes` bounds stdout and stderr together,
    `file_bytes` each file that it writes, and `memory_bytes` what its processes really hold.
    A program that cannot be started gives status 126 or 127.
    """
    limits = "ulimit -c 0" + (f"; ulimit -f {-(-file_bytes // 1024)}" if file_bytes else "")
    if stack_bytes:
        limits += f"; ulimit -Ss {stack_bytes // 1024} 2>/dev/null || ulimit -Ss hard"
    environment: dict[str, str | None] = {**os.environ, "POSIXLY_CORRECT": None, **(env or {})}
    start = time.monotonic()
    with (
        _holding(stdin) as typed,
        subprocess.Popen(
            ["bash", "-c", f'{limits}; exec -- "$@"', "bash", *map(str, command)],
            cwd=cwd,
            env={name: value for name, value in environment.items() if value is not None},
            stdin=typed,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as process,
    ):
        try:
            outputs, limit = _collect(process, seconds, output_bytes, memory_bytes)
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
    stdout, stderr = (output.decode(errors="replace") for output in outputs)
    status = process.returncode
    ending, problem = limit or own_end(status)
    return Finished(status, stdout, stderr, time.monotonic() - start, problem, ending)


@contextlib.contextmanager
def _holding(text: str) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() if text else open(os.devnull, "w+b") as file:
        file.write(text.encode())
        file.seek(0)
        yield file


def _resident_bytes(session: int) -> int:
    """A limit on address space would not do: CUDA and some programs reserve far more than they use."""
    pages = 0
    for name in os.listdir("/proc") if os.path.isdir("/proc") else []:
        try:
            if name.isdigit() and os.getsid(int(name)) == session:
                pages += int(Path("/proc", name, "statm").read_text().split()[1])
        except (OSError, IndexError):  # it has ended
            continue
    return pages * os.sysconf("SC_PAGE_SIZE")


def _collect(
    process: subprocess.Popen[bytes], seconds: float | None, most: int, memory: int | None
) -> tuple[list[bytearray], tuple[Ending, str] | None]:
    """Reads both pipes until the process has ended, or says which limit it passed."""
    outputs = [bytearray(), bytearray()]
    start = weighed = time.monotonic()
    with selectors.DefaultSelector() as selector:
        for pipe, output in zip((process.stdout, process.stderr), outputs):
            assert pipe is not None
            selector.register(pipe, selectors.EVENT_READ, output)
        while True:
            # A process that it left behind may hold the pipes open, so their end is not waited for.
            ended = process.poll() is not None
            ready = selector.select(0 if ended else 0.05 if selector.get_map() else 0.002)
            for key, _ in ready:
                if chunk := os.read(key.fd, MIB):
                    key.data.extend(chunk)
                else:
                    selector.unregister(key.fileobj)
            if sum(map(len, outputs)) > most:
                return outputs, (
                    Ending.TOO_MUCH_OUTPUT,
                    f"was stopped after printing more than {most / MIB:g} MiB",
                )
            if ended and not ready:
                return outputs, None
            if seconds is not None and time.monotonic() - start > seconds:
                return outputs, (Ending.TIMED_OUT, f"was stopped after {seconds:g} s")
            if memory and time.monotonic() - weighed > 0.09:
                weighed = time.monotonic()
                if _resident_bytes(process.pid) > memory:
                    problem = f"was stopped for taking more than {memory / MIB:g} MiB of memory"
                    return outputs, (Ending.TOO_MUCH_MEMORY, problem)


def own_end(status: int) -> tuple[Ending, str]:
    if status == -signal.SIGXFSZ:
        return Ending.TOO_MUCH_OUTPUT, "was stopped for writing too large a file"
    if status < 0:
        return Ending.CRASHED, f"crashed ({signal.strsignal(-status)})"
    return Ending.EXITED, f"ended with exit status {status}" if status else ""
