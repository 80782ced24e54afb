"""The whole-number constants of a program: where they are defined, their values, and copies with others."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from .sources import COMMENT_OR_STRING, blanked, digest, is_source, source_files

TYPE = r"int|unsigned|long|short|auto|size_t|u?int\d+_t|const"
MACRO = re.compile(r"(?m)^[ \t]*#[ \t]*define[ \t]+(?P<name>\w+)[ \t]+(?P<value>\S.*?)[ \t\r]*$")
VARIABLE = re.compile(
    rf"(?:\b(?:{TYPE})\s+|,\s*)(?P<name>\w+)\s*[={{]\s*(?P<value>[^;,{{}}\s](?:[^;,{{}}]*[^;,{{}}\s])?)\s*(?=[;,}}])"
)
COMPILER_OPTION = re.compile(r"-D ?(?P<name>\w+)=(?P<value>\d+|\$[({]\w+[)}])")
MAKE_VARIABLE = re.compile(r"(?m)^(?P<name>\w+)[ \t]*[:?]?=[ \t]*(?P<value>\d+)[ \t\r]*(?=#|$)")
LITERAL = re.compile(r"(?<![\w.])(?:1 ?<< ?\d+|[1-9]\d*)(?![\w.])")
START_OF_A_LOOP = r"\bfor\s*\([^;:]*;"

OPERATORS: dict[type[ast.operator], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.LShift: lambda number, bits: number << min(bits, 64),
}


@dataclass(frozen=True)
class Definition:
    file: str
    name: str
    formula: str
    span: tuple[int, int]  # of the formula
    is_macro: bool = False
    may_change: bool = False  # a variable that is not const


class Constants:
    """Macros, -D options, make's variables, and variables that start with a value known to the compiler.

    A number stands for itself: the "constant" 1024 is every place where that number is written.
    """

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._texts = {file: content.decode("latin-1") for file, content in files.items()}
        found = [one for file, text in self._texts.items() for one in _definitions(file, text)]
        self.values: dict[str, int] = {}
        self._formulas: dict[str, str] = {}
        for _ in range(3):  # a formula may use a name that is defined later, or in another file
            for one in found:
                if one.name not in self.values and (value := self._value_of(one)) is not None:
                    self.values[one.name], self._formulas[one.name] = value, one.formula
        self._definitions = [one for one in found if one.is_macro or self._value_of(one) is not None]

    def defines(self, name: str) -> bool:
        return any(one.name == name for one in self._definitions)

    def named(self, pattern: str) -> list[str]:
        return [
            name
            for name in dict.fromkeys(one.name for one in self._definitions)
            if re.fullmatch(pattern, name)
        ]

    def inputs_of(self, name: str) -> set[str]:
        """The constants from which it is computed."""
        return set(re.findall(r"\b[A-Za-z_]\w*", self._formulas.get(name, "")))

    def literals(self) -> set[int]:
        """The numbers that are written in the sources."""
        return {value for file in self._texts for value, _ in self._literals_in(file)}

    def changed(self, values: Mapping[str, int]) -> dict[str, bytes]:
        """The files with these values. Every line keeps its number."""
        files = {}
        for file, text in self._texts.items():
            own = [one for one in self._definitions if one.file == file and one.name in values]
            edits = {one.span: values[one.name] for one in own}
            for value, span in self._literals_in(file):
                if str(value) in values and not any(one.span[0] <= span[0] < one.span[1] for one in own):
                    edits[span] = values[str(value)]
            for (start, end), value in sorted(edits.items(), reverse=True):
                text = text[:start] + str(value) + "\n" * text.count("\n", start, end) + text[end:]
            files[file] = text.encode("latin-1")
        return files

    def _literals_in(self, file: str) -> Iterator[tuple[int, tuple[int, int]]]:
        if is_source(file):
            for match in LITERAL.finditer(blanked(self._texts[file], COMMENT_OR_STRING)):
                if value := _evaluate(match[0], {}):
                    yield value, match.span()

    def _value_of(self, definition: Definition) -> int | None:
        value = _evaluate(definition.formula, self.values)
        is_counter = definition.may_change and value is not None and value < 2  # as `int n = 0` is
        return None if is_counter else value


def _definitions(file: str, text: str) -> Iterator[Definition]:
    if not is_source(file):
        code = blanked(text, r"#.*")
        for match in (*MAKE_VARIABLE.finditer(code), *COMPILER_OPTION.finditer(code)):
            yield Definition(file, match["name"], match["value"], match.span("value"), is_macro=True)
        return
    code = blanked(blanked(text, rf"\A\xef\xbb\xbf|{COMMENT_OR_STRING}"), START_OF_A_LOOP)
    for match in MACRO.finditer(code):
        yield Definition(file, match["name"], match["value"], match.span("value"), is_macro=True)
    for match in VARIABLE.finditer(code):
        statement = code[max(code.rfind(end, 0, match.start()) for end in ";{}") + 1 : match.start("name")]
        may_change = not re.search(r"\bconst(expr)?\b", statement)
        yield Definition(file, match["name"], match["value"], match.span("value"), may_change=may_change)


def _evaluate(formula: str, known: Mapping[str, int]) -> int | None:
    """Sums, products and shifts of numbers and known names mean the same in Python as in C."""

    def value(node: ast.expr) -> int:
        if isinstance(node, ast.Constant) and isinstance(node.value, int):
            return node.value
        if isinstance(node, ast.Name):
            return known[node.id]
        if isinstance(node, ast.BinOp):
            return OPERATORS[type(node.op)](value(node.left), value(node.right))
        raise ValueError(formula)

    plain = re.sub(r"\b(\d+)[uUlL]+\b", r"\1", formula.strip())
    if len(plain) > 200 or not re.fullmatch(r"(?:\b\d+\b|\b[A-Za-z_]\w*\b|[-+*/<() \t])+", plain):
        return None
    try:
        return value(ast.parse(plain, mode="eval").body)
    except (SyntaxError, KeyError, ValueError, ZeroDivisionError):
        return None


def code_digest(directory: Path, swept: Iterable[str]) -> str:
    """Without the constants of these patterns: a student sets them to the best values afterwards."""
    constants = Constants(
        {path.name: path.read_bytes() for path in source_files(directory) if is_source(path.name)}
    )
    return digest(
        constants.changed({name: 0 for pattern in swept for name in constants.named(pattern)}).values()
    )
