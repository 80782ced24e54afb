"""What a file holds, once it is read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Union

FARTHEST = 2**31 - 1  # the programs' largest size


class Size(NamedTuple):
    x: int  # across
    y: int  # down

    def __str__(self) -> str:
        return f"{self.x}x{self.y}"


class Unreadable(Exception):
    """The message is worded to follow the file's name."""


@dataclass
class Board:
    """Runs of live cells, each from (x, y) to the right, so that a large board costs nothing by itself."""

    xs: Sequence[int]
    ys: Sequence[int]
    lengths: Sequence[int]
    reach: Size  # one past the farthest cell
    plane: Size | None = None  # the board's size, if the file states it
    floating: bool = False  # the file gives no position, so the cells start at 0,0 and are to be centred


@dataclass
class ValueGrid:
    rows: list[Sequence[float]]
    size: Size


@dataclass
class Frame:
    rows: list[bytes]  # B, G and R for each pixel
    size: Size


Content = Union[Board, ValueGrid, Frame]
