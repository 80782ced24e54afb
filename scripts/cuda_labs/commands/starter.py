"""Write the handout for a class: the solution with its //@@ parts blanked, and the tools to check them.

A line `//@@ HINT` opens a part that students write, and a bare `//@@` closes it.
"""

from __future__ import annotations

import argparse
from pathlib import Path

from ..assignment import find_assignment
from ..files import check_writable, scratch_directory
from ..handin.archives import pack
from ..handin.machine import find_gpu
from ..judge.grader import try_solution
from ..judge.rubric import load_rubric
from ..judge.settings import read_settings
from ..starter import ours, teachers
from ..written import OURS, replace_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("assignment", metavar="ASSIGNMENT", help="its name or its directory")
    add("-o", "--output", type=Path, metavar="FILE", help="default: ASSIGNMENT-starter.tar.gz; or a .zip")


def run(arguments: argparse.Namespace) -> int:
    assignment = find_assignment(arguments.assignment)
    folder = f"{assignment.name}-starter"
    output = arguments.output or Path(f"{folder}.tar.gz")
    check_writable(output)
    with scratch_directory() as scratch:
        if "solution" in read_settings(assignment):
            control = try_solution(load_rubric(assignment, scratch), find_gpu(), scratch)
            files = teachers.lay_out(control, scratch)
        else:
            files = ours.lay_out(assignment, scratch)
    replace_file(output, pack(".zip" if output.suffix == ".zip" else ".tar.gz", folder, files), OURS)
    print(f"Wrote {output}. Its README.md tells students what to do.")
    return 0
