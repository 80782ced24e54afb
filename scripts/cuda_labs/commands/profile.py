"""Count a kernel's memory traffic line by line, and say what is wasteful, with no GPU.

It builds the program for the CPU and runs it once, so use a small input. It counts as Nsight Compute does:
a warp's requests, the 32-byte sectors of global memory, and the wavefronts of shared memory. It predicts no
time. A program in which `cuda-labs check` finds errors gets those findings, and no profile.

Exit status: 0 profiled; 1 errors found; 2 it does not build, it could not be watched, or a wrong command
line; 3 it needs a real GPU or a smaller input; 4 the program failed, or launched no kernel.
"""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import Failure, note
from ..watched import command as watched
from ..watched.explaining import explain
from ..watched.traffic import Kernel, read_traffic

FAILURE_STATUS = watched.NOT_CHECKED
add_arguments = watched.add_arguments
spell_out = watched.spell_out


def run(arguments: argparse.Namespace) -> int:
    def save(run: watched.Run, kernels: Sequence[Kernel] = ()) -> None:
        watched.write_json(
            arguments.json, **run.facts(), kernels=[one.as_json(Path.cwd()) for one in kernels]
        )

    done = watched.watch("cuda-labs profile", arguments, "--check=traffic", save)
    if not done.log or done.status not in (watched.CLEAN, watched.PROGRAM_FAILED):
        save(done)
        if done.status == watched.ERRORS:
            note("cuda-labs profile: a program with errors gets no profile; mend them, and run this again")
        return done.status
    kernels = read_traffic(done.log)
    if done.log.launched and not kernels:
        save(replace(done, exit_status=None))
        raise Failure(
            "nothing was counted: the program must come from `nvcc-cpu --profile`, and not end by _exit"
        )
    save(done, kernels)
    for kernel in kernels:
        print(f"\n{explain(kernel, done.log.directory)}")
    return done.status
