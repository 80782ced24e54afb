"""Grades a list of submissions, and takes over the results that an earlier run has saved."""

from __future__ import annotations

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path

from .. import manifest
from ..assignment import ROOT
from ..child import MIB
from ..errors import note
from ..handin.archives import BadHandin
from ..handin.machine import choose_gpu, find_gpu
from ..handin.recipe import HELP, Recipe, read_recipe
from ..handin.sources import kernels_digest
from ..handin.submissions import BadDownload, Submission, file_digests
from ..judge.base import Judge
from ..judge.feedback import Ruling, printable, verdict
from ..judge.grade import Grade
from ..judge.grader import Options, make_judge
from ..judge.names import notes_on_names
from ..judge.rubric import Rubric
from .results import SAVED, write_folder
from .workers import Crash, in_workers


@dataclass(frozen=True)
class Unpacked:
    tree: Path
    files: dict[str, str]  # the digest of each
    notes: list[str]
    damage: BadHandin | None
    help: Recipe
    fingerprint: str


@dataclass
class Session:
    rubric: Rubric
    scratch: Path
    out: Path
    device: str  # auto, gpu or cpu
    options: Options
    typed_options: str  # those that bear on a grade, as on the command line

    @cached_property
    def version(self) -> str:
        return f"{(ROOT / 'VERSION').read_text().strip()} ({judging_digest(self.rubric)})"

    @cached_property
    def conditions(self) -> str:
        options = replace(self.options, confine=None, jobs=1)
        return repr((self.version, self.rubric.digest(), options))

    @cached_property
    def wants_gpu(self) -> bool:
        return self.device == "gpu" or (self.device == "auto" and find_gpu() is not None)

    @contextlib.contextmanager
    def unpacked(self, submission: Submission) -> Iterator[Unpacked]:
        help = read_recipe(self.out / submission.folder / HELP)
        with tempfile.TemporaryDirectory(dir=self.scratch) as home:
            tree, damage = Path(home) / "handin", None
            try:
                notes = submission.unpack(tree)
            except BadHandin as error:
                notes, damage = [], error
            files = file_digests(tree)
            facts = (
                self.conditions,
                submission.name,
                submission.notes,
                submission.doubts,
                notes,
                str(damage),
            )
            fingerprint = hashlib.sha256(ascii((facts, files, help)).encode()).hexdigest()
            yield Unpacked(tree, files, notes, damage, help, fingerprint)

    def saved(self, submission: Submission) -> Grade | None:
        """Its saved grade, if that still holds. This takes no GPU and no compiler."""
        grade = Grade.load(self.out / submission.folder / SAVED)
        if not grade:
            return None
        with self.unpacked(submission) as handin:
            if grade.fingerprint != handin.fingerprint:
                return None
        if grade.device == "cpu":
            return None if self.wants_gpu else grade
        return None if self.device == "cpu" else grade

    def grade_all(self, submissions: Sequence[Submission]) -> dict[Submission, Grade]:
        if not submissions:
            return {}
        gpu = choose_gpu(self.device)
        if not gpu and self.device == "auto":
            note("There is no GPU here, so the hand-ins run on the CPU, through nvcc-cpu.")
        options = replace(self.options, jobs=min(self.options.jobs, len(submissions)))
        judge = make_judge(self.rubric, gpu, self.scratch, options)
        judge.run_control()
        note(f"The control, our own hand-in, passes on the {gpu.name if gpu else 'CPU'}.")
        _ = self.conditions  # once, for all the workers
        grades = {}
        with contextlib.closing(in_workers(partial(self.grade, judge), submissions, options.jobs)) as answers:
            for number, (submission, answer) in enumerate(answers, 1):
                grade = self.after_crash(judge, submission, answer) if isinstance(answer, Crash) else answer
                write_folder(self.out / submission.folder, grade)
                grades[submission] = replace(grade, files={})
                note(
                    printable(
                        f"[{number}/{len(submissions)}] {grade.name}: {verdict(grade, Ruling.of(grade))}"
                    )
                )
        return grades

    def grade(self, judge: Judge, submission: Submission) -> Grade:
        with self.unpacked(submission) as handin:
            if isinstance(handin.damage, BadDownload):
                grade = _unjudged(judge, f"cannot be read from the download: {handin.damage}")
            elif handin.damage:
                grade = judge.failed(handin.damage)
                grade.review = ["its archive cannot be opened: was it downloaded whole?"]
            else:
                # The build changes the tree, so these come first.
                kernels = kernels_digest(handin.tree)
                remarks = notes_on_names(self.rubric, submission.archive, handin.tree)
                grade = judge.grade(handin.tree, handin.help)
                grade.kernels = kernels
                grade.remarks += remarks
        return self.signed(grade, submission, handin)

    def after_crash(self, judge: Judge, submission: Submission, crash: Crash) -> Grade:
        note(printable(f"{crash.traceback}{submission.name}: {crash.reason}. The next run tries it again."))
        with self.unpacked(submission) as handin:
            return self.signed(_unjudged(judge, crash.reason), submission, handin)

    def signed(self, grade: Grade, submission: Submission, handin: Unpacked) -> Grade:
        """Adds whose it is, and how it came about."""
        helped = [] if handin.help == Recipe() else [f"run as its {HELP} says"]
        return replace(
            grade,
            name=submission.name,
            notes=[*grade.notes, *submission.notes, *handin.notes, *helped],
            review=[*submission.doubts, *grade.review],
            inputs=self.rubric.inputs,
            fingerprint=handin.fingerprint,
            date=datetime.now().astimezone().isoformat(" ", "seconds"),
            version=self.version,
            options=self.typed_options,
            handin=handin.files,
        )


def _unjudged(judge: Judge, reason: str) -> Grade:
    failed = judge.failed(BadHandin(reason))
    marks = [replace(mark, passed=None) for mark in failed.marks]
    return Grade("", failed.device, marks, review=[reason], unjudged=True)


def judging_digest(rubric: Rubric) -> str:
    """Of all the code that judges, so that no saved grade outlives a change to it."""
    files = {name: content for name, content in manifest.tools().items() if not name.endswith(".md")}
    judge = rubric.assignment.directory / rubric.settings.get("judge", "grading/judge.py")
    files |= {module.name: module.read_bytes() for module in judge.parent.glob("*.py")}
    total = hashlib.sha256()
    for name, content in sorted(files.items()):
        total.update(name.encode() + b"\0" + hashlib.sha256(content).digest())
    return total.hexdigest()[:12]


def default_jobs() -> int:
    """One for each core that we may use, as long as each has a GiB."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // MIB
    return max(1, min(cores, int(os.environ.get("SLURM_MEM_PER_NODE") or memory or 1024) // 1024))
