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
    def exercise(self) -> str:
        """Its name, if the assignment is several programs of one file each."""
        return str(self.values.get("name", ""))

    def run(self) -> str:
        changes = self.program.changes(self.values)
        program = self.program.build(self.values).executable.name
        if self.exercise:
            command = self._make(f"test-{self.exercise}", {})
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
            return self._make("debug", {"EXERCISE": self.exercise, **place})
        return self._follow("debug", place)

    def _follow(self, tool: str, settings: Mapping[str, str]) -> str:
        settings = {**settings, "ARGS": shlex.join(self.words)}
        if changes := self.program.changes(self.values):
            settings["SET"] = setting(changes)
        if "cases" not in self.folder.assignment.section("grading"):
            return self._make(tool, settings)
        # A teacher's Makefile may have a target of that name, or there may be none.
        options = [f"--{name.lower()}={value}" for name, value in settings.items()]
        assignment = os.path.relpath(self.folder.assignment.directory)
        command = os.path.relpath(SCRIPTS / "cuda-labs")
        return shlex.join(
            [os.path.join(".", command), "follow", tool, assignment, f"--src={self.source}", *options]
        )

    def _make(self, goal: str, settings: Mapping[str, str]) -> str:
        words = ["make", goal]
        if not self.is_in_starter:
            makefile = self.folder.assignment.directory / "Makefile"
            there = os.path.relpath(makefile.parent if makefile.is_file() else self.source)
            if there != ".":  # make then works in another directory
                words += ["-C", shlex.quote(there)]
                settings = {**settings, **self._absolute_words(settings)}
            settings = {**settings, "SRC": str(self.source if there == "." else self.source.absolute())}
        return " ".join([*words, *(f"{name}={shlex.quote(value)}" for name, value in settings.items())])

    def _absolute_words(self, settings: Mapping[str, str]) -> dict[str, str]:
        words = (os.path.abspath(word) if os.path.isfile(word) else word for word in self.words)
        return {"ARGS": shlex.join(words)} if "ARGS" in settings else {}


def keep(folder: Folder, name: str, content: bytes) -> Path:
    folder.review.mkdir(parents=True, exist_ok=True)
    replace_file(folder.review / name, content, OWN)
    return folder.review / name
