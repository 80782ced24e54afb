"""The registers of each kernel, which only nvcc can count, and launches whose block needs too many."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from ..needs import find_nvcc
from .findings import Fact, Finding
from .log import Log, function_name, output_of, without_template

# Every GPU has this many for a block. A warp takes them by 8 for each lane, from one of four equal parts.
BLOCK_REGISTERS, WARP, GRAIN, PARTS = 65536, 32, 8, 4

# executor/compile/watch.sh writes into it how each source was compiled.
SECTION = ".cuda_labs.sources"

# With these, a program learns how large a block may be, and the executor's answer is not a GPU's.
ASKS_FOR_LIMIT = re.compile(rb"cudaOccupancyMax|cudaFuncGetAttributes")


@dataclass(frozen=True)
class Needs:
    registers: int
    shared_bytes: int  # without those that the launch asks for


def most_threads(registers: int, parts: int = PARTS) -> int:
    """In a block whose threads each need that many."""
    for_warp = -(-max(registers, 1) // GRAIN) * GRAIN * WARP
    return BLOCK_REGISTERS // parts // for_warp * parts * WARP


def find_oversized_blocks(log: Log, scratch: Path) -> list[Finding]:
    """Nothing without an nvcc. Raises Failure if there is one, and it cannot count."""
    blocks = [
        (kernel, int(threads), int(operation))
        for kernel, threads, operation in log.records["large-block"]
        if not _asks_for_limit(log.launch_line(kernel).path)
    ]
    if not blocks or not (nvcc := find_nvcc()):
        return []
    needs = ask_needs(nvcc, log.program, scratch)
    findings: dict[str, Finding] = {}
    for kernel, threads, operation in blocks:
        registers = min((one.registers for one in candidates(needs, log.signature(kernel))), default=0)
        if threads > most_threads(registers):
            findings.setdefault(kernel, _refusal(log, kernel, threads, registers, operation))
    return list(findings.values())


def _asks_for_limit(source: Path) -> bool:
    return source.is_file() and bool(ASKS_FOR_LIMIT.search(source.read_bytes()))


def ask_needs(nvcc: Path, program: Path, scratch: Path, architecture: str = "") -> dict[str, set[Needs]]:
    """By each kernel's signature, and by its name with its template's arguments and without.

    With no architecture, it is the one that the program was built for. Raises Failure.
    """
    listing = scratch / "sources"
    output_of(["objcopy", f"--dump-section={SECTION}={listing}", str(program), str(scratch / "copy")])
    options = ["-cubin", "-w", "-allow-unsupported-compiler", "-Xptxas", "-v", "-o", str(scratch / "cubin")]
    needs = defaultdict(set)
    for entry in os.fsdecode(listing.read_bytes()).split("\0\0")[:-1]:
        directory, standard, own_architecture, *words = entry.split("\0")
        words += [standard, f"-arch={architecture}" if architecture else own_architecture]
        said = output_of([str(nvcc), *options, *words], Path(directory))
        entries = re.findall(
            r"entry function '([^']+)'(?s:.*?)Used (\d+) registers(?:.* (\d+) bytes smem)?", said
        )
        signatures = output_of(["c++filt", "--", "", *(entry[0] for entry in entries)]).split("\n")[1:]
        for signature, (_, registers, shared_bytes) in zip(signatures, entries):
            for key in _names(signature):
                needs[key].add(Needs(int(registers), int(shared_bytes or 0)))
    return dict(needs)


def candidates(needs: dict[str, set[Needs]], signature: str) -> set[Needs]:
    """There are several if the kernel cannot be told from others of its name."""
    return next((needs[name] for name in _names(signature) if name in needs), set())


def _names(signature: str) -> list[str]:
    name = function_name(signature)
    return [signature, name, without_template(name)]


def _refusal(log: Log, kernel: str, threads: int, registers: int, operation: int) -> Finding:
    return Finding(
        kind="refused-launch",
        title="refused launch",
        kernel=without_template(log.kernel(kernel)),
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
