"""Build and run students' hand-ins, and write the gradebook.

A SUBMISSION is an archive, a directory, a .cu file, or a whole class: a folder or archive of those, or the
download of Canvas, Brightspace, Moodle or Gradescope.
The students' Makefiles and programs are confined to their own directory: see docs/graders.md.
Run the same command again to resume, or after more hand-ins have come.

Exit status: 0 all are graded, whatever their scores; 1 the grading failed; 2 a wrong command line.
"""

from __future__ import annotations

import argparse
import re
import shlex
import sys
from pathlib import Path

from ..assignment import find_assignment
from ..course import canvas
from ..course.classes import find_submissions
from ..course.gradebook import Book
from ..course.overview import table, totals_text
from ..course.results import SUMMARY, Result, has_points, results_of, write_feedback
from ..course.session import Session, default_jobs
from ..course.summary import summary_page
from ..errors import Failure, UsageError, note
from ..files import check_writable, scratch_directory, write_whole
from ..handin.archives import RESULTS_MARK, some
from ..handin.confinement import Request
from ..handin.machine import MEMORY_MIB, locked
from ..handin.submissions import Submission
from ..judge.feedback import ORIGIN, feedback, for_student, gradescope, one_line
from ..judge.grade import Grade
from ..judge.grader import Options
from ..judge.names import proper_sources
from ..judge.rubric import Rubric, load_rubric
from ..options import DEVICES, chosen_device
from ..written import replace_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("assignment", metavar="ASSIGNMENT", help="its name or its directory")
    add("submissions", metavar="SUBMISSION", nargs="+", type=Path)
    add("--csv", type=Path, metavar="FILE", help="write the gradebook")
    add("--canvas", type=Path, metavar="FILE", help="write score plus writeup, for Canvas's gradebook import")
    add("--writeup", type=_count, default=10, metavar="POINTS", help="the most for a write-up (default: 10)")
    add("--out", type=Path, metavar="DIR", help="for each student's feedback (default: ASSIGNMENT-grades)")
    add(
        "--results-json",
        type=Path,
        metavar="FILE",
        help="for Gradescope's autograder: one submission's result",
    )
    for kind, what in (("one", "one hand-in"), ("class", "a class")):
        add(f"--{kind}", dest="each_is", action="store_const", const=kind, help=f"each SUBMISSION is {what}")
    add("--data", type=Path, metavar="DIR", help="the course's own files, in place of our stand-ins")
    add(
        "--provide",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="add it to each hand-in, in place of its own",
    )
    add("--device", choices=DEVICES, help="cpu builds with nvcc-cpu (default: auto, or $CUDA_LABS_DEVICE)")
    add("--exact", action="store_true", help="demand the expected bytes")
    add("--strict", action="store_true", help="the checker's errors cost points, even with the right output")
    add("--timeout", type=_seconds, default=60.0, metavar="SECONDS", help="for each run (default: 60)")
    add(
        "--memory", type=_count, default=MEMORY_MIB, metavar="MIB", help="for each run (default: %(default)s)"
    )
    add(
        "--jobs",
        type=_count,
        default=default_jobs(),
        metavar="N",
        help="hand-ins at once (default: the cores)",
    )
    either = parser.add_mutually_exclusive_group().add_argument
    either("--confine", type=shlex.split, default=[], metavar="COMMAND", help="your own way to confine them")
    either("--unconfined", action="store_true", help="run the students' code with all your rights")
    add("--again", action="store_true", help="do not take over saved results")
    add("--part", type=_part, default=(1, 1), metavar="I/N", help="grade every Nth, starting with the Ith")


