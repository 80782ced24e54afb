"""Where gdb is to stop."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..watched.findings import Finding
from ..watched.log import Line, Log

ANY = (-1, -1, -1)
# These are found in one thread, and stand at the line where another waits.
FOUND_BY_ANOTHER = ("barrier", "deadlock")


@dataclass(frozen=True)
class Stop:
    """The last four are as in executor/check/debugger.cpp."""

    lines: list[tuple[str, int]] = field(default_factory=list)  # the first of them that is reached
    block: tuple[int, ...] = ANY
    thread: tuple[int, ...] = ANY
    error_lines: list[int] = field(default_factory=list)  # the error's event counts only on one of these
    operation: int = 0
    time: int = 0
    offset: int = -1
    kind: str = ""


def for_gdb(line: Line) -> tuple[str, int]:
    return str(line.path), line.number


def at_error(error: Finding, log: Log) -> Stop:
    """In a loop, that is in the very turn that makes it."""
    culprits = {number: rest for number, *rest in log.records["culprit"]}
    if error.number not in culprits:  # the run did not find it, but the count of registers did
        return Stop([for_gdb(error.line)])
    time, offset, found_at = culprits[error.number]
    if int(offset) >= 0:
        return Stop(error_lines=[error.line.number], time=int(time), offset=int(offset))
    if error.kind not in FOUND_BY_ANOTHER and not set(log.lines(found_at)).isdisjoint(error.lines):
        lines = [line.number for line in error.lines]
        return Stop(error_lines=lines, operation=error.operation, time=int(time), kind=error.kind)
    return Stop([for_gdb(error.line)], error_lines=[error.line.number], time=int(time))
