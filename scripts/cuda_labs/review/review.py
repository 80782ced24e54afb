"""What the grader and the checker say of a student's code, on one screen."""

from __future__ import annotations

import contextlib
import shlex
from pathlib import Path
from typing import Any

from ..errors import Failure
from ..files import scratch_directory
from ..handin.recipe import RECIPE, Recipe
from ..judge.base import UNGUIDED
from ..judge.grade import Grade
from ..judge.single import grade_one
from ..judge.table_cases import PROBE
from ..student.folder import Folder
from ..sweep.copies import Copies
from ..sweep.own_experiment import OwnExperiment
from ..sweep.plan import load_plan
from ..written import OWN, replace_file

MOST_FINDINGS, MOST_LINES = 3, 16
VERDICTS = {True: "ok", False: "FAILED", None: "no GPU"}


def review(folder: Folder, handin: Path, device: str, data: Path | None, help: Recipe = UNGUIDED) -> Grade:
    """The files that the feedback names go into folder.review, where they stay."""
    grade = grade_one(folder.assignment, handin, device, data, help)
    if grade.passed or help != UNGUIDED:  # our guess matters only if it may be the trouble
        grade.files.pop(RECIPE, None)
    for name, content in grade.files.items():
        folder.review.mkdir(parents=True, exist_ok=True)
        replace_file(folder.review / name, content, OWN)
    return grade


def failed_own_test(folder: Folder) -> str:
    """Code from our starter of matmul or the scan tests itself, and must do so at any size and block side."""
    with scratch_directory() as scratch, contextlib.suppress(Failure):  # other code, which the sweep explains
        plan = load_plan(folder.assignment)
        if plan.experiment and folder.source:
            subject = OwnExperiment(
                Copies(folder.assignment, plan, folder.source, "cpu", scratch), plan.experiment
            )
            return subject.failed_test() if subject.from_starter else ""
    return ""


def errors(grade: Grade) -> list[dict[str, Any]]:
    return [finding for finding in grade.findings if finding["severity"] == "error"]


def screen(folder: Folder, grade: Grade) -> str:
    marks = [f"{VERDICTS[mark.passed]:8}{mark.name}" for mark in grade.marks]
    where = "CPU" if grade.device == "cpu" else grade.device
    if grade.score is not None:
        marks.append(f"A grader would give {grade.score} of {grade.out_of} points.")
    marks.append(f"The kernels ran on the {where}. {grade.inputs.replace('--data DIR', 'DATA=DIR')}")
    evidence = _evidence(grade).replace(f" {PROBE} ", f" {shlex.quote(str(folder.review / PROBE))} ")
    if folder.source:  # the review built a copy, so the program at hand may be old, or ours
        there = shlex.quote(str(folder.source))
        evidence = evidence.replace(
            "$ ./", "$ make && ./" if there == "." else f"$ make -C {there} && {there}/"
        )
    notes = [f"note: {text}" for text in grade.notes + grade.remarks if not _repeats_a_finding(text, grade)]
    if grade.review and not grade.incomplete:
        notes.append(f"A grader would look at it before giving that score: {'; '.join(grade.review)}.")
    files = []
    if grade.files:
        files.append(f"To look at: {', '.join(str(folder.review / name) for name in grade.files)}")
    if any(name.endswith(".png") for name in grade.files):
        files.append("In the pictures, red is wrong or extra, and blue is missing.")
    parts = ["\n".join(marks), *findings(folder, grade), "\n".join(notes), evidence, "\n".join(files)]
    return "\n\n".join(filter(None, parts))


def findings(folder: Folder, grade: Grade) -> list[str]:
    """They name files as seen from here, so that an editor can jump to them."""
    texts = [finding["text"].rstrip() for finding in grade.findings]
    for name in {place["file"] for finding in grade.findings for place in (finding, *finding["related"])}:
        if folder.source and (path := folder.source / Path(name).name).is_file():
            texts = [f"\n{text}".replace(f"\n{name}:", f"\n{path}:")[1:] for text in texts]
    rest = "\n".join(text.splitlines()[0] for text in texts[MOST_FINDINGS:])
    return [*texts[:MOST_FINDINGS], rest]


def next_step(grade: Grade) -> str:
    # A wrong index or a missing loop often shows as a read of unwritten memory. A probe's note tells which.
    probe_tells = bool(grade.advice) and not grade.passed
    if errors(grade) and not (probe_tells and all(one["kind"] == "unwritten-read" for one in errors(grade))):
        first = errors(grade)[0]
        return f"mend the error at line {first['line']} of {first['file']}; the rest may follow from it"
    if grade.needs_gpu:
        return "review it on a GPU, as `sbatch submit.sh` does"
    if not grade.passed:
        return "start from the first note, and then run `make review` again"
    if grade.review:
        return "see what a grader would look at, and then run `make review` again"
    return ""


def _repeats_a_finding(text: str, grade: Grade) -> bool:
    return any(finding["headline"] == text for finding in grade.findings)


def _evidence(grade: Grade) -> str:
    """The smallest run that shows the fault, unless the checker has named its line."""
    failed = (mark.feedback for mark in grade.marks if mark.passed is False and not errors(grade))
    lines = (grade.advice or next(failed, "")).splitlines()
    return "\n".join(lines if len(lines) <= MOST_LINES else [*lines[: MOST_LINES - 3], "...", *lines[-2:]])
