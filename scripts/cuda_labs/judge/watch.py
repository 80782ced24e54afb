"""Runs a program's cases under the checker, and keeps what it finds."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

from ..compare.files import compare
from ..compare.verdict import Rules
from ..handin.cases import OUT, Case, CaseRun, Grid, kept_secret, run_case
from ..handin.program import Program
from ..handin.recorded import Mistake, Recording
from ..watched.plan import Plan
from ..watched.recording import Record
from .rubric import Rubric

FEW_BLOCKS, ONE_BLOCK = (3, 5), (1, 1)
# The course's video driver copies back and encodes 1,500 frames, however few the clip has.
CHECKED = Plan(fetches=50)
SKIPPED = Plan(skip=True)


@dataclass
class Watch:
    rubric: Rubric
    program: Program  # on the checker's machine
    mistakes: list[Mistake] = field(default_factory=list)
    skipped: dict[tuple[str, tuple[str, ...]], tuple[CaseRun, Record]] = field(default_factory=dict)

    def run(self, case: Case, grid: Grid | None = None, plan: Plan | None = None) -> tuple[CaseRun, Record]:
        grid = grid or (FEW_BLOCKS if len(case.grids[0]) == 2 else case.grids[0])
        plan = plan or (CHECKED if OUT in case.rules else Plan())
        with kept_secret(case, self.program):
            recording = Recording(self.program, plan)
            run = run_case(self.program, case, grid, recording.variables)
            record, mistakes = recording.read(case.values(grid))
        self.mistakes += mistakes
        return run, record

    @cached_property
    def sample(self) -> Case:
        """The case that the checker watches: the one that is named, or else the smallest."""
        for case in self.rubric.cases:
            if case.name == self.rubric.settings.get("watched_case"):
                return case
        cases = list(filter(self.changes_its_input, self.rubric.cases)) or self.rubric.cases
        if "cases" not in self.rubric.settings:  # its rows go from small to large
            return cases[0]
        return min(cases, key=lambda case: (case.hidden, _input_bytes(case)))

    def changes_its_input(self, case: Case) -> bool:
        """A still life, or a board that dies out, may be right without a launch."""
        if case.name in self.rubric.settings.get("unchanged_rows", []):
            return False
        rules = case.rules.get(OUT)
        if not (isinstance(rules, Rules) and rules.kind == "cells" and case.expected and case.inputs):
            return True
        expected, start = case.expected[OUT], next(iter(case.inputs.values())).read_bytes()
        return bool(expected.strip()) and not compare(expected, start, replace(rules, tolerance=0)).same

    def without_launches(self, case: Case) -> tuple[CaseRun, Record]:
        """Each case is run once. A loop that waits for a kernel's answer may then never end."""
        key = case.name, case.words
        if key not in self.skipped:
            impatient = replace(self, program=self.program.within(self.program.seconds / 4))
            self.skipped[key] = impatient.run(case, case.grids[-1], SKIPPED)
        return self.skipped[key]

    def is_right_without_launches(self, case: Case) -> bool:
        return self.without_launches(case)[0].passed

    def grids_of(self, kernel: str, case: Case, grid: Grid) -> set[tuple[int, ...]]:
        """Those with which that kernel is launched, when the program is given `grid`."""
        record = self.run(case, grid, replace(CHECKED, skip=True))[1]
        return {launch.grid for launch in record.launches if launch.kernel == kernel}


def _input_bytes(case: Case) -> int:
    named = [path for name, path in case.inputs.items() if name in " ".join(case.words)]
    return len(case.stdin) + sum(path.stat().st_size for path in named)
