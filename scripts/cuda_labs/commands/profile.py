"""Count a kernel's memory traffic line by line, and say what is wasteful, with no GPU.

It builds the program for the CPU and runs it once, so use a small input. It counts as Nsight Compute does:
a warp's requests, the 32-byte sectors of global memory, and the wavefronts of shared memory. It predicts no
time. A program in which `cuda-labs check` finds errors gets those findings, and no profile.

Exit status: 0 profiled; 1 errors found; 2 it does not build, or a wrong command line; 3 it needs a real GPU.
"""

from __future__ import annotations

import argparse

from ..errors import Failure, note
from ..watched import command as watched
from ..watched.explaining import explain
from ..watched.traffic import read_traffic

FAILURE_STATUS = watched.NOT_BUILT
add_arguments = watched.add_arguments
spell_out = watched.spell_out


def run(arguments: argparse.Namespace) -> int:
    done = watched.watch("cuda-labs profile", arguments, "--check=traffic")
    if not done.log or done.status != watched.CLEAN:
        watched.write_json(arguments.json, kernels=[])
        if done.status == watched.ERRORS:
            note("cuda-labs profile: a program with errors gets no profile; mend them, and run this again")
        return done.status
    kernels = read_traffic(done.log)
    if done.log.launched and not kernels:
        raise Failure(
            "nothing was counted: the program must come from `nvcc-cpu --check=traffic`, and end by itself"
        )
    watched.write_json(arguments.json, kernels=[kernel.as_json(done.log.directory) for kernel in kernels])
    for kernel in kernels:
        print(f"\n{explain(kernel, done.log.directory)}")
    return done.status
