"""Compares any two outputs: text word by word, numbers by their values, and other files by their bytes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import zip_longest

from .verdict import Comparison, Value, count

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,4})?"
# A number may touch a comma or a unit, as in "x=1.5ms,". Digits that end a name, as in "run2", belong to it.
WORD = re.compile(rf"(?P<number>{NUMBER})|\w+|\S")


@dataclass(frozen=True)
class WordRules:
    ignore: str = ""  # a pattern; lines in which it is found are left out
    tolerance: float = 0
    relative_tolerance: float = 0
    exact: bool = False  # the other lines must have the same bytes

    def kept(self, data: bytes) -> bytes:
        """Without the lines that are ignored."""
        return "".join(line for _, line in _kept_lines(data, self)).encode() if self.ignore else data

    def allows(self, expected: str, actual: str) -> bool:
        right, found = Decimal(expected), Decimal(actual)
        allowed = max(Decimal(str(self.tolerance)), Decimal(str(self.relative_tolerance)) * abs(right))
        return abs(found - right) <= allowed


@dataclass(frozen=True)
class Token:
    text: str
    is_number: bool
    line: int
    context: str  # its whole line
    numbers_before: int


def compare_words(expected: bytes, actual: bytes, rules: WordRules) -> Comparison:
    if expected == actual:
        return Comparison(True, ["every byte"])
    if not _is_text(expected):
        return _compare_bytes(expected, actual)
    right, found = _kept_lines(expected, rules), _kept_lines(actual, rules)
    if [line for _, line in right] == [line for _, line in found]:
        return Comparison(True, ["every line that counts"])

    wrong = [pair for pair in zip_longest(_words(right), _words(found)) if not _agree(*pair, rules)]
    if wrong:
        facts = [count(len(wrong), "word"), *_describe(*wrong[0])]
        return Comparison(False, facts, first=_first_number(*wrong[0]))
    if rules.exact:
        return Comparison(False, ["the words are equal, but not the bytes"])
    return Comparison(True, ["every word"])


def has_the_same_numbers(expected: bytes, actual: bytes, among_others: bool) -> bool:
    """Whether the lines hold the same numbers, whatever their order and the words around them."""

    def lines_of_numbers(data: bytes) -> set[tuple[float, ...]]:
        lines = data.decode(errors="replace").splitlines()
        return {tuple(map(float, re.findall(NUMBER, line))) for line in lines} - {()}

    right = lines_of_numbers(expected) if _is_text(expected) else set()
    found = lines_of_numbers(actual)
    return bool(right) and (right <= found if among_others else right == found)


def _is_text(data: bytes) -> bool:
    return not re.search(rb"[\0-\x08]", data) and "\ufffd" not in data.decode(errors="replace")


def _compare_bytes(expected: bytes, actual: bytes) -> Comparison:
    if len(expected) != len(actual):
        return Comparison(False, [f"expected {count(len(expected), 'byte')}, got {len(actual):,}"])
    places = [place for place, (right, found) in enumerate(zip(expected, actual)) if right != found]
    first = f"first at byte {places[0]:,}: expected {expected[places[0]]}, got {actual[places[0]]}"
    return Comparison(False, [count(len(places), "byte"), first])


def _kept_lines(data: bytes, rules: WordRules) -> list[tuple[int, str]]:
    """Each with its number."""
    lines = enumerate(data.decode(errors="replace").splitlines(keepends=True), 1)
    return [
        (n, line) for n, line in lines if not (rules.ignore and re.search(rules.ignore, line.rstrip("\r\n")))
    ]


def _words(lines: list[tuple[int, str]]) -> Iterator[Token]:
    numbers = 0
    for number, line in lines:
        for match in WORD.finditer(line):
            yield Token(match[0], bool(match["number"]), number, line, numbers)
            numbers += bool(match["number"])


def numbers_in(data: bytes, rules: WordRules) -> list[Token]:
    return [word for word in _words(_kept_lines(data, rules)) if word.is_number]


def _first_number(right: Token | None, found: Token | None) -> Value | None:
    if not (right and found and right.is_number):
        return None
    return Value(0, right.numbers_before, float(right.text), float(found.text if found.is_number else "nan"))


def _agree(right: Token | None, found: Token | None, rules: WordRules) -> bool:
    if not right or not found:
        return False
    return right.text == found.text or (
        right.is_number and found.is_number and rules.allows(right.text, found.text)
    )


def _describe(right: Token | None, found: Token | None) -> list[str]:
    """The first difference, and the two lines."""
    expected, got = (repr(word.text) if word else "nothing more" for word in (right, found))
    where = f"in line {found.line}" if found else "at its end"
    lines = [(label, word) for label, word in (("expected:", right), ("got:     ", found)) if word]
    quoted = [f"{label} {word.context.strip()[:100]}" for label, word in lines]
    return [f"first {where}: expected {expected}, got {got}", *quoted]
