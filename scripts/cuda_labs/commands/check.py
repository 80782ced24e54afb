"""Name the line of each CUDA mistake in a program, with no GPU.

It builds the program for the CPU, runs it once, and watches every access. It finds bad addresses, races,
reads of unwritten memory, pointers of the wrong side, misplaced barriers and shuffles, and refused launches
and copies. A small input is enough. It also takes a program that `nvcc-cpu --check` has built.

Exit status: 0 no errors; 1 errors found; 2 it does not build, it could not be watched, or a wrong command
line; 3 it needs a real GPU or a smaller input; 4 the program failed, or launched no kernel.
"""

from __future__ import annotations

import argparse

from ..watched import command as watched

FAILURE_STATUS = watched.NOT_CHECKED
add_arguments = watched.add_arguments
spell_out = watched.spell_out


def run(arguments: argparse.Namespace) -> int:
    def save(run: watched.Run) -> None:
        watched.write_json(arguments.json, **run.facts(), findings=[one.as_json() for one in run.findings])

    done = watched.watch("cuda-labs check", arguments, "--check", save)
    save(done)
    return done.status
