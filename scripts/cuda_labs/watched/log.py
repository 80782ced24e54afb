"""The log of a watched run. executor/watch/log.cpp writes it, to the file that LOG_VARIABLE names."""

from __future__ import annotations

import os
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from ..errors import Failure

LOG_VARIABLE = "CUDA_LABS_WATCH_LOG"

NEED_LINES = ("finding", "needs-gpu", "shape", "large-block", "tracing")  # records

# A finding stands at the innermost line that is not in one of these.
NOT_THE_USERS = re.compile(
    r"^\?\?|^/usr/include/|/include/(c\+\+|opencv\d)/|/lib(64)?/(gcc|clang)/|/sysroot/|/cuda-labs/nvcc-cpu/"
    r"|(^|/)executor/(include|runtime|mimic|watch|check|profile|record|trace)/"
    r"|/(include|cccl)/(thrust/|cuda/(std/|__)|curand\w*\.h$)"
)


@dataclass(frozen=True, order=True)
class Line:
    path: Path  # absolute, or empty if the code was compiled without lines
    number: int

    def file(self, directory: Path) -> str:
        """As someone in that directory would name it."""
        if not self.number:
            return "?"
        return str(self.path.relative_to(directory) if self.path.is_relative_to(directory) else self.path)

    def name(self, directory: Path) -> str:
        return f"{self.file(directory)}:{self.number}" if self.number else "an unknown line"

    def source(self) -> str:
        try:
            return self.path.read_text(errors="replace").split("\n")[self.number - 1].rstrip()
        except (OSError, IndexError):
            return ""


NOWHERE = Line(Path(), 0)


class Log:
    """`directory` is where the user is: files below it get short names."""

    def __init__(self, path: Path, program: Path, directory: Path) -> None:
        self.path, self.program, self.directory = path, program, directory.resolve()
        self._exists = path.exists()
        *lines, self._unfinished = path.read_text(errors="replace").split("\n") if self._exists else [""]
        self.records: defaultdict[str, list[list[str]]] = defaultdict(list)
        for line in lines:
            name, *fields = line.split("\t")
            self.records[name].append(fields)
        self._stacks = {number: addresses for number, *addresses in self.records["place"]}
        self._kernels = {number: rest for number, *rest in self.records["kernel"]}
        self._frames: dict[str, list[tuple[str, Line]]] = {}

    def find_lines(self) -> None:
        """Asks addr2line, if there is anything to tell. It happens by itself when a line is first needed."""
        if not self._frames and any(self.records[name] for name in NEED_LINES):
            addresses = {address for stack in self._stacks.values() for address in stack}
            addresses |= {address for _, address, _ in self._kernels.values() if address}
            self._frames = _symbolise(self.program, sorted(addresses))

    @property
    def gap(self) -> str:
        """Why the log does not show all that ran, or nothing. With a gap, no findings mean nothing."""
        if not self._exists:
            return f"{self.program.name} was not built by `nvcc-cpu --check`, or did not start"
        errors = [int(error) for (error,) in self.records["started"] if int(error)]
        if errors or self._unfinished or not self.records["started"]:
            cause = os.strerror(errors[0]) if errors else "it is cut off"
            return (
                f"the log in {self.path.parent} cannot be written ({cause}); set TMPDIR to a place with room"
            )
        if self.unwatched_kernels:
            return (
                f"{self.unwatched_kernels[0]} was compiled without --check; build everything anew (make -B)"
            )
        return ""

    @property
    def unwatched_kernels(self) -> list[str]:
        return [name for (name,) in self.records["unwatched"]]

    @property
    def launched(self) -> bool:
        return bool(self._kernels)

    @property
    def needs_gpu(self) -> str:
        """Why the run could not go on, or nothing."""
        return "".join(self.filled_in(why) for (why,) in self.records["needs-gpu"])

    def lines(self, place: str) -> list[Line]:
        """The user's own lines in a call stack, from the innermost."""
        self.find_lines()
        frames = (frame for address in self._stacks.get(place, []) for frame in self._frames[address])
        return [line for _, line in frames if line != NOWHERE]

    def inlined_lines(self, place: str) -> list[Line]:
        """The innermost, and those that it was inlined into. Other callers may differ from call to call."""
        self.find_lines()
        for address in self._stacks.get(place, []):
            frames = [frame for frame in self._frames[address] if frame[1] != NOWHERE]
            if frames[1:] and "operator()" in frames[-1][0]:  # the lambda that a launch is rewritten into
                frames.pop()
            if frames:
                return [line for _, line in frames]
        return []

    def line(self, place: str) -> Line:
        return next(iter(self.lines(place)), NOWHERE)

    def filled_in(self, text: str) -> str:
        return re.sub(r"\{@(\d+)\}", lambda mark: self.line(mark[1]).name(self.directory), text)

    def kernel(self, number: str) -> str:
        """With its template's arguments, and without its parameters."""
        return function_name(self.signature(number)) if number in self._kernels else ""

    def signature(self, number: str) -> str:
        """A kernel's, as c++filt spells it, or else as its launch does."""
        self.find_lines()
        spelling, address, _ = self._kernels[number]
        function = self._frames[address][-1][0] if address else "??"
        return spelling if function == "??" else function

    def kernel_starts(self) -> list[Line]:
        """The first line of each kernel that ran, as far as it is known."""
        addresses = [address for _, address, _ in self._kernels.values() if address]
        lines = (frames[-1][1] for frames in _symbolise(self.program, addresses).values())
        return [line for line in lines if line != NOWHERE]

    def launch_line(self, number: str) -> Line:
        return self.line(self._kernels[number][2])


def without_template(kernel: str) -> str:
    return re.sub(r"\s*<.*", "", kernel)


def function_name(signature: str) -> str:
    signature = signature.replace("(anonymous namespace)::", "").removeprefix("void ")
    depth = 0
    for index, character in enumerate(signature):
        depth += (character == "<") - (character == ">")
        if character == "(" and depth == 0:
            return signature[:index]
    return signature


def output_of(command: list[str], directory: Path | None = None) -> str:
    try:
        done = subprocess.run(command, cwd=directory, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    except OSError as error:
        raise Failure(f"{error.filename}: {error.strerror}") from None
    said = os.fsdecode(done.stdout)
    if done.returncode:
        raise Failure(f"{Path(command[0]).name} failed: {said.strip().partition(os.linesep)[0]}")
    return said


def _symbolise(program: Path, addresses: list[str]) -> dict[str, list[tuple[str, Line]]]:
    """For each address, its function and line, and those that it was inlined into."""
    command = [os.environ.get("ADDR2LINE", "addr2line"), "-a", "-i", "-f", "-C", "-e", str(program)]
    done = subprocess.run(command, input="\n".join(addresses).encode(), capture_output=True)
    if done.returncode:
        raise Failure(f"addr2line cannot find the lines: {os.fsdecode(done.stderr).strip()}")
    frames = {}
    for address, answer in zip(addresses, re.split(r"(?m)^0x[0-9a-f]+\n", os.fsdecode(done.stdout))[1:]):
        lines = answer.split("\n")
        frames[address] = [(function, users_line(where)) for function, where in zip(lines[::2], lines[1::2])]
    return frames


def users_line(where: str) -> Line:
    """From FILE:LINE as binutils print it."""
    found = re.fullmatch(r"(.*):([1-9]\d*)( \(discriminator \d+\))?", where)
    if not found or NOT_THE_USERS.search(os.path.normpath(found[1])):
        return NOWHERE
    return Line(Path(found[1]).resolve(), int(found[2]))
