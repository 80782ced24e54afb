"""Grades a list of submissions, and takes over the results that an earlier run has saved."""

from __future__ import annotations

import hashlib
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..assignment import ROOT
from ..errors import note
from ..handins.archives import BadHandin
from ..handins.machine import choose_gpu, find_gpu, prepare_machine
from ..handins.submissions import Submission, digest
from .grade import Grade
from .gradebook import SAVED, printable, summary, write_folder
from .grader import Grader, failed_grade
from .names import notes_on_names
from .rubric import Rubric


@dataclass
class Session:
    rubric: Rubric
    scratch: Path
    out: Path
    device: str  # auto, gpu or cpu
    seconds: float
    confine: list[str]

    @cached_property
    def grader(self) -> Grader:
        """Made when the first hand-in needs it: collecting saved grades takes no GPU and no compiler."""
        gpu = choose_gpu(self.device)
        if not gpu and self.device == "auto":
            note("There is no GPU here, so the hand-ins run on the CPU, through nvcc-cpu.")
        machine = prepare_machine(gpu, self.scratch, self.rubric.settings.get("opencv", False), self.confine)
        grader = Grader(self.rubric, machine, self.scratch, self.seconds)
        grader.run_control()
        note(f"The control, our own hand-in, passes on the {gpu.name if gpu else 'CPU'}.")
        return grader

    @cached_property
    def conditions(self) -> str:
        return repr(((ROOT / "VERSION").read_text(), self.rubric.digest(), self.seconds))

    @cached_property
    def wants_gpu(self) -> bool:
        return self.device == "gpu" or (self.device == "auto" and find_gpu() is not None)

    def result(self, submission: Submission, progress: str = "", again: bool = False) -> Grade | None:
        """The saved grade if it still holds. Otherwise it is graded now, if `progress` labels it."""
        folder = self.out / submission.folder
        with tempfile.TemporaryDirectory(dir=self.scratch) as home:
            tree, damage = Path(home) / "handin", None
            try:
                notes = submission.unpack(tree)
            except BadHandin as error:
                notes, damage = [], error
            facts = (self.conditions, submission.name, notes, str(damage), digest(tree))
            fingerprint = hashlib.sha256(ascii(facts).encode()).hexdigest()
            saved = None if again else Grade.load(folder / SAVED, fingerprint)
            if saved and (not self.wants_gpu if saved.device == "cpu" else self.device != "cpu"):
                return saved
            if not progress:
                return None
            if damage:
                grade = failed_grade(self.rubric, self.grader.machine.device, damage)
            else:
                notes += notes_on_names(
                    self.rubric.assignment, None if submission.prefix else submission.source, tree
                )
                grade = self.grader.grade(tree)
        grade.name, grade.fingerprint, grade.notes = submission.name, fingerprint, grade.notes + notes
        write_folder(folder, grade, self.rubric.inputs)
        note(printable(f"{progress} {grade.name}: {summary(grade)}"))
        return grade
