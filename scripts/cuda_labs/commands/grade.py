"""Build and run students' hand-ins, and write the gradebook.

A SUBMISSION is an archive, a directory, a directory of those, or Gradescope's export.
THIS RUNS THE STUDENTS' MAKEFILES AND PROGRAMS WITH YOUR RIGHTS: docs/graders.md says how to confine them.
Run the same command again to resume, or after more hand-ins have come.

Exit status: 0 all are graded, whatever their scores; 1 the grading failed; 2 a wrong command line.
"""

from __future__ import annotations

import argparse
import re
import shlex
from pathlib import Path

from ..assignment import find_assignment
from ..errors import Failure, UsageError, note
from ..files import check_writable, scratch_directory, write_whole
from ..grading import gradebook
from ..grading.grade import Grade
from ..grading.rubric import load_rubric
from ..grading.session import Session
from ..handins.archives import RESULTS_MARK
from ..handins.submissions import Submission, find_submissions
from ..options import DEVICES, chosen_device


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("assignment", metavar="ASSIGNMENT", help="its name or its directory")
    add("submissions", metavar="SUBMISSION", nargs="+", type=Path)
    add("--csv", type=Path, metavar="FILE", help="write the gradebook")
    add("--out", type=Path, metavar="DIR", help="for each student's feedback (default: ASSIGNMENT-grades)")
    add(
        "--results-json",
        type=Path,
        metavar="FILE",
        help="for Gradescope's autograder: one submission's result",
    )
    add("--data", type=Path, metavar="DIR", help="the course's own files, in place of our stand-ins")
    add("--device", choices=DEVICES, help="cpu builds with nvcc-cpu (default: auto, or $CUDA_LABS_DEVICE)")
    add("--exact", action="store_true", help="demand the expected bytes")
    add("--timeout", type=_seconds, default=60.0, metavar="SECONDS", help="for each run (default: 60)")
    add("--confine", type=shlex.split, default=[], metavar="COMMAND", help="put before each build and run")
    add("--again", action="store_true", help="do not take over saved results")
    add("--part", type=_part, default=(1, 1), metavar="I/N", help="grade every Nth, starting with the Ith")


def run(arguments: argparse.Namespace) -> int:
    assignment = find_assignment(arguments.assignment)
    device = chosen_device(arguments.device)
    out = arguments.out or Path(f"{assignment.name}-grades")
    outputs = [path for path in (arguments.csv, arguments.results_json) if path]
    submissions = find_submissions(
        arguments.submissions, [out, *outputs], single=bool(arguments.results_json)
    )
    _check_outputs(arguments, out, outputs, submissions)

    with scratch_directory() as scratch:
        rubric = load_rubric(assignment, scratch, arguments.data, arguments.exact)
        out.mkdir(parents=True, exist_ok=True)
        (out / RESULTS_MARK).touch()
        for path in outputs:
            check_writable(path)
        session = Session(rubric, scratch, out, device, arguments.timeout, arguments.confine)
        grades = _grade_all(session, submissions, arguments.part, arguments.again)

    known = [grade for grade in grades if grade]
    if known:
        print(f"{gradebook.table(known)}\n\n{rubric.inputs} Each student's feedback is in {out}.")
    if len(known) < len(grades):
        note(f"{len(grades) - len(known)} are left to other parts; the last to end writes the gradebook.")
        return 0
    if arguments.csv:
        write_whole(arguments.csv, gradebook.spreadsheet(known))
    if waiting := sum(grade.needs_gpu for grade in known):
        note(f"{waiting} of them can only be graded on a GPU. The same command there grades the class again.")
    if arguments.results_json:
        if waiting:
            raise Failure(f"{arguments.results_json} was not written, since there is no score")
        results = gradebook.gradescope(known[0], rubric.inputs, out / submissions[0].folder)
        write_whole(arguments.results_json, results)
    return 0


def _grade_all(
    session: Session, submissions: list[Submission], part: tuple[int, int], again: bool
) -> list[Grade | None]:
    """Other parts' results are looked for only after ours are saved, so the last part to finish sees all."""
    ours = submissions[part[0] - 1 :: part[1]]
    grades = {
        submission: session.result(submission, f"[{number}/{len(ours)}]", again)
        for number, submission in enumerate(ours, 1)
    }
    return [grades.get(submission) or session.result(submission) for submission in submissions]


def _check_outputs(
    arguments: argparse.Namespace, out: Path, outputs: list[Path], submissions: list[Submission]
) -> None:
    if arguments.results_json and len(submissions) > 1:
        raise UsageError(f"--results-json is for one submission; each of these gets its own in {out}")
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise UsageError("--csv and --results-json name the same file")
    for path in outputs:
        if path.resolve() in {source.resolve() for source in arguments.submissions}:
            raise UsageError(f"{path} is a submission, and would be overwritten")


def _seconds(word: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", word) or not float(word):
        raise argparse.ArgumentTypeError(f"{word!r} is not a number of seconds")
    return float(word)


def _part(word: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", word)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"{word!r} is not I/N, with I from 1 to N")
    return int(match[1]), int(match[2])
