"""Whether a hand-in leaves to the host what the kernels of a teacher's solution do."""

from __future__ import annotations

from dataclasses import dataclass

from ..handin.cases import STDOUT
from ..handin.discover.command_line import unlaunched_kernels
from ..watched.recording import Record
from .watch import Watch


@dataclass(frozen=True)
class SolutionsWork:
    """On the watched case."""

    record: Record
    outputs: frozenset[str]  # those that are wrong when its launches are skipped


def doubt_about_the_host(watch: Watch, record: Record, solution: SolutionsWork) -> str:
    """Nothing if there is none. Other kernels than the solution's may be right, so this takes no points."""
    if _does_far_less(record, solution.record):
        return "its kernels do far less than the solution's"
    launched = {launch.name for launch in record.launches}
    working = _working_kernels(record)
    if len(working) < len(_working_kernels(solution.record)):
        if idle := sorted(launched - working) or unlaunched_kernels(watch.program.handin, list(launched)):
            return f"its kernel {idle[0]} does nothing"
        if _fetches_far_less(record, solution.record):
            return "it has fewer kernels than the solution, and fetches far less from them"
    if len(solution.outputs) > 1:
        skipped = watch.without_launches(watch.sample)[0]
        if not skipped.problem and (same := sorted(solution.outputs - skipped.differences.keys())):
            return f"{'what it prints' if same[0] == STDOUT else same[0]} is right with every launch skipped"
    return ""


def _working_kernels(record: Record) -> set[str]:
    return {launch.name for launch in record.launches if launch.stored or launch.is_algorithm}


def _does_far_less(record: Record, solution: Record) -> bool:
    """Better kernels touch less memory too, but then the host does no more than the solution's."""
    traffic, solutions_traffic = (one.bytes_loaded + one.bytes_stored for one in (record, solution))
    share = traffic / max(solutions_traffic, 1)
    host_does_more = record.host_accesses > 1.5 * solution.host_accesses + 1000
    return share < 0.1 or (share < 0.5 and host_does_more)


def _fetches_far_less(record: Record, solution: Record) -> bool:
    """Kernels that are fused into one still bring back as much as the solution's."""
    fetched, solutions_fetched = (
        sum(copy.size for copy in one.copies if copy.is_download) for one in (record, solution)
    )
    return 0 < fetched < solutions_fetched / 2 and record.host_accesses > solution.host_accesses
