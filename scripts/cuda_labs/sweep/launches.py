"""Times the launches of a program whose output we cannot read, by putting launches.h around each."""

from __future__ import annotations

import codecs
import re
from dataclasses import dataclass
from pathlib import Path

from ..handin.sources import COMMENT_OR_STRING

LAUNCH = COMMENT_OR_STRING + rb"|\b([\w:]+)\s*(?:<[^<>;]*>\s*)?<<\s*<([^;]*?)>>\s*>"


@dataclass(frozen=True)
class Launch:
    grid: tuple[int, int]
    threads: int  # of a block
    seconds: float
    error: str


def with_prefix(prefix: bytes, source: bytes) -> bytes:
    """The compiler's messages keep the student's line numbers."""
    return prefix + b"#line 1\n" + source.removeprefix(codecs.BOM_UTF8)


def with_timed_launches(source: bytes) -> bytes:
    def timed(launch: re.Match[bytes]) -> bytes:
        if not launch[1]:
            return launch[0]
        shape = b" ".join(re.sub(COMMENT_OR_STRING, b" ", launch[2]).split())
        return b'CudaLabsLaunch("%s").start(%s), %s' % (launch[1], shape, launch[0])

    changed = re.sub(LAUNCH, timed, source)
    return (
        source if changed == source else with_prefix(Path(__file__).with_suffix(".h").read_bytes(), changed)
    )


def read_launches(stderr: str) -> dict[str, Launch]:
    """The last launch of each kernel, so that a warm-up does not count."""
    found = re.findall(r"(?m)^cuda-labs-launch (\S+) (\d+) (\d+) (\d+) (\S+) (.*)$", stderr)
    return {
        kernel: Launch((int(x), int(y)), int(threads), float(seconds), error)
        for kernel, x, y, threads, seconds, error in found
    }
