"""The cell magic %%cuda, for IPython and Jupyter."""

from __future__ import annotations

import os
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .assignment import SCRIPTS
from .errors import Failure, note
from .handin.machine import choose_gencode, find_gpu
from .needs import find_nvcc

ACTIONS = ("run", "check", "profile")


class CellFailed(Exception):
    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback through our own code."""
        return [f"%%cuda: {self}"]


def register(shell: Any) -> None:
    lines_above = 1

    def count_lines(cell: Any) -> None:
        """IPython drops the blank lines above the magic, but an editor counts them."""
        nonlocal lines_above
        lines_above = cell.raw_cell.partition("%%")[0].count("\n") + 1

    def cuda(line: str, source: str) -> None:
        """Run, check or profile the CUDA program in this cell.

        %%cuda [run|check|profile] [nvcc's options] [-- ARGUMENTS]

        `run` is the default, and uses the GPU if there is one. `check` names the line of each mistake, and
        `profile` counts each line's memory traffic. Those two always run on the CPU.
        """
        try:
            _do_cell(shlex.split(line), "\n" * lines_above + source)
        except (Failure, ValueError) as error:
            raise CellFailed(error) from None

    shell.events.register("pre_run_cell", count_lines)
    shell.register_magic_function(cuda, "cell")


def _do_cell(words: list[str], source: str) -> None:
    action = words.pop(0) if words and not words[0].startswith("-") else "run"
    if action not in ACTIONS:
        raise Failure(f"the first word is {action!r}, and must be one of: {', '.join(ACTIONS)}")
    end = words.index("--") if "--" in words else len(words)
    options, arguments = words[:end], words[end + 1 :]
    with tempfile.TemporaryDirectory(prefix="cuda-labs-") as scratch:
        program = Path(scratch, "cell")
        program.with_suffix(".cu").write_text(source, encoding="utf-8")
        build = ["-I.", f"{program}.cu", *options]
        if action == "run":
            _call("the build", [*_compiler(), *build, "-o", program], scratch)
            _call("the program", [program, *arguments], scratch)
        else:
            _call(action, [sys.executable, SCRIPTS / "cuda-labs", action, *build, "--", *arguments], scratch)


def _compiler() -> list[str | Path]:
    if os.environ.get("CUDA_LABS_DEVICE") != "cpu":
        gpu, nvcc = find_gpu(), find_nvcc()
        if gpu and nvcc:
            return [nvcc, *choose_gencode(nvcc, gpu).split()]
        note(f"%%cuda: {'there is a GPU but no nvcc' if gpu else 'no GPU'}, so the kernels run on the CPU")
    return [SCRIPTS / "nvcc-cpu"]


def _call(what: str, command: Sequence[str | Path], scratch: str) -> None:
    """A notebook shows only what goes through sys.stdout."""
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
    ) as process:
        try:
            for line in process.stdout or ():
                print(line.replace(f"{scratch}/", ""), end="", flush=True)
            status = process.wait()
        finally:
            process.terminate()  # if the cell was interrupted
    if status < 0:
        raise Failure(f"{what} was stopped ({signal.strsignal(-status)}); `%%cuda check` may name the line")
    if status > 0:
        raise Failure(f"{what} ended with exit status {status}")
