"""The starter of an assignment that is laid out as our six are, with handin/ and reference/."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from .. import manifest
from ..assignment import ROOT, Assignment
from ..child import run_child
from ..errors import Failure
from ..handin.solution import write_own_handin
from ..manifest import Files, files_in, under
from .blanking import blanked
from .editor import editor_files
from .templates import INCLUDE_LINE, template, with_cards

FOR_STUDENTS = ("handin/report.md", "handin/handin-*.txt", "handin/recipe.txt")
FOR_THE_TOOLS = (
    *("assignment.json", "grading/*.py", "reference/*.tsv"),
    *("handin/*.py", "handin/*.txt", "handin/report.md"),
)


def lay_out(assignment: Assignment, scratch: Path) -> Files:
    program = assignment.description.get("program", "")
    solution = files_in(write_own_handin(assignment, scratch))
    files = {name: blanked(name, source) for name, source in solution.items()}
    if "Makefile" not in files:
        files["Makefile"] = with_cards((assignment.directory / "handin" / "Makefile.in").read_bytes())
    files["Makefile"] += INCLUDE_LINE

    task = (assignment.directory / "handin" / "task.md").read_text(encoding="utf-8")
    files["README.md"] = task.encode() + template("review.md")
    if program:
        files["README.md"] += template("hand-in.md")
    examples = " ".join(re.findall(r"examples/[^ `]*", task))
    files |= under("examples", _named_in(examples, [*_inputs(), *_references(assignment)]))
    files |= {path.name: path.read_bytes() for path in _matching(assignment, FOR_STUDENTS)}
    files["submit.sh"] = _job(assignment, program)
    return files | editor_files(solution) | under("tools", _tools(assignment, program))


def _tools(assignment: Assignment, program: str) -> Files:
    """They lie as in the project, so they find each other. None holds a kernel or a report of ours."""
    top = assignment.directory
    own = {str(path.relative_to(top)): path.read_bytes() for path in _matching(assignment, FOR_THE_TOOLS)}
    if (top / "handin" / "serial.cpp").is_file():
        joined = run_child([ROOT / "common" / "make" / "join", "handin/serial.cpp"], cwd=top)
        if joined.problem:
            raise Failure(joined.tail())
        own["handin/serial.cpp"] = joined.stdout.encode()

    needed = own["assignment.json"].decode()
    if "reference/cases.tsv" in own and "generate" not in assignment.section("grading"):
        with_points = [case for case in assignment.cases() if case.points]
        needed += " ".join(word for case in with_points for word in (*case.arguments, case.expected))
    own |= under("reference", _named_in(needed, _references(assignment)))
    return {
        **manifest.tools(),
        **under(assignment.name, own),
        **under("data", _named_in(needed, _inputs())),
        "starter.mk": template("starter.mk.in", name=assignment.name, program=program),
    }


def _job(assignment: Assignment, program: str) -> bytes:
    """It asks Slurm for what the assignment's own submit.sh does, and loads the same modules."""
    lines = (assignment.directory / "submit.sh").read_text(encoding="utf-8").splitlines(keepends=True)
    head = "".join(line for line in lines if line.startswith(("#!", "#SBATCH")))
    modules = "".join(line.removeprefix("modules=").strip() for line in lines if line.startswith("modules="))
    return head.encode() + template("submit.in", program=program, modules=modules)


def _matching(assignment: Assignment, patterns: Iterable[str]) -> list[Path]:
    return [path for pattern in patterns for path in sorted(assignment.directory.glob(pattern))]


def _inputs() -> list[Path]:
    return sorted(ROOT.glob("data/*/*"))


def _references(assignment: Assignment) -> list[Path]:
    return _matching(assignment, ["reference/*"])


def _named_in(text: str, paths: Iterable[Path]) -> Files:
    named = (path for path in paths if re.search(rf"(?<!\w){re.escape(path.name)}(?!\w)", text))
    return {path.name: path.read_bytes() for path in named}
