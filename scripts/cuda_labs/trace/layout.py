"""The types of a kernel's arrays, and the values that their bytes stand for."""

from __future__ import annotations

import math
import struct
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum

from ..watched.log import Log

FLOAT_CODES = {2: "e", 4: "f", 8: "d"}
MOST_SHOWN = 8  # members or elements of one value


class TypeKind(Enum):
    """As in executor/include/cuda_host/names.h."""

    UNKNOWN = "?"
    SIGNED = "i"
    UNSIGNED = "u"
    FLOAT = "f"
    POINTER = "*"
    ARRAY = "["
    STRUCT = "{"


@dataclass(eq=False)
class Type:
    kind: TypeKind = TypeKind.UNKNOWN
    size: int = 0
    inner: Type | None = field(default=None, repr=False)  # of a pointer or an array
    members: list[tuple[str, int, Type]] = field(default_factory=list)  # with their offsets

    @property
    def spelling(self) -> str:
        if self.kind is TypeKind.FLOAT:
            return {2: "half", 4: "float"}.get(self.size, "double")
        if self.kind in (TypeKind.SIGNED, TypeKind.UNSIGNED):
            return f"{'u' if self.kind is TypeKind.UNSIGNED else ''}int{8 * self.size}_t"
        return "T"

    def parts(self, start: int = 0, end: int = sys.maxsize) -> list[tuple[str, int, Type]]:
        """The members or elements that lie between these bytes, spelled as ".x" or "[2]"."""
        if self.kind is TypeKind.ARRAY and self.inner and (each := self.inner.size):
            indices = range(start // each, math.ceil(min(end, self.size) / each))
            return [(f"[{index}]", index * each, self.inner) for index in indices]
        return [(f".{name}", at, one) for name, at, one in self.members if at < end and at + one.size > start]

    def numbers(self) -> set[tuple[TypeKind, int]]:
        """The kinds and sizes that it is made of: a float4 has the same as a float."""
        if self.kind is TypeKind.ARRAY and self.inner:
            return self.inner.numbers()
        return {one for _, _, member in self.members for one in member.numbers()} or {(self.kind, self.size)}

    def split(self, start: int, end: int) -> Iterator[tuple[str, int, Type]]:
        """The fewest whole parts that make up these bytes, each with its path and its offset."""
        if (start, end) == (0, self.size):
            yield "", 0, self
            return
        parts = self.parts(start, end)
        fitting = [part for part in parts if (part[1], part[2].size) == (start, end - start)]
        for name, at, part in fitting[:1] or parts:  # in a union, several fit
            for path, inside, whole in part.split(max(start - at, 0), min(end - at, part.size)):
                yield name + path, at + inside, whole
        if not parts:
            yield f" (from byte {start})", start, Type(TypeKind.UNKNOWN, end - start)

    def value(self, raw: bytes) -> object:
        """A number, a list or a dictionary. An address and what has no known type are hexadecimal text."""
        if self.kind is TypeKind.FLOAT and self.size in FLOAT_CODES:
            number = struct.unpack(FLOAT_CODES[self.size], raw)[0]
            return number if math.isfinite(number) else str(number)  # which JSON has no number for
        if parts := self.parts():
            values = {name[1:]: part.value(raw[at : at + part.size]) for name, at, part in parts}
            return list(values.values()) if self.kind is TypeKind.ARRAY else values
        whole = int.from_bytes(raw, sys.byteorder, signed=self.kind is TypeKind.SIGNED)
        return whole if self.kind in (TypeKind.SIGNED, TypeKind.UNSIGNED) else hex(whole)

    def show(self, raw: bytes) -> str:
        """For people: a float gets the fewest digits that tell it from its neighbours."""
        if parts := self.parts():
            texts = [
                (f"{name[1:]}: " if self.members else "") + part.show(raw[at : at + part.size])
                for name, at, part in parts[:MOST_SHOWN]
            ]
            return "{" + ", ".join(texts) + (", ...}" if len(parts) > MOST_SHOWN else "}")
        value = self.value(raw)
        if not isinstance(value, float):
            return str(value)
        if value.is_integer() and abs(value) < 1e9:
            return f"{value:.0f}"
        if self.size == 8:
            return repr(value)
        texts = [f"{value:.{digits}g}" for digits in range(3, 10)]
        return next(text for text in texts if _rounds_to(float(text), FLOAT_CODES[self.size], raw))


def _rounds_to(number: float, code: str, raw: bytes) -> bool:
    try:
        return struct.pack(code, number) == raw
    except OverflowError:
        return False


def read_types(log: Log) -> dict[str, Type]:
    """By their numbers in the log."""
    types = {record[0]: Type() for record in log.records["type"]}
    for number, kind, size, inner, *members in log.records["type"]:
        own = types[number]
        own.kind, own.size, own.inner = TypeKind(kind), int(size), types.get(inner)
        named = ((name, int(at), types[one]) for name, at, one in map(str.split, members))
        own.members = sorted(named, key=lambda member: member[1])
    return types
