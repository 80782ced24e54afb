"""What a trace is to find out, worded for executor/trace/question.h."""

from __future__ import annotations

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ..errors import Failure
from ..watched.log import function_name, without_template

TRACE_VARIABLE = "CUDA_LABS_TRACE"

Index = tuple[int, int, int]


@dataclass(frozen=True)
class Element:
    """The last thread to write it, in any block or in this one."""

    text: str  # as in "out[300]", "tile[2][3]" or "C.elements[5].x"
    block: Index | None = None


@dataclass(frozen=True)
class Thread:
    block: Index
    thread: Index


@dataclass(frozen=True)
class Byte:
    """The last thread to write it in these launches. Those and allocations count from 1, through the run."""

    allocation: int
    offset: int
    last_launch: int
    first_launch: int = 1


@dataclass(frozen=True)
class Question:
    target: Element | Thread | Byte | None = None  # with none and no page, the run only lists its copies
    kernel: str = ""  # none means the first that fits the target
    launch: int = 1  # of that kernel
    page: bool = False

    def variables(self, program: Path) -> dict[str, str]:
        """For the environment of a program that `nvcc-cpu --check=trace` has built."""
        target = self.target
        rows: list[tuple[object, ...]] = []
        if isinstance(target, Byte):
            rows.append(("byte", target.allocation, target.offset))
            rows.append(("launches", target.first_launch, target.last_launch))
        elif target or self.page:
            rows.append(("launch", self.launch))
        else:
            rows.append(("copies", 1))
        if isinstance(target, Element):
            rows.append(("element", target.text))
        if isinstance(target, (Element, Thread)) and target.block:
            rows.append(("block", *target.block))
        if isinstance(target, Thread):
            rows.append(("thread", *target.thread))
        if self.kernel:
            name = "".join(self.kernel.split())
            rows += [("kernel", one) for one in (name, *_addresses_of(name, program))]
        if self.page:
            rows.append(("page", 1))
        return {TRACE_VARIABLE: "".join(" ".join(map(str, row)) + "\n" for row in rows)}


def _addresses_of(name: str, program: Path) -> list[str]:
    """Of each function that it may mean: a namespace and a template's arguments may be left out."""
    command = [os.environ.get("NM", "nm"), "--demangle", "--defined-only", str(program)]
    done = subprocess.run(command, capture_output=True)
    if done.returncode:
        raise Failure(f"nm cannot list the kernels: {os.fsdecode(done.stderr).strip()}")
    addresses = []
    for address, signature in re.findall(r"(?m)^0*(\w+) [TtWw] (.*)", os.fsdecode(done.stdout)):
        function = "::" + function_name(signature).replace(" ", "")
        if function.endswith(f"::{name}") or without_template(function).endswith(f"::{name}"):
            addresses.append(f"@{address}")
    return addresses
