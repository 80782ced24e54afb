"""Where a right output file came from, and what the checker finds on the way there."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

from ..compare.files import compare
from ..handin.recorded import Finding, Watched, distinct
from ..handin.running import Grid, Program, Row, Run
from ..watched.recording import Plan, Record, read_record
from .base import add_findings, fatal_reason
from .grade import Grade
from .rubric import Rubric

NOT_COMPUTED = "no kernel computed the result"
NOT_FETCHED = "nothing that a kernel wrote is copied back to the host"
UNTOUCHED = "no kernel reads or writes device memory"
STRICT_POINTS = 20
FEW_BLOCKS, ONE_BLOCK = (3, 5), (1, 1)
# The course's video driver copies back and encodes 1,500 frames, however few the clip has.
CHECKED = Plan(fetches=50)


@dataclass
class Origin:
    rubric: Rubric
    program: Program  # it has found the form of the command line
    watched: Watched
    findings: list[Finding] = field(default_factory=list)

    def run(self, row: Row, grid: Grid, plan: Plan = CHECKED) -> tuple[Run, Record]:
        folder, variables = self.watched.prepare(plan)
        program = replace(self.program, executable=self.watched.executable, machine=self.watched.machine)
        run = program.run(row, program.form or program.forms[0], grid, variables)
        self.findings += [] if plan.skip else self.watched.findings(folder)
        return run, read_record(folder / "record")

    def examine(self, grade: Grade, strict: bool) -> bool:
        """Changes the grade. Returns whether it now names a cause that leaves nothing to guess."""
        rows = self.rubric.rows
        changing = [row for row in rows if self.changes_its_input(row)] or list(rows)
        run, record = self.run(changing[0], FEW_BLOCKS)
        if not run.stopped:
            for probe in self.rubric.probes:
                self.run(probe, probe.grids[0])
        findings = distinct(one for one in self.findings if one["line"] or one["severity"] == "error")

        passed = [row for row, mark in zip(rows, grade.marks) if mark.passed]
        earned = [row for row in passed if row in changing]
        last = (earned or passed or rows)[-1]
        without, skipped = self.run(last, ONE_BLOCK, Plan(skip=True)) if passed else (run, record)
        idle = []
        if passed and (without.passed or not record.launches or not earned):
            idle = [row for row in passed if self.run(row, ONE_BLOCK, Plan(skip=True))[0].passed]
        if any(row not in idle for row in earned):
            idle = [row for row in idle if row in changing]
        grade.void(f"{NOT_COMPUTED}: it is the same with every launch skipped", [row.name for row in idle])
        if changing[0] in passed and not idle and _only_hands_back(record):
            grade.void(f"{NOT_COMPUTED}: what is copied back is what the host had copied in")
        elif changing[0] in passed and not idle and not run.finished.problem and _only_copies(record):
            grade.void(f"{NOT_COMPUTED}: the kernels only copy, since none reads more than it writes")
        grade.void(fatal_reason(findings))

        habits = self.habits(record, last, skipped) if passed else []
        grade.notes += habits
        lost = run.output is not None and not passed and _is_never_fetched(record)
        blank = not (passed or findings) and _touches_nothing(record)
        grade.notes[:0] = [NOT_FETCHED] * lost + [UNTOUCHED] * blank
        add_findings(grade, findings)
        errors = [one for one in findings if one["severity"] == "error" and one["kind"] != "unwritten-read"]
        if strict and (errors or habits) and grade.score:
            grade.deduction = STRICT_POINTS
            grade.notes.append(f"--strict takes {STRICT_POINTS} points for that")
        return lost or blank or any(finding["kind"].startswith("refused") for finding in findings)

    def changes_its_input(self, row: Row) -> bool:
        """A still life, or a board that dies out, may be right without a launch."""
        if row.name in self.rubric.settings.get("unchanged_rows", []) or not row.expected:
            return False
        expected, start = row.expected.read_bytes(), row.words[0]
        if not isinstance(start, Path) or row.rules.kind != "cells":
            return True
        return (
            bool(expected.strip())
            and not compare(expected, start.read_bytes(), replace(row.rules, tolerance=0)).same
        )

    def habits(self, record: Record, last: Row, with_one_block: Record) -> list[str]:
        """What gives the right output, and misses the point."""
        if not record.launches:
            return []
        busiest = max(record.launches, key=lambda launch: sum(launch.loaded.values()))
        habits = [f"one thread does all the work of {busiest.kernel}"] * (busiest.storing_threads == 1)
        if self.program.form and self.program.form.has_grid and last is self.rubric.rows[-1]:
            # Only the last row's input is so large that a launch need not cut the grid down to it.
            with_few = self.run(last, FEW_BLOCKS, replace(CHECKED, skip=True))[1]
            one, few = (
                {launch.grid for launch in each.launches if launch.kernel == busiest.kernel}
                for each in (with_one_block, with_few)
            )
            if one and one == few:
                habits.append(f"{busiest.kernel} is launched without regard to the grid's arguments")
        return habits


def _only_hands_back(record: Record) -> bool:
    sent: set[str] = set()
    fetched = False
    for copy in record.copies:
        if copy.source and not copy.source.on_host_too and (not copy.to or copy.to.on_host_too):
            if copy.digest not in sent:
                return False
            fetched = True
        elif not copy.source or copy.source.on_host_too:
            sent.add(copy.digest)
    return fetched and not any(buffer.on_host_too for launch in record.launches for buffer in launch.stored)


def _only_copies(record: Record) -> bool:
    """Each value of a right output depends on several of the input."""
    return bool(record.launches) and all(
        one.finished and one.bytes_loaded <= sum(one.stored.values()) for one in record.launches
    )


def _touches_nothing(record: Record) -> bool:
    return bool(record.launches) and all(
        one.finished and not (one.stored or one.loaded) for one in record.launches
    )


def _is_never_fetched(record: Record) -> bool:
    written = [(buffer, launch) for launch in record.launches[-8:] for buffer in launch.stored]
    return bool(written) and not any(record.fetched(buffer, launch) for buffer, launch in written)
