"""How to build and run one hand-in. Discovery writes it to recipe.txt, and a grader's help.txt overrides it.

    build: nvcc main.cu kernels.cu -o product
    constants: WIDTH={n} TILE={tile}
    arguments: {n} {tile}
    stdin: yes
    output: {3}x{4}-output.csv

Each run fills in the words in braces.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path

from ..errors import Failure
from ..text import read_text

HELP, RECIPE = "help.txt", "recipe.txt"

Values = Mapping[str, object]  # a tuple stands for several words
CONSTANT = re.compile(r"(\w+)=(\d+|\{\w+\})")


@dataclass(frozen=True)
class Recipe:
    """A part is None as long as it is neither given nor found."""

    build: str | None = None  # a command for the shell
    constants: str | None = None
    arguments: str | None = None
    stdin: str | None = None
    output: str | None = None  # the file that it writes, if that is not {out}

    def over(self, other: Recipe) -> Recipe:
        """The other's parts, where this has none."""
        return replace(other, **{name: part for name, part in asdict(self).items() if part is not None})

    def takes(self, value: str) -> bool:
        """Whether that value reaches the program as it is built, with no change to its source."""
        return f"{{{value}}}" in f"{self.arguments} {self.stdin}"

    def constants_for(self, value: str) -> list[str]:
        """The names of the constants that are set to it."""
        return [name for name, word in CONSTANT.findall(self.constants or "") if word == f"{{{value}}}"]

    def constant_values(self, values: Values) -> dict[str, int]:
        """A constant whose word is not among the values stays as the student left it."""
        pairs = CONSTANT.findall(filled(self.constants or "", values))
        return {name: int(word) for name, word in pairs if word.isdecimal()}

    def words(self, values: Values) -> list[str]:
        words: list[str] = []
        for word in shlex.split(self.arguments or ""):
            several = values.get(word[1:-1]) if re.fullmatch(r"\{\w+\}", word) else None
            words += map(str, several) if isinstance(several, tuple) else [filled(word, values)]
        return words

    def text(self) -> str:
        lines = []
        for name, part in asdict(self).items():
            if part:
                lines += [f"{name}: {line}".rstrip() for line in part.splitlines()]
        return "".join(f"{line}\n" for line in lines)


def filled(template: str, values: Values) -> str:
    """Other braces stay, since a grader may have typed them."""

    def value_of(mark: re.Match[str]) -> str:
        value = values.get(mark[1], mark[0])
        return " ".join(map(str, value)) if isinstance(value, tuple) else str(value)

    return re.sub(r"\{(\w+)\}", value_of, template)


def setting(names: Mapping[str, object]) -> str:
    """A line of constants."""
    return " ".join(f"{name}={word}" for name, word in names.items())


def read_recipe(path: Path) -> Recipe:
    """An empty one if there is no such file."""
    names = [part.name for part in fields(Recipe)]
    given: dict[str, list[str]] = {}
    for number, line in enumerate(read_text(path).splitlines() if path.is_file() else [], 1):
        name, colon, rest = (part.strip() for part in line.partition(":"))
        if colon and name.lower() in names:
            given.setdefault(name.lower(), []).append(checked(name.lower(), rest, f"{path}:{number}"))
        elif line.strip() and not line.strip().startswith("#"):
            raise Failure(f"{path}:{number}: a line must start with one of {':, '.join(names)}:")
    joiners = {"build": " && ", "stdin": "\n"}
    parts = {name: joiners.get(name, " ").join(lines) for name, lines in given.items()}
    if "stdin" in parts:
        parts["stdin"] += "\n"
    if not parts.get("build"):
        parts.pop("build", None)
    return Recipe(**parts)


def checked(name: str, text: str, place: str) -> str:
    if name == "arguments":
        try:
            shlex.split(text)
        except ValueError as error:
            raise Failure(f"{place}: arguments: {error}") from None
    if name == "constants":
        text = re.sub(r"\s*=\s*", "=", text.replace(",", " "))
        for word in text.split():
            if not CONSTANT.fullmatch(word):
                raise Failure(f"{place}: {word!r} is not a constant such as WIDTH=128 or WIDTH={{n}}")
    return text
