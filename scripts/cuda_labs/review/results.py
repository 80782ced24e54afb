"""The arrays that the host gets from the device, in which a wrong value is looked for."""

from __future__ import annotations

import math

from ..trace.copies import CopyEnd, Download, TracedCopy, downloads
from ..trace.naming import Access
from ..watched.recording import read_record
from .story import Tracer

WIDTHS = (4, 8, 1, 2)  # of an element, in bytes
MOST_GUESSES = 6


def device_results(tracer: Tracer) -> list[Download]:
    """What the host gets from the device. It reads managed memory as the last launch has left it."""
    log = tracer.plain_log
    record = read_record(log.path.with_name("record"))
    stored = dict.fromkeys(
        buffer for launch in record.launches for buffer in launch.stored if buffer.on_host_too
    )
    managed = (
        TracedCopy(len(record.launches), CopyEnd(0, 0, 0), CopyEnd(one.number, 0, 0), one.size, 1)
        for one in stored
    )
    return downloads(log) or [Download(copy, ()) for copy in managed]


def number_of(access: Access | None) -> float:
    return float(access.value) if access and isinstance(access.value, (int, float)) else math.nan
