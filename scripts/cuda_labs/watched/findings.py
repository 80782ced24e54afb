"""From the many reports of a run to one finding for each mistake, with the likely root first."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from enum import Flag
from pathlib import Path

from .log import NOWHERE, Line, Log, without_template

WARNINGS = (
    "unwritten-output",
    "same-value-race",
    "cast",
    "shift",
    "host-branch",
    "endless",
    "early-time",
    "leak",
    "short-download",
)
BAD_ADDRESSES = (
    "out-of-bounds",
    "index-overflow",
    "use-after-free",
    "misaligned",
    "null-pointer",
    "host-pointer",
    "device-pointer",
)

IN_ONE_LINE = (
    "In a loop, end each turn with __syncthreads(). If the race is within one turn, read into a variable, "
    "call __syncthreads(), and then write."
)
IN_ONE_PLACE = (
    "Several threads update one place. Use an atomic such as atomicAdd, or give each a place of its own."
)


class Fact(Flag):
    """As in executor/check/findings.h."""

    IN_ONE_BLOCK = 1
    IN_LOCKSTEP = 2
    OTHER_READS = 4
    OTHER_WRITES = 8
    ALL_UNWRITTEN = 16
    BY_HOST = 32
    HIDES_ORDER = 64
    MAY_BE_RIGHT = 128
    AT_CALLER = 256


@dataclass
class Finding:
    kind: str
    title: str
    kernel: str
    line: Line
    what: str
    notes: list[tuple[Line, str]]
    advice: str
    count: int
    operation: int  # the launch or copy at which it appeared
    cause: str  # findings of one kind with the same cause are one mistake
    facts: Fact
    directory: Path
    number: str = ""  # in the log

    @property
    def is_error(self) -> bool:
        return self.kind not in WARNINGS and Fact.MAY_BE_RIGHT not in self.facts

    @property
    def severity(self) -> str:
        return "error" if self.is_error else "warning"

    @property
    def may_be_lockstep(self) -> bool:
        """Whether it is a race that does no harm if a warp runs in step."""
        return Fact.IN_LOCKSTEP in self.facts

    @property
    def reads_and_writes_in_one_line(self) -> bool:
        is_read_in_block = Fact.IN_ONE_BLOCK in self.facts and Fact.OTHER_READS in self.facts
        return is_read_in_block and not self.may_be_lockstep and self.lines[1:2] == [self.line]

    @property
    def lines(self) -> list[Line]:
        return [self.line, *(line for line, _ in self.notes)]

    @property
    def message(self) -> str:
        if not self.kernel:
            return self.title
        if Fact.BY_HOST in self.facts:
            return f"{self.title} ({self.kernel})"
        return f"{self.title} {'of' if self.kind == 'refused-launch' else 'in'} {self.kernel}"

    @property
    def place(self) -> str:
        return self._name(self.line)

    def _name(self, line: Line) -> str:
        return line.name(self.directory)

    def headline(self, name: Callable[[Line], str] | None = None) -> str:
        headline = f"{self.severity}: {self.message}"
        return f"{(name or self._name)(self.line)}: {headline}" if self.line.number else headline

    def text(self, name: Callable[[Line], str] | None = None) -> str:
        """As a compiler would print it. `name` spells a line's place in another way."""
        times = f" ({self.count:,} times in all)" if self.count > 1 else ""
        rows = [self.headline(name), *_quoted(self.line), f"      {self.what}{times}"]
        for line, note in self.notes:
            rows += [
                f"{(name or self._name)(line)}: note: {note}",
                *(_quoted(line) if line != self.line else []),
            ]
        return "\n".join(
            rows + textwrap.wrap(self.advice, 110, initial_indent=" " * 6, subsequent_indent=" " * 6)
        )

    def as_json(self) -> dict[str, object]:
        return {
            "kind": self.kind,
            "severity": self.severity,
            "file": self.line.file(self.directory),
            "line": self.line.number,
            "kernel": self.kernel,
            "message": f"{self.message}: {self.what}",
            "related": [
                {"file": line.file(self.directory), "line": line.number, "message": note}
                for line, note in self.notes
            ],
            "count": self.count,
            "advice": self.advice,
        }


def _quoted(line: Line) -> list[str]:
    source = line.source()
    return [f"{line.number:5} | {source[:200]}"] if source else []


def find_mistakes(log: Log) -> list[Finding]:
    reports = _read(log)
    strays = {(report.operation, report.line) for report in reports if report.kind in BAD_ADDRESSES}
    reports.sort(key=lambda report: _rank(report, strays))
    findings: list[Finding] = []
    for report in reports:
        if any(_explains(root, report) for root in reports if root is not report):
            continue
        same = next((finding for finding in findings if _same_mistake(finding, report)), None)
        if same:
            _merge(same, report)
        else:
            findings.append(report)
    return findings


