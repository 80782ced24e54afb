"""Say how two outputs differ: lists of live cells, grids of numbers or frames.

Like diff, it wants the same bytes. With --tolerance, --modulo or --ignore-border it compares the values,
however they are written. Rows, columns and pixels count from 0.

Exit status: 0 same, 1 different, 2 trouble.
"""

from __future__ import annotations

import argparse
import math
from pathlib import Path

from ..compare.files import compare
from ..compare.verdict import KINDS, Rules
from ..errors import UsageError, note
from ..files import LONGEST_STREAM, check_writable, read_input, write_whole
from ..options import board_size

FAILURE_STATUS = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("expected", metavar="EXPECTED", help="the right output")
    add("actual", metavar="ACTUAL", help="the output to judge; - for either is standard input")
    add("--tolerance", type=_amount, metavar="T", help="values may be up to T apart")
    add("--modulo", type=_amount, metavar="M", help="values wrap around at M: with 256, 255 is 1 from 0")
    add(
        "--ignore-border",
        type=_width,
        nargs="?",
        const=1,
        default=0,
        metavar="N",
        help="leave out the outer N cells or pixels (1 without N)",
    )
    add("--picture", type=Path, metavar="FILE", help="draw a PNG: red is wrong or extra, blue is missing")
    add("--kind", choices=KINDS, help="what the files hold (default: what EXPECTED looks like)")
    add(
        "--size",
        type=board_size,
        metavar="XxY",
        help="the board of a list of cells, for its border and picture",
    )


def spell_out(words: list[str]) -> list[str]:
    """Or argparse would take the file after a bare --ignore-border for its N."""
    return [
        f"{word}=1" if word == "--ignore-border" and not after.isdecimal() else word
        for word, after in zip(words, [*words[1:], ""])
    ]


def run(arguments: argparse.Namespace) -> int:
    names, picture = (arguments.expected, arguments.actual), arguments.picture
    if names == ("-", "-"):
        raise UsageError("only one of the files can be standard input")
    if arguments.modulo == 0:
        raise UsageError("--modulo must be more than 0")
    if picture:
        if picture.exists() and any(name != "-" and picture.samefile(name) for name in names):
            raise UsageError(f"--picture {picture} would overwrite a file that is being compared")
        check_writable(picture)
    on_disk = sum(Path(name).stat().st_size for name in names if name != "-")  # a pipe's is 0
    expected, actual = (read_input(name, LONGEST_STREAM + 2 * on_disk) for name in names)
    rules = Rules(
        arguments.kind, arguments.tolerance, arguments.modulo, arguments.ignore_border, arguments.size
    )

    verdict = compare(expected, actual, rules, draw=bool(picture))
    print(verdict.text())
    if picture and verdict.picture:
        write_whole(picture, verdict.picture())
    elif picture:
        note(f"compare: {picture} was not written, since there are no values to draw")
    return 0 if verdict.same else 1


def _amount(word: str) -> float:
    try:
        if 0 <= float(word) < math.inf:
            return float(word)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{word!r} is not a number from 0 up")


def _width(word: str) -> int:
    if not word.isdecimal():
        raise argparse.ArgumentTypeError(f"{word!r} is not a width, such as 2")
    return int(word)
