"""Reads one file or many, and finds the one size and colour scale that suit them all."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path

from ..errors import Failure
from ..files import read_input
from .content import Board, Content, Frame, Size, Unreadable, ValueGrid
from .reading import read_content

# Files are kept in memory up to this many bytes in all. The rest are read again when they are drawn.
KEPT_BYTES = 32 << 20
KIND_OF = {Board: "cells", ValueGrid: "grid", Frame: "frame"}


class Series:
    """The first file decides the kind, unless one is given."""

    def __init__(self, names: list[str], kind: str | None, board_size: Size | None) -> None:
        self.names, self.kind = names, kind
        self.size = board_size or Size(1, 1)
        self.size_is_known = bool(board_size)
        self.low, self.high = math.inf, -math.inf
        self.not_finite = 0
        self.live: list[int] = []
        self._kept: dict[str, Content] = {}

        reaches: dict[str, Size] = {}
        total = 0
        for number, name in enumerate(names):
            content, length = self._read(name)
            total += length
            if total <= KEPT_BYTES or len(names) == 1 or name == "-" or not Path(name).is_file():
                self._kept[name] = content
            self.kind = KIND_OF[type(content)]
            if isinstance(content, Board):
                self._add_board(name, content, resized=bool(board_size))
                reaches[name] = content.reach
            else:
                self._add_table(name, content, is_first=number == 0)
        for name, reach in reaches.items():
            self._make_room(name, reach)

    def __iter__(self) -> Iterator[Content]:
        return (self._read(name)[0] for name in self.names)

    def _read(self, name: str) -> tuple[Content, int]:
        if name in self._kept:
            return self._kept[name], 0
        data = read_input(name)
        try:
            return read_content(spoken(name), data, self.kind), len(data)
        except Unreadable as error:
            raise Failure(f"{spoken(name)} {error}") from None

    def _add_board(self, name: str, board: Board, resized: bool) -> None:
        self.live.append(sum(board.lengths))
        if board.plane and not resized:
            if self.size_is_known and board.plane != self.size:
                raise Failure(
                    f"{spoken(name)} is a board of {board.plane}, but those before it are {self.size}"
                )
            self.size, self.size_is_known = board.plane, True

    def _make_room(self, name: str, reach: Size) -> None:
        room = Size(max(self.size.x, reach.x), max(self.size.y, reach.y))
        if self.size_is_known and room != self.size:
            swapped = reach.x <= self.size.y and reach.y <= self.size.x
            raise Failure(
                f"{spoken(name)} needs a board of at least {reach}, not {self.size}"
                + (" (are X and Y swapped?)" if swapped else "")
            )
        self.size = room

    def _add_table(self, name: str, table: ValueGrid | Frame, is_first: bool) -> None:
        if not is_first and table.size != self.size:
            raise Failure(f"{spoken(name)} is {table.size}, but {spoken(self.names[0])} is {self.size}")
        self.size = table.size
        for row in table.rows if isinstance(table, ValueGrid) else []:
            finite = row if math.isfinite(sum(row)) else list(filter(math.isfinite, row))
            self.not_finite += len(row) - len(finite)
            if finite:
                self.low, self.high = min(self.low, min(finite)), max(self.high, max(finite))


def spoken(name: str) -> str:
    return "standard input" if name == "-" else name
