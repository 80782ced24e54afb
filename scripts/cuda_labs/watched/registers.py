"""Launches whose block needs more registers than a GPU has. Only nvcc can count them."""

from __future__ import annotations

import os
import re
import subprocess
from collections import defaultdict
from pathlib import Path

from ..assignment import SCRIPTS
from ..errors import Failure
from .findings import Fact, Finding
from .log import Log, function_name

# Every GPU has this many for a block. A warp takes them by 8 for each lane, from one of four equal parts.
BLOCK_REGISTERS, WARP, GRAIN, PARTS = 65536, 32, 8, 4

# executor/compile/watch.sh writes into it how each source was compiled.
SECTION = ".cuda_labs.sources"

# With these, a program learns how large a block may be, and the executor's answer is not a GPU's.
ASKS_FOR_LIMIT = re.compile(rb"cudaOccupancyMax|cudaFuncGetAttributes")


def most_threads(registers: int) -> int:
    """In a block whose threads each need that many."""
    for_warp = -(-max(registers, 1) // GRAIN) * GRAIN * WARP
    return BLOCK_REGISTERS // PARTS // for_warp * PARTS * WARP


def find_oversized_blocks(log: Log, scratch: Path) -> list[Finding]:
    """Nothing without an nvcc. Raises Failure if there is one, and it cannot count."""
    blocks = [
        (kernel, int(threads), int(operation))
        for kernel, threads, operation in log.records["large-block"]
        if not _asks_for_limit(log.launch_line(kernel).path)
    ]
    if not blocks or not (nvcc := _find_nvcc()):
        return []
    counts = _count_registers(nvcc, log.program, scratch)
    findings: dict[str, Finding] = {}
    for kernel, threads, operation in blocks:
        name = log.kernel(kernel)
        registers = min(counts[name] or counts[name.partition("<")[0]], default=0)
        if threads > most_threads(registers):
            findings.setdefault(kernel, _refusal(log, kernel, threads, registers, operation))
    return list(findings.values())


def _asks_for_limit(source: Path) -> bool:
    return source.is_file() and bool(ASKS_FOR_LIMIT.search(source.read_bytes()))


def _find_nvcc() -> str:
    nvcc = subprocess.run([SCRIPTS / "where", "nvcc"], capture_output=True, text=True).stdout.strip()
    is_ours = nvcc and subprocess.run([nvcc, "--version"], capture_output=True).stdout.startswith(b"nvcc-cpu")
    return "" if is_ours else nvcc


def _count_registers(nvcc: str, program: Path, scratch: Path) -> defaultdict[str, list[int]]:
    """By each kernel's name, with its template's arguments and without. Overloads share an entry."""
    listing = scratch / "sources"
    _output(["objcopy", f"--dump-section={SECTION}={listing}", str(program), str(scratch / "copy")], scratch)
    counts = defaultdict(list)
    for entry in os.fsdecode(listing.read_bytes()).split("\0\0")[:-1]:
        directory, *words = entry.split("\0")
        options = [
            "-cubin",
            "-w",
            "-allow-unsupported-compiler",
            "-Xptxas",
            "-v",
            "-o",
            str(scratch / "cubin"),
        ]
        said = _output([nvcc, *options, *words], Path(directory))
        for symbol, registers in re.findall(r"(?s)entry function '([^']+)'.*?Used (\d+) registers", said):
            name = function_name(_output(["c++filt", symbol], scratch).strip())
            for key in {name, name.partition("<")[0]}:
                counts[key].append(int(registers))
    return counts


def _output(command: list[str], directory: Path) -> str:
    try:
        done = subprocess.run(command, cwd=directory, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    except OSError as error:
        raise Failure(f"{error.filename}: {error.strerror}") from None
    said = os.fsdecode(done.stdout)
    if done.returncode:
        raise Failure(f"{Path(command[0]).name} failed: {said.strip().partition(os.linesep)[0]}")
    return said


def _refusal(log: Log, kernel: str, threads: int, registers: int, operation: int) -> Finding:
    return Finding(
        kind="refused-launch",
        title="refused launch",
        kernel=log.kernel(kernel).partition("<")[0],
        line=log.launch_line(kernel),
        what=f"its block has {threads} threads, nvcc gives each {registers} registers, "
        f"and a block may have {BLOCK_REGISTERS} in all",
        notes=[],
        advice=f"Use a block of at most {most_threads(registers)} threads, or give the kernel "
        f"__launch_bounds__({threads}), with which nvcc uses fewer registers.",
        count=1,
        operation=operation,
        cause="",
        facts=Fact(0),
        directory=log.directory,
    )
