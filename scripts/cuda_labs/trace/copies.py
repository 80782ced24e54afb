"""From a byte that the host has fetched to the allocation that held it. The run's question has no target."""

from __future__ import annotations

from dataclasses import dataclass

from ..watched.log import Log
from .question import Byte


@dataclass(frozen=True)
class CopyEnd:
    allocation: int  # 0 for the host's memory
    offset: int
    pitch: int


@dataclass(frozen=True)
class TracedCopy:
    launches: int  # before it
    to: CopyEnd
    origin: CopyEnd
    row_bytes: int
    rows: int

    def origin_of(self, offset: int) -> Byte:
        row, inside = divmod(offset, self.row_bytes)
        return Byte(
            self.origin.allocation, self.origin.offset + row * self.origin.pitch + inside, self.launches
        )

    def offset_of(self, byte: Byte) -> int | None:
        """Among the copied bytes, if the copy fills this one."""
        row, inside = divmod(byte.offset - self.to.offset, self.to.pitch if self.rows > 1 else self.row_bytes)
        if byte.allocation == self.to.allocation and 0 <= row < self.rows and inside < self.row_bytes:
            return row * self.row_bytes + inside
        return None


@dataclass(frozen=True)
class Download:
    copy: TracedCopy
    earlier: tuple[TracedCopy, ...]  # within the device, since the last launch

    @property
    def bytes(self) -> int:
        return self.copy.row_bytes * self.copy.rows

    @property
    def launches(self) -> int:
        return self.copy.launches

    def source(self, offset: int) -> Byte:
        """Where the last launch left this byte of the download."""
        byte = self.copy.origin_of(offset)
        for copy in reversed(self.earlier):
            if (copied := copy.offset_of(byte)) is not None:
                byte = copy.origin_of(copied)
        return byte


def downloads(log: Log) -> list[Download]:
    """In order. A program that reads managed memory has none."""
    found = []
    earlier: list[TracedCopy] = []
    for launches, to, origin, row_bytes, rows in log.records["copy"]:
        ends = (CopyEnd(*map(int, end.split())) for end in (to, origin))
        copy = TracedCopy(int(launches), next(ends), next(ends), int(row_bytes), int(rows))
        if not copy.origin.allocation or not copy.row_bytes:
            continue
        earlier = [one for one in earlier if one.launches == copy.launches]
        if copy.to.allocation:
            earlier.append(copy)
        else:
            found.append(Download(copy, tuple(earlier)))
    return found
