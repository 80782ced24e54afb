"""How N, the tile width and so on get into a student's program: as arguments, constants or answers."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ..errors import Failure
from ..handin.sources import COMMENT_OR_STRING, with_number
from .copies import Copies
from .plan import Experiment, Problem, Shape


class Values:
    def __init__(self, copies: Copies, experiment: Experiment) -> None:
        self.texts, self.patterns = copies.texts, experiment.values
        whole = b"\n".join(self.texts.values())
        code = re.sub(COMMENT_OR_STRING, b" ", whole)
        self.arguments: list[str] = []
        for place, name in enumerate(self.patterns, 1):
            if len(self.arguments) == place - 1 and re.search(rb"\bargv\s*\[\s*%d\s*\]" % place, code):
                self.arguments.append(name)
        self.from_starter = self.arguments == list(self.patterns) and all(
            words.encode() in whole for words in (experiment.verdict, *experiment.kernel_times)
        )
        self.constants = [
            name
            for name, pattern in self.patterns.items()
            if not self.from_starter and with_number(whole, pattern, 2)[1]
        ]
        self.asked = missing = [name for name in self.patterns if name not in self.arguments + self.constants]
        # A program that asks for them is answered in their order. Its launches show whether that was right.
        if missing and not re.search(rb"\b(scanf|cin)\b", code):
            command = " ".join([f"./{copies.assignment.section('program')}", *self.patterns])
            lines = "".join(f"\n    #define {self.patterns[name].split('|')[0]} 16" for name in missing)
            raise Failure(
                f"cannot set {' and '.join(missing)} in {copies.name}. Take the command line `{command}`, "
                f"or add and use:{lines}"
            )

    def of(self, problem: Problem, shape: Shape) -> dict[str, int]:
        return dict(zip(self.patterns, map(int, problem.words(problem.arguments, shape, {}))))

    def words(self, values: Mapping[str, int]) -> list[str]:
        return [str(values[name]) for name in self.arguments]

    def stdin(self, values: Mapping[str, int]) -> str:
        return "".join(f"{values[name]}\n" for name in self.asked)

    def sources(self, values: Mapping[str, int]) -> dict[str, bytes]:
        texts = dict(self.texts)
        for name in values.keys() & self.constants:
            texts = {
                file: with_number(text, self.patterns[name], values[name])[0] for file, text in texts.items()
            }
        return texts
