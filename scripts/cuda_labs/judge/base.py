"""What every judge has and does."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import Failure
from ..handin.archives import BadHandin
from ..handin.building import Builder, NeedsGpu, write_own_handin
from ..handin.machine import Machine
from ..handin.recipe import NO_HELP, Help
from ..handin.recorded import Finding
from .grade import Grade, Mark
from .rubric import Rubric

# The host executor lets these pass, and a GPU ends the program.
FATAL = ("host-pointer", "device-pointer")
MOST_FINDINGS_IN_NOTES = 3


@dataclass
class Judge(ABC):
    rubric: Rubric
    machine: Machine
    checker: Machine  # the host executor, watching
    scratch: Path
    seconds: float
    strict: bool

    @abstractmethod
    def judge(self, tree: Path, help: Help, notes: list[str]) -> Grade:
        """`notes` are kept even if it raises BadHandin or NeedsGpu."""

    def grade(self, tree: Path, help: Help = NO_HELP) -> Grade:
        """Builds in `tree`, and runs beside it."""
        notes: list[str] = []
        try:
            grade = self.judge(tree, help, notes)
        except (BadHandin, NeedsGpu) as error:
            grade = self.failed(error)
        grade.notes = list(dict.fromkeys(grade.notes + notes))
        return grade

    def builder(self, tree: Path, machine: Machine, help: Help, notes: list[str]) -> Builder:
        return Builder(tree, machine, self.rubric.settings.get("nvcc_flags", "").split(), help.build, notes)

    def failed(self, error: BadHandin | NeedsGpu) -> Grade:
        """The result of a hand-in that never ran."""
        device = self.machine.device
        marks = [Mark(name, points, False) for name, points in self.rubric.columns.items()]
        if isinstance(error, BadHandin):
            return Grade("", device, marks, [str(error)], error.detail)
        return Grade(
            "", device, [replace(mark, passed=None) for mark in marks], [f"needs a real GPU: {error}"]
        )

    def run_control(self) -> None:
        """Our own hand-in must pass."""
        self.require(self.grade(write_own_handin(self.rubric.assignment, self.scratch / "control")))

    @staticmethod
    def require(control: Grade) -> None:
        if not control.passed:
            raise Failure(
                "our own hand-in fails here, so no grade from this machine could be trusted:\n"
                + control.why_it_failed()
            )


def fatal_reason(findings: list[Finding]) -> str:
    reasons = (finding["headline"] for finding in findings if finding["kind"] in FATAL)
    return next((f"{reason}, which ends the program on a GPU" for reason in reasons), "")


def add_findings(grade: Grade, findings: list[Finding]) -> None:
    """They come before every guess."""
    grade.findings = findings
    shown = [finding["headline"] for finding in findings[:MOST_FINDINGS_IN_NOTES]]
    grade.notes[:0] = [line for line in shown if not any(line in note for note in grade.notes)]
