"""Options that several commands take."""

from __future__ import annotations

import argparse
import os
import re

from .errors import UsageError

DEVICES = ("auto", "gpu", "cpu")


def chosen_device(given: str | None) -> str:
    """As in the programs: the option, or else CUDA_LABS_DEVICE, or else auto."""
    device = given or os.environ.get("CUDA_LABS_DEVICE") or "auto"
    if device not in DEVICES:
        raise UsageError(
            f"{'DEVICE' if given else 'CUDA_LABS_DEVICE'} must be auto, gpu or cpu, not {device!r}"
        )
    return device


def board_size(word: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([1-9]\d{0,9})[x,]([1-9]\d{0,9})", word)):
        raise argparse.ArgumentTypeError(f"{word!r} is not a size such as 64x48")
    return int(match[1]), int(match[2])


def cuda_index(word: str) -> tuple[int, int, int]:
    """Of a block or a thread."""
    if not re.fullmatch(r"[0-9]{1,9}(,[0-9]{1,9}){0,2}", text := "".join(word.split()).strip("()")):
        raise argparse.ArgumentTypeError(f"{word!r} is not an index such as 3 or 3,1 or 3,1,0")
    x, y, z, *_ = *map(int, text.split(",")), 0, 0
    return x, y, z
