"""What a comparison is asked, and what it answers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

KINDS = ("cells", "grid", "frame")


@dataclass(frozen=True)
class Rules:
    kind: str | None = None  # one of KINDS; None goes by the look of the expected file
    tolerance: float | None = None
    modulo: float | None = None
    border: int = 0
    size: tuple[int, int] | None = None  # the board, which a list of cells does not state

    @property
    def exact(self) -> bool:
        """Whether the bytes count, and not only the values."""
        return self.tolerance is None and self.modulo is None and not self.border


@dataclass(frozen=True)
class Cause:
    name: str
    explanation: str
    option: str = ""  # of `compare`, with which the files would be the same

    def text(self, with_option: bool) -> str:
        option = f" ({self.option})" if self.option and with_option else ""
        return f"{self.name}: {self.explanation}{option}"


@dataclass(frozen=True)
class Value:
    """One that differs. In a list of cells, x is the row, and 1 is live. Words lie in one row of numbers."""

    row: int
    place: int  # in that row
    expected: float
    actual: float


@dataclass
class Comparison:
    same: bool
    facts: list[str]  # the first is the summary
    causes: list[Cause] = field(default_factory=list)
    picture: Callable[[], bytes] | None = None  # draws a PNG
    first: Value | None = None

    def text(self, with_options: bool = True) -> str:
        summary = f"{'same' if self.same else 'different'}: {self.facts[0]}"
        details = [*self.facts[1:], *(f"likely cause, {cause.text(with_options)}" for cause in self.causes)]
        return "\n  ".join([summary, *details])


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
