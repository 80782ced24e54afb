"""Tries a machine before anyone is judged on it, so that its faults do not become a student's."""

from __future__ import annotations

import tempfile
from pathlib import Path

from ..child import run_child
from ..errors import Failure
from .confinement import WAY_OUT, Sandbox
from .machine import Machine

SECONDS = 300

# The host executor's runtime has been built by now, and a program of it would only cost a second more.
ON_CPU = (
    "nvcc --version && $${CXX:-c++} -x c++ trial.cu -o trial && ./trial",
    "#include <cstdio>\nint main() {}\n",
)
ON_GPU = (
    "nvcc trial.cu -o trial && ./trial",
    """#include <cstdio>
int main() {
    const cudaError_t error = cudaFree(nullptr);  // it starts the GPU
    if (error) puts(cudaGetErrorString(error));
    return error ? 1 : 0;
}
""",
)


def try_machine(machine: Machine, scratch: Path) -> None:
    recipe, source = ON_CPU if machine.device == "cpu" else ON_GPU
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        home = Path(name)
        (home / "Makefile").write_text(f"trial:\n\t{recipe}\n")
        (home / "trial.cu").write_text(source)
        _require(machine, home, ["make", "-s"], "build and run a small program")
        if not isinstance(machine.confinement, Sandbox):
            return
        # Few hand-ins need these two, so the control would not notice that they are out of reach.
        for tool in ("cmake", str(machine.real_nvcc or "nvcc")):
            if not run_child([tool, "--version"]).problem:
                _require(machine, home, [tool, "--version"], f"run {tool}")


def _require(machine: Machine, home: Path, command: list[str], task: str) -> None:
    done = machine.run(command, home, home, SECONDS, building=True)
    if not done.problem:
        return
    message = f"this machine cannot {task}, so nobody was judged:\n{done.tail() or done.problem}"
    if isinstance(machine.confinement, Sandbox):
        message += f"\n{machine.confinement.advice}\n{WAY_OUT}"
    raise Failure(message)
