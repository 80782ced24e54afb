"""Judges by the output file, row by row of the rubric."""

from __future__ import annotations

import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from ..handin.archives import BadHandin
from ..handin.building import Builder, NeedsGpu, write_own_handin
from ..handin.recipe import NO_HELP, Help
from ..handin.recorded import Watched
from ..handin.running import Form, Program, Row, Run
from ..handin.sources import all_sources, read_code
from .base import MOST_FINDINGS_IN_NOTES, Judge
from .grade import Grade, Mark
from .origin import Origin
from .rubric import PROBE, PROBE_ANSWER, load_rubric

STRIDE_HINT = "right with a large grid and wrong with a small one: each thread must stride over the data"
CONTROL_SECONDS = 60


@dataclass
class ByOutputs(Judge):
    control: Program | None = None

    def run_control(self) -> None:
        """Our own hand-in must pass. Then it supplies the outputs that nobody has published."""
        tree = write_own_handin(self.rubric.assignment, self.scratch / "control")
        builder = Builder(tree, self.machine)
        try:
            self.control = self.build(builder, NO_HELP)
        except (BadHandin, NeedsGpu) as error:
            return self.require(self.failed(error))
        self.control.seconds = max(self.seconds, CONTROL_SECONDS)
        if any(row.expected is None for row in self.rubric.rows):
            self.require(self.run_rows(self.control, load_rubric(self.rubric.assignment, self.scratch).rows))
        rows, probes = (tuple(map(self.answered, rows)) for rows in (self.rubric.rows, self.rubric.probes))
        self.rubric = replace(self.rubric, rows=rows, probes=probes)
        self.require(self.run_rows(self.control, rows))

    def answered(self, row: Row) -> Row:
        if row.expected:
            return row
        assert self.control
        run = self.control.run_row(replace(row, grids=row.grids[:1]))[0]
        self.require(Grade("", "", [Mark(row.name, 0, run.passed, run.text())]))
        path = Path(tempfile.mkdtemp(dir=self.scratch)) / "expected.csv"
        path.write_bytes(run.output or b"")
        return replace(row, expected=path)

    def build(self, builder: Builder, help: Help) -> Program:
        executable = builder.build(self.rubric.assignment.section("program"))
        words = {word for path in all_sources(builder.tree) for word in re.findall(r"\w+", read_code(path))}
        forms = sorted(self.rubric.forms, key=lambda form: form.likely_with not in words)
        if help.arguments is not None:
            forms = [Form(help.arguments)]
        return Program(executable, builder.home, self.machine, forms, self.seconds, stdin=help.stdin or "")

    def judge(self, tree: Path, help: Help, notes: list[str]) -> Grade:
        builder = self.builder(tree, self.machine, help, notes)
        builder.asks_nvcc = True
        program = self.build(builder, help)
        grade = self.run_rows(program, self.rubric.rows)
        if self.control and not grade.score:  # a device that has failed since the control must cost nobody
            first = self.rubric.rows[0]
            self.require(self.run_rows(self.control, (replace(first, grids=first.grids[:1]),)))
        stopped = any("was stopped" in note for note in grade.notes)
        explained = (bool(grade.score) or not stopped) and self.watch(builder, program, grade)
        for finding in grade.findings if self.machine.device == "cpu" and not grade.passed else []:
            if finding["cause"] == "lockstep":  # which often works on a GPU, and never here
                raise NeedsGpu(f"{finding['file']}:{finding['line']} may rely on a warp running in step")
        if program.form and not stopped:
            self.run_probes(program, grade, explained)
        if program.form and not program.form.has_grid:
            grade.notes.append("striding not checked")
        return grade

    def watch(self, builder: Builder, program: Program, grade: Grade) -> bool:
        """Builds it again for the checker. Returns whether the notes now name the cause of a failure."""
        if not self.rubric.settings.get("watch", True):
            return False
        program.executable = builder.put_aside(program.executable)
        try:
            executable = builder.again_for(self.checker).build(self.rubric.assignment.section("program"))
            watched = Watched(executable, builder.tree, builder.home, self.checker, self.seconds)
            return Origin(self.rubric, program, watched).examine(grade, self.strict)
        except (BadHandin, NeedsGpu) as error:
            grade.notes.append(f"its kernels could not be watched: {error}")
            return False

    def run_rows(self, program: Program, rows: tuple[Row, ...]) -> Grade:
        grade = Grade("", self.machine.device, [])
        reasons: dict[str, list[str]] = {}
        printed = None
        # Where runs are slow, one row speaks for the others on the smaller grids where it is right.
        leading = {
            row.name: program.run_row(row) for row in rows if row.name == self.rubric.settings.get("grids_on")
        }
        spared = [run.grid for runs in leading.values() for run in runs if run.passed]
        for row in rows:
            grids = row.grids
            if leading:  # a failure ends the row, so the likely ones come first
                grids = tuple(dict.fromkeys([*(grid for grid in grids if grid not in spared), grids[0]]))
            runs = leading.get(row.name) or program.run_row(replace(row, grids=grids), bool(leading))
            failed = [run for run in runs if not run.passed]
            grade.marks.append(Mark(row.name, row.points, not failed, _feedback(runs, bool(program.form))))
            if failed:
                reasons.setdefault(_reason(runs), []).append(row.name)
                if failed[0].verdict and failed[0].verdict.picture:
                    grade.files[f"{row.name}.png"] = failed[0].verdict.picture()
            if not runs[0].problem:
                printed = runs[0].finished.stdout
        grade.notes = [f"{', '.join(names)}: {reason}" for reason, names in reasons.items()]
        start, also = self.rubric.settings["prints"], self.rubric.settings.get("also_prints", [])
        if printed is not None and not any(line.startswith((start, *also)) for line in printed.splitlines()):
            word = re.match(r"\s*([^\d\n]{0,30})", printed)
            grade.notes.append(
                f"prints {repr(word[1].strip()) if word and printed.strip() else 'nothing'}, not {start!r}"
            )
        return grade

    def run_probes(self, program: Program, grade: Grade, explained: bool) -> None:
        """After 100 steps a mistake is everywhere. The first probe that fails shows where it starts."""
        for probe in self.rubric.probes:
            run = program.run_row(probe)[0]
            if run.problem and probe is self.rubric.probes[0]:
                return  # it fails on any input, which the rows' notes already say
            if not run.passed:
                free = " (it costs no points)" if grade.passed else ""
                place = min(len(grade.findings), MOST_FINDINGS_IN_NOTES)
                grade.notes[place:place] = [f"{probe.hint}{_cause(run, ' ({})')}{free}"] * (not explained)
                grade.advice = f"A small run shows it: {probe.name}.\n{run.text()}"
                grade.advice += f"\nIts input is {PROBE}, and the right output is {PROBE_ANSWER}."
                paths = {PROBE: probe.words[0], PROBE_ANSWER: probe.expected}
                grade.files.update(
                    (name, path.read_bytes()) for name, path in paths.items() if isinstance(path, Path)
                )
                return


def _only_small_grids_fail(runs: list[Run]) -> bool:
    return runs[0].passed and runs[-1].grid == (1, 1) and bool(runs[-1].verdict) and not runs[-1].passed


def _cause(run: Run, template: str) -> str:
    return template.format(run.verdict.causes[0].split(":")[0]) if run.verdict and run.verdict.causes else ""


def _reason(runs: list[Run]) -> str:
    """A few words for the notes on why a row failed."""
    if _only_small_grids_fail(runs):
        return STRIDE_HINT
    first = next(run for run in runs if not run.passed)
    return first.problem or f"wrong output{_cause(first, ' ({})')}"


def _feedback(runs: list[Run], form_known: bool) -> str:
    if not form_known:
        return "No form of the command line gave an output file.\n" + "\n".join(run.text() for run in runs)
    right = ", ".join(f"{run.grid[0]}x{run.grid[1]}" for run in runs if run.passed and run.form.has_grid)
    lines = [run.text() for run in runs if not run.passed][:1]
    lines += [f"Right with the grid {right}."] * bool(right)
    return "\n".join(lines) or "Right."
