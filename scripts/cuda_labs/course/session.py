"""Grades a list of submissions, and takes over the results that an earlier run has saved."""

from __future__ import annotations

import contextlib
import hashlib
import multiprocessing
import os
import signal
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ..assignment import ROOT
from ..child import MIB
from ..errors import note
from ..handin.archives import BadHandin, some
from ..handin.machine import choose_gpu, find_gpu
from ..handin.recipe import HELP, NO_HELP, Help, read_help
from ..handin.sources import kernels_digest
from ..handin.submissions import Submission, digest
from ..judge.base import Judge
from ..judge.feedback import SAVED, printable, summary, write_folder
from ..judge.grade import Grade
from ..judge.grader import Options, make_judge
from ..judge.names import notes_on_names
from ..judge.rubric import Rubric

JUDGING = 4  # raised when a verdict could change, so that saved ones are not taken over


@dataclass(frozen=True)
class Unpacked:
    tree: Path
    notes: list[str]
    damage: BadHandin | None
    help: Help
    fingerprint: str


@dataclass
class Session:
    rubric: Rubric
    scratch: Path
    out: Path
    device: str  # auto, gpu or cpu
    options: Options

    @cached_property
    def conditions(self) -> str:
        options = replace(self.options, confine=None, jobs=1)
        return repr(((ROOT / "VERSION").read_text(), JUDGING, self.rubric.digest(), options))

    @cached_property
    def wants_gpu(self) -> bool:
        return self.device == "gpu" or (self.device == "auto" and find_gpu() is not None)

    @contextlib.contextmanager
    def unpacked(self, submission: Submission) -> Iterator[Unpacked]:
        help = read_help(self.out / submission.folder)
        with tempfile.TemporaryDirectory(dir=self.scratch) as home:
            tree, damage = Path(home) / "handin", None
            try:
                notes = submission.unpack(tree)
            except BadHandin as error:
                notes, damage = [], error
            facts = (self.conditions, submission.name, notes, str(damage), digest(tree), help)
            yield Unpacked(tree, notes, damage, help, hashlib.sha256(ascii(facts).encode()).hexdigest())

    def saved(self, submission: Submission) -> Grade | None:
        """Its saved grade, if that still holds. This takes no GPU and no compiler."""
        with self.unpacked(submission) as handin:
            grade = Grade.load(self.out / submission.folder / SAVED)
        if not grade or grade.fingerprint != handin.fingerprint:
            return None
        return grade if (not self.wants_gpu if grade.device == "cpu" else self.device != "cpu") else None

    def grade_all(self, submissions: Sequence[Submission]) -> dict[Submission, Grade]:
        """In several processes, since comparing outputs is Python's work."""
        if not submissions:
            return {}
        gpu = choose_gpu(self.device)
        if not gpu and self.device == "auto":
            note("There is no GPU here, so the hand-ins run on the CPU, through nvcc-cpu.")
        options = replace(self.options, jobs=min(self.options.jobs, len(submissions)))
        judge = make_judge(self.rubric, gpu, self.scratch, options)
        judge.run_control()
        note(f"The control, our own hand-in, passes on the {gpu.name if gpu else 'CPU'}.")
        grades = {}
        with contextlib.ExitStack() as stack:
            results: Iterator[tuple[Submission, Grade]] = (self.grade(judge, one) for one in submissions)
            if options.jobs > 1:
                pool = multiprocessing.get_context("fork").Pool(options.jobs, _start_worker, (self, judge))
                results = stack.enter_context(pool).imap_unordered(_work, submissions)
            for number, (submission, grade) in enumerate(results, 1):
                grades[submission] = grade
                note(printable(f"[{number}/{len(submissions)}] {grade.name}: {summary(grade)}"))
        return grades

    def grade(self, judge: Judge, submission: Submission) -> tuple[Submission, Grade]:
        with self.unpacked(submission) as handin:
            notes, kernels = handin.notes, kernels_digest(handin.tree)
            if handin.damage:
                grade = judge.failed(handin.damage)
            else:
                notes = notes + notes_on_names(self.rubric, submission.archive, handin.tree)
                grade = judge.grade(handin.tree, handin.help)
        grade.notes += notes + [f"run as its {HELP} says"] * (handin.help != NO_HELP)
        grade.name, grade.fingerprint, grade.kernels = submission.name, handin.fingerprint, kernels
        write_folder(self.out / submission.folder, grade, self.rubric.inputs)
        return submission, replace(grade, files={})


_worker: list[tuple[Session, Judge]] = []


def _start_worker(session: Session, judge: Judge) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends it
    _worker.append((session, judge))


def _work(submission: Submission) -> tuple[Submission, Grade]:
    session, judge = _worker[0]
    return session.grade(judge, submission)


def default_jobs() -> int:
    """One for each core that we may use, as long as each has a GiB."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // MIB
    return max(1, min(cores, int(os.environ.get("SLURM_MEM_PER_NODE") or memory or 1024) // 1024))


def note_twins(grades: Sequence[Grade]) -> None:
    """For the gradebook alone: a student's feedback names no other student."""
    for grade in grades:
        twins = [other.name for other in grades if other is not grade and other.kernels == grade.kernels]
        if twins and grade.kernels:
            grade.notes.append(f"the same kernels as {some(twins)}")
