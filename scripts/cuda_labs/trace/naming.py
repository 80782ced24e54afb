"""From an address to the kernel's own words for it, such as `tile[2][3]` or `p[5].mass`."""

from __future__ import annotations

import functools
import math
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ..watched.log import NOWHERE, Line, Log
from .layout import Type, TypeKind
from .records import Memory, Name, Role, Step, TracedLaunch

LONGEST_NAME = 60  # of a pointer that was loaded through other pointers
LOCALS = (Role.LOCAL, Role.MOVING_LOCAL)

_show = functools.lru_cache(1 << 16)(Type.show)  # many threads read the same values


@dataclass(frozen=True)
class Array:
    name: str
    memory: Memory
    start: int
    element: Type
    sides: tuple[int, ...] = ()  # all but the first: (17,) for tile[16][17]
    is_scalar: bool = False
    is_named: bool = True

    def label(self, index: int) -> str:
        if self.is_scalar and index == 0:
            return self.name
        if not self.is_named:
            return f"element {index} of {self.name}"
        inner = ""
        for side in reversed(self.sides):
            index, rest = divmod(index, side)
            inner = f"[{rest}]{inner}"
        return f"{self.name}[{index}]{inner}"

    @property
    def indices(self) -> range:
        """Those inside its memory."""
        each, before = self.element.size, self.start - self.memory.start
        return range(-(before // each), (self.memory.size - before) // each)


@dataclass(frozen=True)
class Put:
    """The store that filled a place in shared memory."""

    thread: int
    line: Line
    source: Access | None  # that thread's one global load since its store before


@dataclass(frozen=True)
class Access:
    """Of one element or one member. A wider step gives several."""

    step: Step
    lines: tuple[Line, ...]  # from the innermost to the kernel's own
    of: Array
    index: int
    member: str  # as in ".x"
    type: Type
    address: int
    raw: bytes  # empty outside the array
    put: Put | None

    @property
    def line(self) -> Line:
        return self.lines[0] if self.lines else NOWHERE

    @property
    def write(self) -> bool:
        return self.step.write

    @property
    def array(self) -> str:
        return self.of.name

    @property
    def memory(self) -> Memory:
        return self.step.memory

    @property
    def offset(self) -> int:
        return self.address - self.memory.start

    @property
    def label(self) -> str:
        return self.of.label(self.index) + self.member

    @property
    def value(self) -> object:
        return self.type.value(self.raw) if self.raw else None

    @property
    def shown(self) -> str:
        return _show(self.type, self.raw) if self.raw else ""


@functools.cache
def array_of(name: Name) -> Array:
    element, sides = name.type, []
    while element.kind is TypeKind.ARRAY and element.inner and element.inner.size:
        sides.append(element.size // element.inner.size)
        element = element.inner
    if name.role is Role.VARIABLE:
        return Array(name.text, name.memory, name.start, element, tuple(sides[1:]), is_scalar=not sides)
    return Array(name.text, name.memory, name.start, element, tuple(sides))


class Namer:
    """For one launch."""

    def __init__(self, log: Log, launch: TracedLaunch) -> None:
        self._names: dict[Memory, list[Name]] = {}
        for name in launch.names:
            if name.type.size:
                self._names.setdefault(name.memory, []).append(name)
        self.lines = functools.cache(lambda place: tuple(log.inlined_lines(place)))
        self._words = functools.cache(self._words_at)
        self._sources = functools.cache(lambda step: self.accesses([step]))
        self._untyped = functools.cache(lambda size: Type(TypeKind.UNKNOWN, size))

    def accesses(self, steps: Iterable[Step]) -> list[Access]:
        """Of one thread."""
        accesses = []
        pointers: list[Access] = []  # that it has loaded, the latest first
        for step in steps:
            for access in self._split(step, self._array_for(step, pointers)):
                accesses.append(access)
                if access.type.kind is TypeKind.POINTER and not step.write:
                    pointers = [access, *pointers[:15]]
        return accesses

    def _split(self, step: Step, array: Array) -> Iterator[Access]:
        each, offset = array.element.size, step.address - array.start
        sources = self._sources(step.source) if step.source else []
        for index in range(offset // each, math.ceil((offset % each + step.size) / each) + offset // each):
            start = offset - index * each
            for member, at, part in array.element.split(max(start, 0), min(start + step.size, each)):
                raw = step.raw[at - start : at - start + part.size]
                address, put = step.address + at - start, None
                if step.put_by is not None:
                    line = next(iter(self.lines(step.put_at)), NOWHERE)
                    put = Put(step.put_by, line, _source_among(sources, address - step.put_to))
                yield Access(step, self.lines(step.place), array, index, member, part, address, raw, put)

    def _array_for(self, step: Step, pointers: list[Access]) -> Array:
        names = self._names.get(step.memory, [])
        own = self._likeliest([name for name in names if name.role not in LOCALS], step)
        own = own or _loaded_name(step, pointers)
        local = self._likeliest(
            [one for one in names if one.role in LOCALS and one.start <= step.address], step
        )
        if local and own and not self._is_better(local, own, step):
            return array_of(own)
        if local and local.role is Role.LOCAL:
            return array_of(local)
        # A pointer that moves is no fit base for an index, but it has the type.
        if own and local:
            return array_of(replace(local, text=f"(({local.type.spelling}*){own.text})", start=own.start))
        if own:
            return array_of(own)
        element = array_of(local).element if local else self._untyped(step.size)
        return Array(step.memory.title, step.memory, step.memory.start, element, is_named=False)

    def _is_better(self, local: Name, own: Name, step: Step) -> bool:
        """Kernels carve their arrays out of dynamic shared memory, or out of bytes."""
        is_in_line = local.text in self._words(step.place)
        if own.role is Role.DYNAMIC_SHARED and is_in_line and local.role is Role.LOCAL:
            return True
        if local.type.numbers() == own.type.numbers():
            return False
        return is_in_line or own.role is Role.DYNAMIC_SHARED or array_of(own).element.size == 1

    def _likeliest(self, names: list[Name], step: Step) -> Name | None:
        """Of several pointers into one memory: one that the line names, and the nearest below the address."""
        if len(names) < 2:
            return next(iter(names), None)
        words = self._words(step.place)

        def rank(name: Name) -> tuple[object, ...]:
            position = words.get(name.text, 0)
            return (
                step.write and name.role is Role.CONST_PARAMETER,
                name.text not in words,
                name.role is Role.MOVING_LOCAL,
                name.start > step.address,
                abs(step.address - name.start),
                name.role is not Role.CONST_PARAMETER,
                position if step.write else -position,  # out[i] = in[i], where both are one array
            )

        return min(names, key=rank)

    def _words_at(self, place: str) -> dict[str, int]:
        """The names in its lines, such as `in` and `A.elements`, with their positions."""
        text = " ".join(line.source().partition("//")[0] for line in self.lines(place))
        return {word[0]: word.start() for word in reversed(list(re.finditer(r"\w+(\.\w+)*", text)))}


def _source_among(sources: list[Access], offset: int) -> Access | None:
    """The part of a global load that went to this byte of the shared store."""
    return next((one for one in reversed(sources) if one.address - one.step.address <= offset), None)


def _loaded_name(step: Step, pointers: list[Access]) -> Name | None:
    """As in rows[2][5] or m->data[5]."""
    for pointer in pointers:
        start, pointee = int.from_bytes(pointer.raw, sys.byteorder), pointer.type.inner
        is_inside = step.memory.start <= start <= step.address
        if is_inside and pointee and pointee.size and len(pointer.label) <= LONGEST_NAME:
            return Name(pointer.label, Role.PARAMETER, step.memory, start, pointee)
    return None