def run(arguments: argparse.Namespace) -> int:
    assignment = find_assignment(arguments.assignment)
    device = chosen_device(arguments.device)
    out = arguments.out or Path(f"{assignment.name}-grades")
    outputs = [path for path in (arguments.csv, arguments.canvas, arguments.results_json) if path]
    each_is = arguments.each_is or ("one" if arguments.results_json else "")
    private = (assignment.directory, arguments.data or out, *arguments.submissions, out, *outputs)
    confine = None if arguments.unconfined else Request(private, tuple(arguments.confine))
    options = Options(arguments.timeout, arguments.memory, arguments.strict, confine, arguments.jobs)
    book = Book(arguments.csv, out, arguments.writeup) if arguments.csv else None

    with scratch_directory() as scratch:
        rubric = load_rubric(assignment, scratch, arguments.data, arguments.exact, arguments.provide)
        submissions = find_submissions(
            arguments.submissions, proper_sources(rubric), [out, *outputs], each_is
        )
        _check_outputs(arguments, out, outputs, submissions)
        out.mkdir(parents=True, exist_ok=True)
        (out / RESULTS_MARK).touch()
        for path in outputs:
            check_writable(path)
        if book:
            with locked(out / RESULTS_MARK):
                book.remember(submissions)
        session = Session(rubric, scratch, out, device, options, _typed_options(arguments))
        grades = _grade_all(session, submissions, arguments.part, arguments.again)

    results = results_of(grades)
    if left := len(submissions) - len(results):
        if results:
            print(table(results))
        note(f"{left} are left to other parts; the last to end writes the gradebook.")
        return 0

    obstacles: list[str] = []
    with locked(out / RESULTS_MARK):  # two parts may end together
        if book:
            results, obstacles = book.update(results)
            for result in results:
                write_feedback(out / result.submission.folder, result.grade, result.ruling)
        replace_file(out / SUMMARY, summary_page(assignment.name, results).encode(), ORIGIN)
    _print_results(results, rubric, out)
    if arguments.canvas:
        canvas.export(arguments.canvas, assignment.name, results, obstacles)
    for obstacle in obstacles:
        note(one_line(f"warning: {obstacle}"))
    if arguments.results_json:
        _write_for_gradescope(arguments.results_json, results[0], out)
    return 0


def _typed_options(arguments: argparse.Namespace) -> str:
    """A folder is named without its path, since students read this."""
    words = [f"--timeout {arguments.timeout:g}", f"--memory {arguments.memory}"]
    words += [f"--{name}" for name in ("exact", "strict") if getattr(arguments, name)]
    words += [f"--provide {path.name}" for path in arguments.provide]
    if arguments.data:
        words.append(f"--data {shlex.quote(arguments.data.resolve().name)}")
    return " ".join(words)


def _print_results(results: list[Result], rubric: Rubric, out: Path) -> None:
    print(f"{table(results)}\n\n{rubric.inputs} {out / SUMMARY} leads to each student's feedback.")
    if len(results) > 1:
        print(totals_text(results))
    sys.stdout.flush()
    if waiting := [one.submission.name for one in results if one.grade.needs_gpu and not one.ruling.score]:
        cure = "The same command on a GPU grades the class again."
        if "judge" in rubric.settings:
            cure = "Launches are judged on the CPU alone, so type the marks into the gradebook."
        note(one_line(f"There is no score for {some(waiting)}, whose code needs a GPU. {cure}"))
    if any(result.ruling.review for result in results):
        note("To settle a row under review, type a score into the gradebook, or ok over the reason.")


def _write_for_gradescope(path: Path, result: Result, out: Path) -> None:
    """What we print is for instructors alone there, so it is the place for the hidden cases."""
    grade, ruling, folder = result.grade, result.ruling, out / result.submission.folder
    if not has_points(grade, ruling):
        raise Failure(f"{path} was not written, since there is no score")
    write_whole(path, gradescope(for_student(grade), ruling, folder))
    if any(mark.hidden for mark in grade.marks):
        print(f"\n{feedback(grade, ruling, folder)}", end="")


def _grade_all(
    session: Session, submissions: list[Submission], part: tuple[int, int], again: bool
) -> dict[Submission, Grade]:
    """Other parts' results are looked for only after ours are saved, so the last part to finish sees all."""
    ours = submissions[part[0] - 1 :: part[1]]
    saved = {} if again else {one: session.saved(one) for one in ours}
    grades = {one: grade for one, grade in saved.items() if grade and not grade.unjudged}
    grades |= session.grade_all([one for one in ours if one not in grades])
    return {one: grade for one in submissions if (grade := grades.get(one) or session.saved(one))}


def _check_outputs(
    arguments: argparse.Namespace, out: Path, outputs: list[Path], submissions: list[Submission]
) -> None:
    if arguments.results_json and len(submissions) > 1:
        raise UsageError(f"--results-json is for one submission; each of these gets its own in {out}")
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise UsageError("two of --csv, --canvas and --results-json name the same file")
    for path in outputs:
        if path.resolve() in {source.resolve() for source in arguments.submissions}:
            raise UsageError(f"{path} is a submission, and would be overwritten")


def _seconds(word: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", word) or not float(word):
        raise argparse.ArgumentTypeError(f"{word!r} is not a number of seconds")
    return float(word)


def _count(word: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]*", word):
        raise argparse.ArgumentTypeError(f"{word!r} is not a whole number from 1 up")
    return int(word)


def _part(word: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", word)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"{word!r} is not I/N, with I from 1 to N")
    return int(match[1]), int(match[2])
