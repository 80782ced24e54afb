"""Sets up the judge that an assignment asks for, on this machine."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from ..child import MIB
from ..handin.confinement import Request, choose_confinement
from ..handin.machine import MEMORY_MIB, Gpu, Machine, prepare_machine
from ..handin.trial import try_machine
from .base import Judge
from .by_launch import ByLaunches
from .by_output import ByOutputs
from .control import Control, run_control
from .rubric import Rubric


@dataclass(frozen=True)
class Options:
    seconds: float = 60  # for each run
    memory_mib: int = MEMORY_MIB
    strict: bool = False
    confine: Request | None = None  # None: not at all, as for a student's own code
    jobs: int = 1


def make_judge(rubric: Rubric, gpu: Gpu | None, scratch: Path, options: Options) -> Judge:
    settings = rubric.settings
    confinement = choose_confinement(options.confine, scratch)

    def prepare(gpu: Gpu | None, folder: Path, check: bool) -> Machine:
        machine = prepare_machine(gpu, folder, settings.get("opencv", False), confinement, check)
        threads = {"CUDA_LABS_HOST_THREADS": "1"} if options.jobs > 1 else {}
        return replace(
            machine, memory_bytes=options.memory_mib * MIB, environment={**machine.environment, **threads}
        )

    by_launches = "judge" in settings
    watches = by_launches or settings.get("watch", True)
    checker = prepare(None, scratch / "checker", True) if watches else None
    machine = checker if checker and by_launches and not gpu else prepare(gpu, scratch, False)
    try_machine(machine, scratch)
    parts = rubric, machine, checker or machine, scratch, options.seconds, options.strict
    return ByLaunches(*parts) if by_launches else ByOutputs(*parts)


def try_solution(rubric: Rubric, gpu: Gpu | None, scratch: Path) -> Control:
    """Runs a teacher's own solution as `grade` would first, so that the teacher hears of its faults now."""
    judge = make_judge(rubric, gpu, scratch, Options())
    return run_control(rubric, judge.machine, judge.checker, scratch, judge.seconds)
