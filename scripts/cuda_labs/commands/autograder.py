"""Pack an assignment's grader as the zip that Gradescope's autograder takes.

The zip holds the worked solution. docs/graders.md has Gradescope's settings.
"""

from __future__ import annotations

import argparse
import json
import shlex
from pathlib import Path

from .. import manifest
from ..assignment import ROOT, Assignment, find_assignment
from ..files import check_writable, scratch_directory
from ..handin.archives import pack
from ..handin.solution import write_own_handin
from ..judge.feedback import ORIGIN
from ..judge.grader import try_solution
from ..judge.rubric import Rubric, load_rubric
from ..manifest import Files, under
from ..written import replace_file

TEMPLATES = Path(__file__).resolve().parents[1] / "course" / "gradescope"
TEACHERS = "assignments"  # a folder of its own, since such an assignment may have any name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("assignment", metavar="ASSIGNMENT", help="its name or its directory")
    add("-o", "--output", type=Path, metavar="FILE", help="default: ASSIGNMENT-autograder.zip")
    add("--data", type=Path, metavar="DIR", help="the course's own files, in place of our stand-ins")
    add("--exact", action="store_true", help="demand the expected bytes")
    add("--strict", action="store_true", help="the checker's errors cost points, even with the right output")


def run(arguments: argparse.Namespace) -> int:
    assignment = find_assignment(arguments.assignment)
    output = arguments.output or Path(f"{assignment.name}-autograder.zip")
    check_writable(output)
    with scratch_directory() as scratch:
        rubric = load_rubric(assignment, scratch, arguments.data)
        points = sum(rubric.columns.values())
        if "solution" in rubric.settings:
            words, own = [f"source/cuda-labs/{TEACHERS}/{assignment.name}"], _teachers(rubric, scratch)
        else:
            words, own = [assignment.name], _ours(assignment, scratch)
            if course := _files_in(arguments.data, rubric) if arguments.data else []:
                words += ["--data", "source/cuda-labs/course"]
                own |= {f"course/{path.name}": path.read_bytes() for path in course}
    files = under("cuda-labs", manifest.tools() | own)

    if arguments.exact:
        words.append("--exact")
    if arguments.strict:
        words.append("--strict")
    marks = {
        "@ARGUMENTS@": shlex.join(words),
        "@LIBRARIES@": "opencv" if rubric.settings.get("opencv") else "",
    }
    for name in ("setup.sh", "run_autograder"):
        text = (TEMPLATES / name).read_text()
        for mark, value in marks.items():
            text = text.replace(mark, value)
        files[name] = text.encode()
    replace_file(output, pack(".zip", "", files), ORIGIN)
    print(f"Wrote {output}. Give it {points:g} points in Gradescope. {rubric.inputs}")
    return 0


def _files_in(folder: Path, rubric: Rubric) -> list[Path]:
    """The inputs and outputs that the rubric takes from there."""
    named = [path for case in rubric.cases for path in (*case.inputs.values(), case.expected_file) if path]
    return [path for path in named if path.is_relative_to(folder.absolute())]


def _ours(assignment: Assignment, scratch: Path) -> Files:
    """Laid out as an installation, which has the hand-in ready and needs no Makefile."""
    files = under(assignment.name, manifest.assignment_files(assignment))
    solution = write_own_handin(assignment, scratch / "control")
    files |= under(f"build/release/{assignment.name}/handin", manifest.files_in(solution))
    # Even with the course's files, the control is first checked on ours.
    stand_ins = _files_in(ROOT / "data", load_rubric(assignment, scratch))
    return files | {f"data/{path.name}": path.read_bytes() for path in stand_ins}


def _teachers(rubric: Rubric, scratch: Path) -> Files:
    """Its directory may also hold a class and its grades, which stay out."""
    try_solution(rubric, None, scratch)  # on the CPU, as Gradescope will
    assignment = rubric.assignment
    files = under("solution", manifest.files_in(write_own_handin(assignment, scratch / "packed")))
    files |= under("solution", {name: path.read_bytes() for name, path in rubric.provided.items()})
    files |= {name: path.read_bytes() for case in rubric.cases for name, path in case.inputs.items()}
    description = {**assignment.description, "grading": {**rubric.settings, "solution": "solution"}}
    files["assignment.json"] = json.dumps(description, indent=2).encode()
    return under(f"{TEACHERS}/{assignment.name}", files)
