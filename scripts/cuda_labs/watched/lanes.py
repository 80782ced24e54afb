"""How busy a kernel's lanes are. The log has the lanes that ran each basic block, and the program's own
machine code says how long each block is, which stands in for its length on a GPU."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from .log import NOWHERE, Line, Log, output_of, users_line

WARP = 32
HOOK = "__sanitizer_cov_trace_pc"
LONGEST_BLOCK = 1 << 14  # bytes

# Mnemonics of x86-64 and of AArch64.
CALL, JUMP, RETURN = re.compile(r"callq?|bl"), re.compile(r"jmpq?|br?"), re.compile(r"retq?|ud2|brk")
BRANCH = re.compile(r"j\w+|b\.\w+|[ct]bn?z")
# A GPU has registers enough to need none of these. Its loads and stores are counted by their hooks.
FREE = re.compile(r"v?mov.*|push.*|pop.*|test.*|nop.*|cltq|cltd|cqto|pxor|ld[rup].*|st[rup].*|adrp|tst|fmov")
DIVISION = re.compile(r"v?[isuf]?div.*")
# The C library's functions are those whose names are not mangled.
ONE_INSTRUCTION = re.compile(r"(fabs|fmin|fmax|fma|floor|ceil|trunc|rint|copysign|l*abs)f?@|__tsan_[^f]")
DIVISION_WEIGHT, FUNCTION_WEIGHT = 10, 25
# nvcc makes no branch of an `if` whose arms are this short together: all lanes go through both.
SHORT_ARMS = 8


@dataclass(frozen=True)
class Branch:
    line: Line
    share: float  # of all the kernel's lanes, over all its instructions, that it leaves idle
    is_loop: bool


@dataclass(frozen=True)
class Lanes:
    instructions: float  # of warps
    busy: float
    idlest: Branch | None


@dataclass(frozen=True)
class Instruction:
    mnemonic: str
    target: int | None
    callee: str
    line: Line
    next: int | None = None


@dataclass(frozen=True)
class BasicBlock:
    weight: int
    last_line: Line  # that of its branch


def read_blocks(log: Log, program: Path) -> dict[str, BasicBlock]:
    """By the address that follows each one's hook. Raises Failure without objdump."""
    hooks = sorted({int(hook, 16) for _, hook, _ in log.records["basic-block"] if hook})
    spans: list[list[int]] = []
    for hook in hooks:
        if not spans or hook - LONGEST_BLOCK > spans[-1][1]:
            spans.append([hook, hook])
        spans[-1][1] = hook + LONGEST_BLOCK
    code: dict[int, Instruction] = {}
    for start, stop in spans:
        options = ["-dl", "--no-show-raw-insn", f"--start-address={start}", f"--stop-address={stop}"]
        code |= _instructions(output_of(["objdump", *options, str(program)]))
    return {f"{hook:x}": _block(code, hook) for hook in hooks}


def _instructions(listing: str) -> dict[int, Instruction]:
    rows, line = [], NOWHERE
    lines: dict[str, Line] = {}
    for row in listing.split("\n"):
        if found := re.match(r" *([0-9a-f]+):\t(\S+)\s*(?:(?:.* )?([0-9a-f]+) <(.*)>)?", row):
            rows.append(
                (int(found[1], 16), found[2], int(found[3], 16) if found[3] else None, found[4], line)
            )
        elif re.search(r":\d+( \(discriminator \d+\))?$", row):
            line = lines.get(row) or lines.setdefault(row, users_line(row))
    following = [*(row[0] for row in rows[1:]), None]
    return {
        address: Instruction(mnemonic, target, callee or "", line, after)
        for (address, mnemonic, target, callee, line), after in zip(rows, following)
    }


def _block(code: dict[int, Instruction], start: int) -> BasicBlock:
    """Follows the code up to the next hook. What the executor's own headers add to it counts for nothing."""
    weight, line, branch, seen = 0, NOWHERE, NOWHERE, set()
    address: int | None = start
    while address in code and address not in seen:
        seen.add(address)
        one = code[address]
        if one.callee.startswith(HOOK) or RETURN.fullmatch(one.mnemonic):
            break
        weight += _weight(one)
        if one.line != NOWHERE:
            line = one.line
            branch = line if BRANCH.fullmatch(one.mnemonic) and not JUMP.fullmatch(one.mnemonic) else branch
        address = one.target if JUMP.fullmatch(one.mnemonic) else one.next
    return BasicBlock(weight, line if branch == NOWHERE else branch)


def _weight(one: Instruction) -> int:
    if CALL.fullmatch(one.mnemonic):
        if ONE_INSTRUCTION.match(one.callee):
            return int(one.line != NOWHERE)
        if one.callee.startswith("_Z"):
            return int("meet_" in one.callee or "announce_atomic" in one.callee)
        return 0 if one.callee.startswith(("__tsan_", "__ubsan_", "__cxa_")) else FUNCTION_WEIGHT
    if one.line == NOWHERE or any(kind.fullmatch(one.mnemonic) for kind in (FREE, JUMP, BRANCH)):
        return 0
    return DIVISION_WEIGHT if DIVISION.fullmatch(one.mnemonic) else 1


def read_lanes(log: Log, numbers: set[str], blocks: dict[str, BasicBlock]) -> Lanes | None:
    """Of the kernel that has these numbers in the log."""
    warps: Counter[str] = Counter()
    busy = 0
    for number, hook, counts in log.records["basic-block"]:
        if number in numbers and hook:
            times, lanes = map(int, counts.split())
            warps[hook] += times
            busy += blocks[hook].weight * lanes
    instructions = sum(blocks[hook].weight * times for hook, times in warps.items())
    if not instructions:
        return None

    idled: defaultdict[str, Counter[str]] = defaultdict(Counter)  # by each branch, the lanes in each block
    for number, hook, branch, count in log.records["idle"]:
        if number in numbers and hook and branch:
            idled[branch][hook] += int(count)
    at_line: Counter[Line] = Counter()
    loops = set()
    for branch, arms in idled.items():
        idle = sum(blocks[hook].weight * lanes for hook, lanes in arms.items())
        is_loop = branch in arms
        holds_loop = any(warps[hook] > warps[branch] for hook in arms)
        if not is_loop and not holds_loop and sum(blocks[hook].weight for hook in arms) <= SHORT_ARMS:
            busy += idle
        elif blocks[branch].last_line != NOWHERE:
            at_line[blocks[branch].last_line] += idle
            if is_loop:
                loops.add(blocks[branch].last_line)

    whole = WARP * instructions
    worst = [Branch(line, idle / whole, line in loops) for line, idle in at_line.most_common(1)]
    return Lanes(instructions, busy / whole, next((one for one in worst if one.share >= 0.005), None))
