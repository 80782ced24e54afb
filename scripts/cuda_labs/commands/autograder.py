"""Pack an assignment's grader as the zip that Gradescope's autograder takes.

The zip holds the worked solution. docs/graders.md has Gradescope's settings.
"""

from __future__ import annotations

import argparse
from pathlib import Path

from .. import manifest
from ..assignment import ROOT, Assignment, find_assignment
from ..files import check_writable, scratch_directory
from ..handin.archives import pack
from ..handin.solution import write_own_handin
from ..judge.feedback import ORIGIN
from ..judge.rubric import Rubric, load_rubric
from ..manifest import Files, under
from ..written import replace_file

TEMPLATES = Path(__file__).resolve().parents[1] / "course" / "gradescope"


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
        files = {f"cuda-labs/{name}": data for name, data in _project(assignment, scratch).items()}
        course = _files_in(arguments.data, rubric) if arguments.data else []
        files |= {f"cuda-labs/course/{path.name}": path.read_bytes() for path in course}

    words = [assignment.name, *["--exact"] * arguments.exact, *["--strict"] * arguments.strict]
    words += ["--data source/cuda-labs/course"] * bool(course)
    marks = {"@ARGUMENTS@": " ".join(words), "@LIBRARIES@": "opencv" if rubric.settings.get("opencv") else ""}
    for name in ("setup.sh", "run_autograder"):
        text = (TEMPLATES / name).read_text()
        for mark, value in marks.items():
            text = text.replace(mark, value)
        files[name] = text.encode()
    replace_file(output, pack(".zip", "", files), ORIGIN)
    print(f"Wrote {output}. {rubric.inputs}")
    return 0


def _files_in(folder: Path, rubric: Rubric) -> list[Path]:
    """The inputs and outputs that the rubric takes from there."""
    named = [path for case in rubric.cases for path in (*case.inputs.values(), case.expected_file) if path]
    return [path for path in named if path.is_relative_to(folder.absolute())]


def _project(assignment: Assignment, scratch: Path) -> Files:
    """Laid out as an installation, which has the hand-in ready and needs no Makefile."""
    files = manifest.tools() | under(assignment.name, manifest.assignment_files(assignment))
    solution = write_own_handin(assignment, scratch / "control")
    files |= under(f"build/release/{assignment.name}/handin", manifest.files_in(solution))
    # Even with the course's files, the control is first checked on ours.
    stand_ins = _files_in(ROOT / "data", load_rubric(assignment, scratch))
    return files | {f"data/{path.name}": path.read_bytes() for path in stand_ins}
