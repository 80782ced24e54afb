"""The right output for any input, from the assignment's handin/serial.cpp, which gives no kernel away."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..assignment import Assignment
from ..child import run_child
from ..errors import Failure
from .opencv import make_opencv_root
from .toolchain import compiler


@dataclass
class Serial:
    assignment: Assignment
    scratch: Path

    def answer(self, words: Sequence[str | Path]) -> Path:
        """`words` are those that a hand-in's command line starts with."""
        path = Path(tempfile.mkdtemp(dir=self.scratch)) / "expected.csv"
        done = run_child([self.executable, path, *words])
        if done.problem:
            raise Failure(f"the serial program {done.problem} on {words[0]}:\n{done.tail()}")
        return path

    @cached_property
    def executable(self) -> Path:
        home, source = (
            Path(tempfile.mkdtemp(dir=self.scratch)),
            self.assignment.directory / "handin/serial.cpp",
        )
        command: list[str | Path] = [
            *compiler(),
            source,
            "-o",
            home / "serial",
        ]
        command += ["-std=c++14", "-O2", "-ffp-contract=off"]
        if self.assignment.section("grading").get("opencv"):
            libraries = make_opencv_root(home)
            command += [f"-I{home}/include/opencv4", f"-L{home}/lib64", "-lopencv_videoio", "-lopencv_core"]
            command += [f"-Wl,-rpath,{libraries}", "-Wl,--disable-new-dtags"]
        if (done := run_child(command)).problem:
            raise Failure(f"cannot build {source}:\n{done.tail()}")
        return home / "serial"
