"""Name the line of each CUDA mistake in a program, with no GPU.

It builds the program for the CPU, runs it once, and watches every access. It finds bad addresses, races,
reads of unwritten memory, pointers of the wrong side, misplaced barriers and shuffles, and refused launches
and copies. A small input is enough. It also takes a program that `nvcc-cpu --check` has built.

Exit status: 0 no errors; 1 errors found; 2 it does not build, or a wrong command line; 3 it needs a real GPU.
"""

from __future__ import annotations

import argparse

from ..watched import command as watched
from ..watched.findings import Finding

FAILURE_STATUS = watched.NOT_BUILT
add_arguments = watched.add_arguments
spell_out = watched.spell_out


def run(arguments: argparse.Namespace) -> int:
    def save(findings: list[Finding], complete: bool = False) -> None:
        watched.write_json(
            arguments.json, findings=[finding.as_json() for finding in findings], complete=complete
        )

    done = watched.watch("cuda-labs check", arguments, "--check", save)
    save(done.findings, done.complete)
    return done.status
