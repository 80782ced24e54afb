"""One submission's result. It is saved as soon as it is known, which is what lets a run resume."""

from __future__ import annotations

import json
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..files import write_whole


def _whole_if_it_is(points: float) -> float:
    return int(points) if points == int(points) else points


@dataclass
class Mark:
    """The result of one column."""

    name: str
    points: float
    passed: bool | None  # None: it needs a real GPU, or the grade is unjudged
    feedback: str = ""
    hidden: bool = False  # students see its points, but neither its name nor its feedback nor its picture


@dataclass
class Grade:
    name: str
    device: str
    marks: list[Mark]
    notes: list[str] = field(default_factory=list)
    advice: str = ""  # for the student, about the hand-in as a whole
    fingerprint: str = ""  # of the hand-in, the rubric and the options
    files: dict[str, bytes] = field(default_factory=dict)  # to lie beside the feedback, by name
    findings: list[dict[str, Any]] = field(default_factory=list)  # as in the JSON of `cuda-labs check`
    kernels: str = ""  # a digest of its device code
    deduction: int = 0  # by --strict
    inputs: str = ""  # a sentence on where they come from
    review: list[str] = field(default_factory=list)  # what a person must look at before the score is released
    remarks: list[str] = field(default_factory=list)  # what costs nothing and casts no doubt, as "no PDF"
    mistakes: list[str] = field(default_factory=list)  # in words that are the same for all who make them
    unjudged: bool = False  # the fault was not the hand-in's, so the next run tries again
    # For an appeal: when, by which version, with which options, and the SHA-256 of each file.
    date: str = ""
    version: str = ""
    options: str = ""
    handin: dict[str, str] = field(default_factory=dict)

    @property
    def incomplete(self) -> bool:
        return any(mark.passed is None for mark in self.marks)

    @property
    def needs_gpu(self) -> bool:
        return self.incomplete and not self.unjudged

    @property
    def passed(self) -> bool:
        return all(mark.passed for mark in self.marks)

    @property
    def out_of(self) -> float:
        return _whole_if_it_is(sum(mark.points for mark in self.marks))

    @property
    def score(self) -> float | None:
        if self.incomplete or not self.out_of:
            return None
        return _whole_if_it_is(
            max(0, sum(mark.points for mark in self.marks if mark.passed) - self.deduction)
        )

    def void(self, mistake: str, evidence: str, names: Collection[str] | None = None) -> None:
        """Takes the points of these marks, or of all."""
        marks = [mark for mark in self.marks if names is None or mark.name in names]
        reason = f"{mistake}: {evidence}"
        for mark in marks:
            if mark.passed:
                mark.passed, mark.feedback = False, f"The output is right, but {reason}."
        shown = [mark.name for mark in marks if not mark.hidden]
        if len(marks) == len(self.marks):
            self.notes.insert(0, reason)
        elif shown:
            self.notes.insert(0, f"{', '.join(shown)}: {reason}")
        if marks:
            self.mistakes.append(mistake)

    def why_it_failed(self) -> str:
        """The notes, the advice and the first failed row."""
        rows = [f"{mark.name}: {mark.feedback}" for mark in self.marks if mark.feedback and not mark.passed]
        findings = [finding["text"] for finding in self.findings[:1]]
        return "\n".join(filter(None, [*self.notes, *findings, self.advice, *rows[:1]]))

    def save(self, path: Path) -> None:
        write_whole(path, json.dumps({**asdict(self), "files": {}}, indent=1) + "\n")

    @staticmethod
    def load(path: Path) -> Grade | None:
        try:
            saved = json.loads(path.read_text())
            saved["marks"] = [Mark(**mark) for mark in saved["marks"]]
            return Grade(**saved)
        except (OSError, ValueError, TypeError, KeyError):
            return None
