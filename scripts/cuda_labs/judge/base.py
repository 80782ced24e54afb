"""What both judges have and do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import Failure
from ..handin.archives import BadHandin
from ..handin.building import CannotTell, NeedsGpu
from ..handin.handin import Handin, open_handin
from ..handin.machine import Machine
from ..handin.program import Program
from ..handin.recipe import HELP, RECIPE, Recipe
from ..handin.recorded import Mistake
from .clues import LaunchClue, OutputClue
from .grade import Grade, Mark
from .rubric import Rubric

# The host executor lets these pass, and a GPU ends the program.
FATAL = ("host-pointer", "device-pointer", "host-object")
MOST_FINDINGS_IN_NOTES = 3
NO_WAY_TO_RUN = "no way to run it was found"
MAY_NEED_HELP = f"it may need other arguments or answers, which a grader can give in {HELP}"
MAY_COUNT_ON_LOCKSTEP = "it may count on a warp running in step, as a GPU's often does"
UNTRUSTED = "our own hand-in fails here, so no grade from this machine could be trusted"
UNGUIDED = Recipe()


@dataclass
class Judge(ABC):
    rubric: Rubric
    machine: Machine
    checker: Machine  # the host executor, watching
    scratch: Path
    seconds: float
    strict: bool
    # Of the last hand-in: the program whose build the checker saw, what it found, and the first wrong result.
    program: Program | None = field(default=None, init=False)
    mistakes: list[Mistake] = field(default_factory=list, init=False)
    clue: LaunchClue | OutputClue | None = field(default=None, init=False)

    @abstractmethod
    def run_control(self) -> None:
        """Before anyone is graded, the worked solution must pass."""

    @abstractmethod
    def judge(self, handin: Handin, help: Recipe) -> tuple[Grade, Recipe]:
        """Also returns the recipe by which it ran."""

    def grade(self, tree: Path, help: Recipe = UNGUIDED) -> Grade:
        """`tree` is a copy that may be changed, in a directory that the hand-in may write in."""
        handin = open_handin(tree, self.rubric.program, self.rubric.provided)
        self.program, self.mistakes, self.clue = None, [], None
        try:
            grade, recipe = self.judge(handin, help)
            grade.files[RECIPE] = recipe.text().encode(errors="surrogateescape")
        except (BadHandin, NeedsGpu, CannotTell) as error:
            grade = self.failed(error)

        comments = handin.comments
        grade.review += comments.review
        if not grade.passed:
            grade.review += comments.doubts
        grade.notes = list(dict.fromkeys(grade.notes + comments.notes))
        grade.remarks = list(dict.fromkeys(grade.remarks + comments.remarks))
        grade.review = list(dict.fromkeys(grade.review))
        return grade

    def failed(self, error: BadHandin | NeedsGpu | CannotTell) -> Grade:
        """The result of a hand-in that never ran."""
        hidden = {case.name for case in self.rubric.cases if case.hidden}
        marks = [
            Mark(name, points, False, hidden=name in hidden) for name, points in self.rubric.columns.items()
        ]
        grade = Grade("", self.machine.device, marks, [str(error)])
        if isinstance(error, BadHandin):
            grade.advice, grade.mistakes = error.detail, ["does not build"]
            if not error.is_certain:
                grade.review.append("it could not be built, which may not be the code's fault")
            return grade
        grade.marks = [replace(mark, passed=None) for mark in marks]
        if isinstance(error, NeedsGpu):
            grade.notes, grade.review = [f"needs a real GPU: {error}"], ["needs a real GPU"]
        else:
            grade.unjudged, grade.review = True, ["this machine failed to judge it"]
        return grade


def require(control: Grade) -> None:
    if not control.passed:
        raise Failure(f"{UNTRUSTED}:\n{control.why_it_failed()}")


def fatal_mistake(mistakes: list[Mistake]) -> Mistake | None:
    return next((one for one in mistakes if one.kind in FATAL), None)


def fatal_reason(mistake: Mistake) -> str:
    return f"{mistake.headline}, which ends the program on a GPU"


def add_findings(grade: Grade, mistakes: list[Mistake], blamed: list[Mistake]) -> None:
    """They come before every other note. One that is blamed for lost points has its note already."""
    grade.findings = [one.saved for one in mistakes]
    told = {one.identity for one in blamed}
    grade.notes[:0] = [one.headline for one in mistakes[:MOST_FINDINGS_IN_NOTES] if one.identity not in told]
