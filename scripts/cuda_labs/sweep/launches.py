"""Times the launches of a program whose output we cannot read, by putting launches.h around each."""

from __future__ import annotations

import codecs
import re
from dataclasses import dataclass
from pathlib import Path

from ..assignment import ROOT
from ..child import run_child
from ..errors import Failure
from ..files import scratch_directory
from ..handin.sources import MAKEFILES

LOG_VARIABLE = "CUDA_LABS_LAUNCH_LOG"
REWRITE = ROOT / "executor" / "compile" / "rewrite"


@dataclass(frozen=True)
class ArgumentWord:
    """Eight bytes of a launch's arguments. For a pointer, also the first element before and after it."""

    value: str
    before: str
    after: str


@dataclass(frozen=True)
class TimedLaunch:
    kernel: str
    line: int
    grid: tuple[int, int]
    threads: int  # of a block
    stream: str
    seconds: float
    error: str
    words: tuple[ArgumentWord, ...]

    @property
    def blocks(self) -> int:
        return self.grid[0] * self.grid[1]


def with_prefix(prefix: bytes, source: bytes) -> bytes:
    """The compiler's messages keep the student's line numbers."""
    return prefix + b"#line 1\n" + source.removeprefix(codecs.BOM_UTF8)


def with_timed_launches(name: str, text: bytes) -> bytes:
    """One of a program's files, for a run in which LOG_VARIABLE names a file."""
    if name in MAKEFILES:  # launches.h needs C++14
        return re.sub(rb"(-std[= ]+c\+\+)11", rb"\g<1>14", text)
    with scratch_directory() as scratch:
        (scratch / "source").write_bytes(text)
        done = run_child(["sh", "-c", '"$0" --launches source >timed', REWRITE], cwd=scratch)
        if done.problem:
            raise Failure(f"cannot find the launches in {name}: {REWRITE} {done.problem}:\n{done.tail()}")
        timed = (scratch / "timed").read_bytes()
    if b"CUDA_HOST_KERNEL(" not in timed:
        return text
    return with_prefix(Path(__file__).with_suffix(".h").read_bytes(), timed)


def read_launches(log: Path) -> list[TimedLaunch]:
    """In their order. A program that launches nothing leaves no log."""
    launches = []
    for entry in log.read_text().splitlines() if log.exists() else []:
        kernel, line, x, y, threads, stream, seconds, error, arguments = entry.split("\t")
        words = tuple(ArgumentWord(*word.split(":")) for word in arguments.split())
        grid = (int(x), int(y))
        launches.append(
            TimedLaunch(kernel, int(line), grid, int(threads), stream, float(seconds), error, words)
        )
    return launches
