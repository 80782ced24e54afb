"""Who does the steps of a simulation, the kernels or the host?"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from ..watched.recording import Buffer, Launch, Record

ACCESSES_OF_A_LAUNCH = 200  # the host makes fewer than this to start a step's kernels
MOST_LATE_UPLOADS = 2  # a program may send its input again after a warm-up


def longest_chain(record: Record) -> int:
    """How many computing launches in a row lead to a result that is copied back.

    Each must read what the one before it wrote. It is 0 if the host may have a hand in the chain: if it
    shares a buffer with the kernels, or keeps sending them bytes that they have not made.
    """
    in_buffer: Counter[Buffer | None] = Counter()
    in_download: dict[str, int] = {}  # by its digest
    late_uploads = 0
    for event in record.events():
        if isinstance(event, Launch):
            if any(buffer.on_host_too for buffer in event.buffers):
                return 0
            length = max((in_buffer[buffer] for buffer in event.loaded), default=0) + int(event.computes)
            for buffer in event.stored:
                in_buffer[buffer] = length
        elif event.is_download:
            in_download[event.digest] = in_buffer[event.source]
        elif not event.is_from_the_host:  # it may be a part, such as a border
            in_buffer[event.to] = max(in_buffer[event.to], in_buffer[event.source])
        elif event.digest:
            in_buffer[event.to] = in_download.get(event.digest, 0)
            late_uploads += int(event.after > 0 and event.digest not in in_download)
    return max(in_download.values(), default=0) if late_uploads <= MOST_LATE_UPLOADS else 0


@dataclass(frozen=True)
class Growth:
    """What a run does beyond one with fewer steps."""

    more: Record
    fewer: Record
    steps: int  # the difference

    @property
    def kernels_work(self) -> bool:
        return self._bytes_loaded > self.more.bytes_loaded / 10

    @property
    def host_works(self) -> bool:
        """Whether it does more than start the kernels, and more than a twentieth of what they do."""
        accesses = self.more.host_accesses - self.fewer.host_accesses
        return accesses > ACCESSES_OF_A_LAUNCH * self.steps and 20 * 4 * accesses > self._bytes_loaded

    @property
    def _bytes_loaded(self) -> int:
        return self.more.bytes_loaded - self.fewer.bytes_loaded
