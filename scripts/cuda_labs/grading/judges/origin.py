"""Where a right output file came from, and what the checker finds on the way there."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

from ...comparison.files import compare
from ...handins.recorded import Finding, Watched, distinct
from ...handins.running import Grid, Program, Row, Run
from ...watching.recording import Plan, Record, read_record
from ..grade import Grade
from ..rubric import Rubric
from .base import add_findings, fatal_reason

NOT_COMPUTED = "no kernel computed the result"
NOT_FETCHED = "nothing that a kernel wrote is copied back to the host"
STRICT_POINTS = 20
FEW_BLOCKS, ONE_BLOCK = (3, 5), (1, 1)


@dataclass
class Origin:
    rubric: Rubric
    program: Program  # it has found the form of the command line
    watched: Watched
    findings: list[Finding] = field(default_factory=list)

    def run(self, row: Row, grid: Grid, skip: bool = False) -> tuple[Run, Record]:
        folder, variables = self.watched.prepare(Plan(skip=skip))
        program = replace(self.program, executable=self.watched.executable, machine=self.watched.machine)
        run = program.run(row, program.form or program.forms[0], grid, variables)
        self.findings += [] if skip else self.watched.findings(folder)
        return run, read_record(folder / "record")

    def examine(self, grade: Grade, strict: bool) -> bool:
        """Changes the grade. Returns whether it now names a cause that leaves nothing to guess."""
        rows = self.rubric.rows
        changing = [row for row in rows if self.changes_its_input(row)] or list(rows)
        run, record = self.run(changing[0], FEW_BLOCKS)
        if not run.stopped:
            for probe in self.rubric.probes:
                self.run(probe, probe.grids[0])
        findings = distinct(self.findings)

        passed = [row for row, mark in zip(rows, grade.marks) if mark.passed]
        idle = [row for row in passed if self.run(row, ONE_BLOCK, skip=True)[0].passed]
        if any(row in changing and row not in idle for row in passed):
            idle = [row for row in idle if row in changing]
        grade.void(f"{NOT_COMPUTED}: it is the same with every launch skipped", [row.name for row in idle])
        if run.passed and not idle and _only_hands_back(record):
            grade.void(f"{NOT_COMPUTED}: what is copied back is what the host had copied in")
        grade.void(fatal_reason(findings))

        habits = self.habits(record) if passed else []
        grade.notes += habits
        lost = run.output is not None and not passed and _is_never_fetched(record)
        grade.notes[:0] = [NOT_FETCHED] * lost
        add_findings(grade, findings)
        errors = [one for one in findings if one["severity"] == "error" and one["kind"] != "unwritten-read"]
        if strict and (errors or habits) and grade.score:
            grade.deduction = STRICT_POINTS
            grade.notes.append(f"--strict takes {STRICT_POINTS} points for that")
        return lost or any(finding["kind"].startswith("refused") for finding in findings)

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

    def habits(self, record: Record) -> list[str]:
        """What gives the right output, and misses the point."""
        habits = []
        busiest = max(record.launches, key=lambda launch: sum(launch.loaded.values()), default=None)
        if busiest and busiest.storing_threads == 1:
            habits.append(f"one thread does all the work of {busiest.kernel}")
        if busiest and self.program.form and self.program.form.has_grid:
            # On the last row, whose input is large enough that a launch need not cut the grid down to it.
            records = (self.run(self.rubric.rows[-1], grid, skip=True)[1] for grid in (ONE_BLOCK, FEW_BLOCKS))
            one, few = (
                {launch.grid for launch in each.launches if launch.kernel == busiest.kernel}
                for each in records
            )
            habits += [f"{busiest.kernel} is launched without regard to the grid's arguments"] * (
                bool(one) and one == few
            )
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


def _is_never_fetched(record: Record) -> bool:
    written = [(buffer, launch) for launch in record.launches[-8:] for buffer in launch.stored]
    return bool(written) and not any(record.fetched(buffer, launch) for buffer, launch in written)
