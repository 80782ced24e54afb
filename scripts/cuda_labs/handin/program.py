"""A hand-in with a recipe, on a machine: all that it takes to run it."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..child import Finished
from .building import Build, Edit, build
from .handin import Handin
from .machine import Machine
from .recipe import Recipe, Values, filled


@dataclass(frozen=True)
class Program:
    handin: Handin
    recipe: Recipe
    machine: Machine
    seconds: float  # for each run
    asks_nvcc: bool = False  # the first build by each command gets a real nvcc's opinion
    edit: Edit | None = None  # of each source and Makefile
    # By their command and constants. Programs that differ only in their recipe or their time share them.
    builds: dict[tuple[str, str], Build] = field(default_factory=dict, compare=False)

    def using(self, guess: Recipe) -> Program:
        """The guess gives the parts that its recipe lacks."""
        return replace(self, recipe=self.recipe.over(guess))

    def on(self, machine: Machine) -> Program:
        return replace(self, machine=machine, asks_nvcc=False, builds={})

    def within(self, seconds: float) -> Program:
        return replace(self, seconds=seconds)

    def edited(self, edit: Edit) -> Program:
        return replace(self, edit=edit, asks_nvcc=False, builds={})

    def with_constants(self, values: Values) -> Program:
        """For every run from now on."""
        return replace(
            self, recipe=replace(self.recipe, constants=filled(self.recipe.constants or "", values))
        )

    def changes(self, values: Values) -> dict[str, int]:
        """The constants that these values make differ from the student's own."""
        own = self.handin.constants.values
        wanted = self.recipe.constant_values(values)
        return {name: n for name, n in wanted.items() if n != own.get(name) and str(n) != name}

    def build(self, values: Values) -> Build:
        name = str(values.get("name", self.handin.name))
        command, constants = filled(self.recipe.build or "", {**values, "name": name}), self.changes(values)
        key = command, repr(constants)
        if key not in self.builds:
            asks_nvcc = self.asks_nvcc and all(command != earlier for earlier, _ in self.builds)
            self.builds[key] = build(
                self.handin, command, constants, self.machine, name=name, asks_nvcc=asks_nvcc, edit=self.edit
            )
        return self.builds[key]

    def run(
        self, values: Values, folder: Path, env: Mapping[str, str] | None = None, stdin: str = ""
    ) -> Finished:
        """`stdin` follows the recipe's own."""
        command = [*self.start(values), *self.recipe.words(values)]
        typed = filled(self.recipe.stdin or "", values) + stdin
        return self.machine.run(command, folder, self.handin.home, self.seconds, typed, env)

    def start(self, values: Values) -> list[str | Path]:
        """The words before its arguments."""
        return [self.build(values).executable]

    def command(self, values: Values) -> str:
        """As a student would type it."""
        command = shlex.join([f"./{self.build(values).executable.name}", *self.recipe.words(values)])
        if answers := filled(self.recipe.stdin or "", values).split():
            command = f"echo {shlex.join(answers)} | {command}"
        return command
