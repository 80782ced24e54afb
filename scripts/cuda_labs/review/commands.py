"""The command lines that repeat a failure, as the student can type them here."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..assignment import SCRIPTS
from ..handin.program import Program
from ..handin.recipe import Values, filled, setting
from ..student.folder import Folder
from ..trace.reading import Trace
from ..written import OWN, replace_file


@dataclass(frozen=True)
class Commands:
    """For one run. The review has built a copy, so each builds first: the program at hand may be old."""

    folder: Folder
    program: Program
    values: Values
    words: Sequence[str]
    stdin: Path | None = None

    @staticmethod
    def of(
        folder: Folder,
        program: Program,
        values: Values,
        inputs: Mapping[str, Path] | None = None,
        typed: str = "",
    ) -> Commands:
        """It keeps the files that they need, unless those are here already."""
        words = program.recipe.words(values)
        for name, path in (inputs or {}).items():
            if name in words and not (os.path.isfile(name) and Path(name).read_bytes() == path.read_bytes()):
                words[words.index(name)] = str(keep(folder, Path(name).name, path.read_bytes()))
        typed = filled(program.recipe.stdin or "", values) + typed
        return Commands(
            folder, program, values, words, keep(folder, "stdin.txt", typed.encode()) if typed else None
        )

    @property
    def source(self) -> Path:
        return self.folder.source or Path()

    @property
    def is_in_starter(self) -> bool:
        return (self.source / "tools" / "starter.mk").is_file() and self.source == Path()

    @property
    def assignment(self) -> str:
        return os.path.relpath(self.folder.assignment.directory)

    @property
    def exercise(self) -> Path | None:
        """Its file, if the assignment is several programs of one file each."""
        if "name" not in self.values:
            return None
        return Path(*shlex.split(str(self.values.get("source", f"{self.values['name']}.cu"))))

    def run(self) -> str:
        changes = self.program.changes(self.values)
        program = self.program.build(self.values).executable.name
        if self.exercise and self.is_in_starter:
            command = f"make test-{self.exercise.stem}"
        elif self.exercise:
            self.folder.review.mkdir(parents=True, exist_ok=True)
            program = str(self.folder.review / program)
            command = shlex.join([_tool("nvcc-cpu"), "-run", str(self.source / self.exercise), "-o", program])
        elif self.is_in_starter and not changes:
            command = f"make && {shlex.join([f'./{program}', *self.words])}"
        else:
            command = self._follow("run", {})
        return f"{command} < {shlex.quote(str(self.stdin))}" if self.stdin else command

    def debug(self, trace: Trace) -> str:
        """Nothing if the program reads its stdin."""
        if not (trace.store and trace.block and trace.thread) or self.stdin:
            return ""
        line = trace.store.line
        block, thread = (
            ",".join(map(str, index)).removesuffix(",0") for index in (trace.block, trace.thread)
        )
        place = {"AT": f"{line.path.name}:{line.number}", "BLOCK": block, "THREAD": thread}
        if self.exercise:
            options = (f"--{name.lower()}={value}" for name, value in place.items())
            return shlex.join([_tool("cuda-labs"), "debug", *options, str(self.source / self.exercise)])
        return self._follow("debug", place)

    def _follow(self, tool: str, settings: Mapping[str, str]) -> str:
        settings = {**settings, "ARGS": shlex.join(self.words)}
        if changes := self.program.changes(self.values):
            settings["SET"] = setting(changes)
        # A teacher's Makefile may have a target of that name, or there may be none.
        is_teachers = "cases" in self.folder.assignment.section("grading")
        if not is_teachers and (self.is_in_starter or self.assignment == "."):
            return self._make(tool, settings)
        options = (f"--{name.lower()}={value}" for name, value in settings.items())
        return shlex.join(
            [_tool("cuda-labs"), "follow", tool, self.assignment, f"--src={self.source}", *options]
        )

    def _make(self, goal: str, settings: Mapping[str, str]) -> str:
        if not self.is_in_starter:
            settings = {**settings, "SRC": str(self.source)}
        return " ".join(["make", goal, *(f"{name}={shlex.quote(value)}" for name, value in settings.items())])


def _tool(name: str) -> str:
    nearby = os.path.relpath(SCRIPTS / name)
    return min(os.path.join(".", nearby) if "/" not in nearby else nearby, str(SCRIPTS / name), key=len)


def keep(folder: Folder, name: str, content: bytes) -> Path:
    folder.review.mkdir(parents=True, exist_ok=True)
    replace_file(folder.review / name, content, OWN)
    return folder.review / name