def _merge(finding: Finding, report: Finding) -> None:
    finding.count += report.count
    writes_there_too = Fact.OTHER_WRITES in report.facts and set(report.lines) == {finding.line}
    if finding.reads_and_writes_in_one_line and writes_there_too:
        finding.advice = IN_ONE_PLACE
    for line, note in [(report.line, f"likewise, {report.what}"), *report.notes]:
        if line not in finding.lines:
            finding.notes.append((line, note))


def _read(log: Log) -> list[Finding]:
    if not log.records["finding"]:
        return []
    counts = {number: int(count) for number, count in log.records["count"]}
    excused = {log.line(place) for (place,) in log.records["excuse"]} - {NOWHERE}
    reports = []
    for record in log.records["finding"]:
        number, operation, kernel, kind, title, advice, cause, facts, unless, place, what, *rest = record
        if [number] in log.records["withdrawn"]:
            continue
        if [unless] in log.records["excuse"] or log.line(unless) in excused:
            continue
        notes = [(log.line(where), log.filled_in(note)) for where, note in zip(rest[::2], rest[1::2])]
        if kind == "barrier" and notes and notes[0][0] == log.line(place):
            notes += _different_callers(log, place, rest[0])
        report = Finding(
            kind,
            title,
            without_template(log.kernel(kernel)),
            log.line(place),
            log.filled_in(what),
            [note for note in notes if note[0] != NOWHERE],
            advice,
            counts.get(number, 1),
            int(operation),
            cause,
            Fact(int(facts)),
            log.directory,
            number,
        )
        if report.reads_and_writes_in_one_line:
            report.advice = IN_ONE_LINE
        if Fact.AT_CALLER in report.facts:
            report.line = _where_stacks_part(log, place, rest[0])
        if kind == "host-object":
            report.line = _where_built(log, place)
        if kind != "short-download" or "sizeof" not in report.line.source():  # whose size is meant in bytes
            reports.append(report)
    return reports


def _where_stacks_part(log: Log, place: str, other: str) -> Line:
    """For a clock that is read in a helper: the call of that helper."""
    pairs = zip(reversed(log.lines(place)), reversed(log.lines(other)))
    return next((own for own, others in pairs if own != others), log.line(place))


def _where_built(log: Log, place: str) -> Line:
    """The `new`, in place of the constructors that it calls."""
    return next((line for line in log.lines(place) if re.search(r"\bnew\b", line.source())), log.line(place))


def _different_callers(log: Log, first: str, second: str) -> list[tuple[Line, str]]:
    """For a barrier in a function that is called from two places."""
    for one, other in zip(log.lines(first), log.lines(second)):
        if one != other:
            return [(one, "the first comes from this call"), (other, "the second comes from this call")]
    return []


def _rank(finding: Finding, strays: set[tuple[int, Line]]) -> tuple[bool, int, bool, bool]:
    """The log has them in the order of time. But a read may come before the write that it races with, and a
    wrong index may race before it leaves its array."""
    by_index = finding.kind == "race" and any((finding.operation, line) in strays for line in finding.lines)
    return not finding.is_error, finding.operation, finding.kind == "unwritten-read", by_index


def _explains(root: Finding, effect: Finding) -> bool:
    if Fact.HIDES_ORDER in root.facts and effect.kind in ("race", "same-value-race", "unwritten-read"):
        return root.kernel == effect.kernel
    if root.kind == "barrier" and Fact.IN_ONE_BLOCK in effect.facts and root.operation == effect.operation:
        return True
    if effect.kind in ("unwritten-read", "same-value-race"):
        return root.kind == "race" and root.kernel == effect.kernel and effect.line in root.lines
    if effect.kind == "crash":
        return root.kind in BAD_ADDRESSES and root.operation == effect.operation and effect.line in root.lines
    # An output of which nothing was written, after a launch that went wrong.
    return (
        Fact.ALL_UNWRITTEN in effect.facts
        and root.kind in BAD_ADDRESSES
        and root.operation <= effect.operation
    )


def _same_mistake(one: Finding, other: Finding) -> bool:
    if one.kind != other.kind:
        return False
    if one.kind in ("race", "same-value-race", "barrier"):
        # One missing barrier or wait parts many pairs of lines, and they have a line in common.
        return (one.title, one.kernel) == (other.title, other.kernel) and not set(one.lines).isdisjoint(
            other.lines
        )
    return one.line == other.line or (one.cause != "" and one.cause == other.cause)


def summary(findings: list[Finding]) -> str:
    errors = sum(finding.is_error for finding in findings)
    counts = {"error": errors, "warning": len(findings) - errors}
    parts = [f"{count} {word}{'' if count == 1 else 's'}" for word, count in counts.items() if count]
    return " and ".join(parts) or "no mistakes found"
