"""All that an assignment's grading/judge.py needs. That file has one function:

    def judge(program: Program) -> Iterable[Verdict]

The program has its recipe, which `discover(program, nvcc_flags)` in the discover.py beside it has found.
`observe` runs it on its own data and records its buffers, copies and launches. `Observation.try_out` then
runs some of those launches again on the judge's data. The verdicts together must settle every column.

If the sweep's "experiment" lists sizes as "reviewed", `clue_at(program, values)` gives the clue at one.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..handin.archives import BadHandin
from ..handin.program import Program
from ..handin.recorded import Mistake, Observation, distinct, observe
from ..watched.plan import Outcome, Plan, Trial
from ..watched.recording import Buffer, Launch
from .base import MAY_NEED_HELP, NO_WAY_TO_RUN
from .clues import LaunchClue, WrongValue

__all__ = [
    "BadHandin",
    "Buffer",
    "Launch",
    "LaunchClue",
    "Observation",
    "Outcome",
    "Plan",
    "Program",
    "Trial",
    "Verdict",
    "WrongValue",
    "no_result",
    "observe",
    "race_or_overrun",
]

RACES_AND_OVERRUNS = (
    "race",
    "barrier",
    "shuffle",
    "out-of-bounds",
    "index-overflow",
    "use-after-free",
    "misaligned",
    "null-pointer",
)


@dataclass
class Verdict:
    """On one program. A text starts with a line that gives the reason."""

    evidence: list[Observation] = field(default_factory=list)  # the runs whose findings count
    marks: dict[str, tuple[bool, str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    review: list[str] = field(default_factory=list)  # what a person must look at
    void: str = ""  # a reason why all of it is worth nothing
    clue: LaunchClue | None = None  # to its first wrong result
    blamed: list[Mistake] = field(default_factory=list)  # the findings that cost a column

    def mark(self, column: str, fault: str, praise: str = "") -> None:
        """The column is earned if there is no fault."""
        self.marks[column] = (not fault, fault or praise)

    def blame(self, column: str, mistake: Mistake, detail: str = "") -> None:
        """The column is lost to a finding of the checker."""
        self.mark(column, f"{mistake.headline}\n{detail}".strip())
        self.blamed.append(mistake)

    def earns(self, column: str) -> bool:
        return not self.void and self.marks[column][0]

    @property
    def passed(self) -> bool:
        return all(map(self.earns, self.marks))

    @property
    def mistakes(self) -> list[Mistake]:
        return distinct(mistake for run in self.evidence for mistake in run.mistakes)


def race_or_overrun(runs: Iterable[Observation]) -> Mistake | None:
    """The first one."""
    mistakes = distinct(mistake for run in runs for mistake in run.mistakes)
    return next((one for one in mistakes if one.is_error and one.kind in RACES_AND_OVERRUNS), None)


def no_result(run: Observation, columns: Iterable[str]) -> Verdict:
    """For a run in which the judge finds no launch to judge. That is certain only if the cause is seen."""
    launches, verdict = run.record.launches, Verdict([run])
    reason = "its kernels leave no result" if launches else "it runs no kernel"
    if run.finished.problem:
        reason += f", and it {run.finished.problem}"
    for column in columns:
        verdict.mark(column, f"{reason}\n{run.command}\n{run.finished.tail(6)}".strip())

    verdict.clue = LaunchClue(run, reason, tuple(launch.name for launch in launches))

    errors = [mistake.kind for mistake in run.mistakes if mistake.is_error]
    writes_nothing = all(one.finished and not one.stored for one in launches)
    if not launches and "refused-launch" not in errors:  # a crash, too, may come from input that it lacks
        verdict.review.append(NO_WAY_TO_RUN)
        verdict.notes.append(MAY_NEED_HELP)
    elif not (writes_nothing or errors):
        verdict.review.append("the judge does not understand its launches")
    return verdict
