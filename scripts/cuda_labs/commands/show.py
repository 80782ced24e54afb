"""Draw a Life board, a stencil grid or a frame CSV as a PNG, or a series of them as a GIF.

  show out.csv                          writes out.png
  show out.*.csv --size 64x48           writes out.gif, from the snapshots of --every K

A board is a list of x,y cells or RLE. In every picture x goes across and y down. A series plays in the
order given, with one size and one colour scale.
"""

from __future__ import annotations

import argparse
import contextlib
import math
import re
import sys
from pathlib import Path

from ..compare.verdict import KINDS, count
from ..errors import UsageError, note
from ..files import check_writable, write_whole
from ..options import board_size
from ..pictures import colours
from ..pictures.content import Board, Content, Size, ValueGrid
from ..pictures.gif import encode_gif
from ..pictures.painting import paint_board, paint_frame, paint_grid
from ..pictures.scale import ENLARGE_TO, SHRINK_TO, Scale
from ..pictures.series import Series, spoken
from ..png import encode_png

NOUNS = {"cells": "Life board", "grid": "grid", "frame": "video frame"}
PALETTES = {"cells": colours.LIFE, "grid": colours.HEAT}
MOST_PIXELS = 8192
MOST_FPS = 50  # browsers slow a faster GIF down to 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="a board, a grid or a frame; - is standard input")
    add("-o", "--output", metavar="FILE", help="a .png or .gif, or - (default: named after the first INPUT)")
    add("--kind", choices=KINDS, help="what the files hold (default: what the first looks like)")
    add(
        "--size",
        type=board_size,
        metavar="XxY",
        help="the board (default: what RLE states, or the cells need)",
    )
    add(
        "--range",
        type=_range,
        metavar="LOW,HIGH",
        help="a grid's darkest and lightest values, as in --range=-5,5 (default: its least and greatest)",
    )
    add(
        "--pixels",
        type=_pixels,
        metavar="N",
        help=f"the longer side, at most (default: enlarge up to {ENLARGE_TO}, and shrink above {SHRINK_TO})",
    )
    add("--fps", type=_fps, default=10.0, metavar="F", help="a GIF's pictures a second (default: 10)")


def run(arguments: argparse.Namespace) -> int:
    names = arguments.inputs
    output, as_gif = _choose_output(names, arguments.output)
    series = Series(names, arguments.kind, Size(*arguments.size) if arguments.size else None)
    kind = str(series.kind)
    for option, wanted in (("size", "cells"), ("range", "grid")):
        if getattr(arguments, option) and kind != wanted:
            raise UsageError(
                f"--{option} is for a {NOUNS[wanted]}, and {spoken(names[0])} is taken for a {NOUNS[kind]}"
            )
    low, high = arguments.range or (series.low, series.high)
    scale = Scale.fitting(series.size, arguments.pixels)
    note(f"show: {_describe(series, low, high)}")

    def paint(content: Content) -> list[bytes]:
        if isinstance(content, Board):
            return paint_board(content, scale)
        if isinstance(content, ValueGrid):
            return paint_grid(content, scale, low, high)
        rows = paint_frame(content, scale)
        return list(map(colours.in_cube, rows)) if as_gif else rows

    pictures, palette = map(paint, series), PALETTES.get(kind)
    if as_gif:
        hundredths = round(100 / arguments.fps)
        picture = b"".join(encode_gif(pictures, scale.pixels, palette or colours.CUBE, hundredths))
    else:
        picture = encode_png(next(pictures), palette)
    if output:
        write_whole(output, picture)
    else:
        sys.stdout.buffer.write(picture)
    remarks = [f"{scale.pixels} pixels"]
    if scale.zoom > 1:
        remarks.append(f"enlarged {scale.zoom} times")
    if scale.shrink > 1:
        remarks.append(f"shrunk {scale.shrink} times")
    if as_gif and not palette:
        remarks.append(f"in {len(colours.CUBE)} colours")
    note(f"show: wrote {output or 'standard output'}: {', '.join(remarks)}")
    return 0


def _choose_output(names: list[str], given: str | None) -> tuple[Path | None, bool]:
    """The file, or None for standard output, and whether it is a GIF."""
    several = len(names) > 1
    for name in names:
        if name.lower().endswith((".png", ".gif")):
            raise UsageError(f"{name} cannot be an INPUT; to write it, put --output before it")
    if given == "-":
        if sys.stdout.isatty():
            raise UsageError("standard output is a terminal, which cannot take a picture")
        return None, several
    if given is None:
        first = Path(names[0])
        if names[0] == "-" or not first.name or first.is_fifo() or first.is_char_device():
            raise UsageError(f"no picture can be named after {spoken(names[0])}: add --output FILE")
        stem = re.sub(r"(?<=.)\.\d+$", "", first.stem) + ".gif" if several else first.stem + ".png"
        given = str(first.with_name(stem))

    output = Path(given)
    suffix = output.suffix.lower()
    if suffix not in (".png", ".gif", ""):
        raise UsageError(f"--output must end in .png or .gif, and {output} does not")
    if suffix == ".png" and several:
        raise UsageError(f"{output} can hold one picture, not {len(names)}: name a .gif")
    if output.is_file() and any(name != "-" and output.samefile(name) for name in names):
        raise UsageError(f"{output} is an INPUT too, and would be overwritten")
    check_writable(output)
    return output, several or suffix == ".gif"


def _describe(series: Series, low: float, high: float) -> str:
    names, noun = series.names, NOUNS[str(series.kind)]
    subject = f"{spoken(names[0])} for a {noun}" if len(names) == 1 else f"{len(names)} files for {noun}s"
    text = f"took {subject} of {series.size}"
    if series.live:
        text += " with " + (f"{min(series.live):,} to " if min(series.live) < max(series.live) else "")
        text += count(max(series.live), "live cell")
        text += "" if series.size_is_known else " (--size XxY gives the whole board)"
    if low <= high:
        text += f", from {low:g} (dark) to {high:g} (light)" if low < high else f", all {low:g}"
    if series.not_finite:
        text += f"; green marks {count(series.not_finite, 'NaN or infinite value')}"
    return text


def _range(word: str) -> tuple[float, float]:
    with contextlib.suppress(ValueError):
        low, high = map(float, word.split(","))
        if -math.inf < low < high < math.inf:
            return low, high
    raise argparse.ArgumentTypeError(f"{word!r} is not two rising numbers, such as 32,212")


def _pixels(word: str) -> int:
    if word.isdecimal() and 1 <= int(word) <= MOST_PIXELS:
        return int(word)
    raise argparse.ArgumentTypeError(f"{word!r} is not a whole number from 1 to {MOST_PIXELS}")


def _fps(word: str) -> float:
    with contextlib.suppress(ValueError):
        if 0.1 <= float(word) <= MOST_FPS:
            return float(word)
    raise argparse.ArgumentTypeError(f"{word!r} is not a number from 0.1 to {MOST_FPS}")
