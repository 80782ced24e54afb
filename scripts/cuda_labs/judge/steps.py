"""Who does the steps of a simulation, the kernels or the host?"""

from __future__ import annotations

from collections import Counter

from ..watched.recording import Buffer, Copy, Record

ACCESSES_OF_A_LAUNCH = 200  # the host makes fewer than this to start a step's kernels


def longest_chain(record: Record) -> int:
    """How many computing launches in a row lead to a result that is copied back.

    Each must read what the one before it wrote. The chain goes on through the host only if the same bytes
    come back. It is 0 where the host shares a buffer with the kernels, since it could change that unseen.
    """
    in_buffer: Counter[Buffer | None] = Counter()
    in_download: Counter[str] = Counter()  # by its digest
    for event in record.events():
        if isinstance(event, Copy):
            length = in_download[event.digest] if event.is_from_the_host else in_buffer[event.source]
            if event.is_download:
                in_download[event.digest] = length
            elif event.to and event.digest and event.is_from_the_host:
                in_buffer[event.to] = length
            elif event.to and event.digest:  # it may be a part, such as a border
                in_buffer[event.to] = max(in_buffer[event.to], length)
        elif any(buffer.on_host_too for buffer in event.stored):
            return 0
        else:
            length = max((in_buffer[buffer] for buffer in event.loaded), default=0) + int(event.computes)
            for buffer in event.stored:
                in_buffer[buffer] = length
    return max(in_download.values(), default=0)


def is_real_work(host_accesses: int, steps: int) -> bool:
    return host_accesses > ACCESSES_OF_A_LAUNCH * steps


def is_a_share(host_accesses: int, bytes_that_kernels_load: int) -> bool:
    """Whether the host does more than a twentieth of what the kernels do."""
    return 20 * 4 * host_accesses > bytes_that_kernels_load
