"""Where a judge saw a wrong result. Only `make review` follows these up, so they cost a class nothing."""

from __future__ import annotations

from dataclasses import dataclass

from ..handin.cases import Case, CaseRun
from ..handin.program import Program
from ..handin.recorded import Observation
from ..watched.plan import Outcome
from ..watched.recording import Buffer


@dataclass(frozen=True)
class WrongValue:
    """The first in what a trial has left."""

    outcome: Outcome
    buffer: Buffer
    offset: int  # in bytes
    side: int = 0  # if the kernel's arrays hold square matrices


@dataclass(frozen=True)
class LaunchClue:
    run: Observation
    text: str
    kernels: tuple[str, ...] = ()  # those that may be at fault; with none, the host's code is
    value: WrongValue | None = None


@dataclass(frozen=True)
class OutputClue:
    program: Program
    case: Case
    run: CaseRun
    is_probe: bool = False
