"""Grades unpacked hand-ins on one machine."""

from __future__ import annotations

import re
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from ..child import MIB
from ..errors import Failure
from ..handins.archives import BadHandin
from ..handins.building import Builder, NeedsGpu, write_own_handin
from ..handins.machine import MEMORY_MIB, Gpu, Machine, prepare_machine
from ..handins.running import Form, Program, Row, Run
from .grade import Grade, Mark
from .helps import NO_HELP, Help
from .rubric import PROBE, PROBE_ANSWER, Check, Rubric, load_rubric

STRIDE_HINT = "right with a large grid and wrong with a small one: each thread must stride over the data"


@dataclass(frozen=True)
class Options:
    seconds: float = 60  # for each run
    memory_mib: int = MEMORY_MIB
    confine: tuple[str, ...] = ()
    jobs: int = 1


def make_grader(rubric: Rubric, gpu: Gpu | None, scratch: Path, options: Options) -> Grader:
    machine = prepare_machine(gpu, scratch, rubric.settings.get("opencv", False), options.confine)
    threads = {"CUDA_LABS_HOST_THREADS": "1"} if options.jobs > 1 else {}
    machine = replace(
        machine, memory_bytes=options.memory_mib * MIB, environment={**machine.environment, **threads}
    )
    return Grader(rubric, machine, scratch, options.seconds)


@dataclass
class Grader:
    rubric: Rubric
    machine: Machine
    scratch: Path
    seconds: float = 60
    control: Program | None = None

    def failed(self, error: BadHandin | NeedsGpu) -> Grade:
        """The result of a hand-in that never ran."""
        device = self.machine.device
        marks = [Mark(column.name, column.points, False) for column in self.rubric.columns]
        if isinstance(error, BadHandin):
            return Grade("", device, marks, [str(error)], error.detail)
        return Grade(
            "", device, [replace(mark, passed=None) for mark in marks], [f"needs a real GPU: {error}"]
        )

    def run_control(self) -> None:
        """Our own hand-in must pass. Then it supplies the outputs that nobody has published."""
        tree = write_own_handin(self.rubric.assignment, self.scratch / "control")
        if self.rubric.checks:
            return self.require(self.grade(tree))
        try:
            self.control = self.build(Builder(tree, self.machine))
        except (BadHandin, NeedsGpu) as error:
            return self.require(self.failed(error))
        self.control.seconds = max(self.seconds, Grader.seconds)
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

    def require(self, control: Grade) -> None:
        if not control.passed:
            raise Failure(
                "our own hand-in fails here, so no grade from this machine could be trusted:\n"
                + control.why_it_failed()
            )

    def build(self, builder: Builder, help: Help = NO_HELP) -> Program:
        executable = builder.build(self.rubric.assignment.section("program"))
        forms = self.rubric.forms if help.arguments is None else (Form(help.arguments),)
        return Program(
            executable, builder.tree.parent, self.machine, forms, self.seconds, stdin=help.stdin or ""
        )

    def grade(self, tree: Path, help: Help = NO_HELP) -> Grade:
        """Builds in `tree`, and runs beside it."""
        builder = Builder(tree, self.machine, self.rubric.settings.get("nvcc_flags", "").split(), help.build)
        try:
            grade = (
                self.run_checks(builder) if self.rubric.checks else self.run_rubric(self.build(builder, help))
            )
            if builder.doubt and not grade.passed:
                raise NeedsGpu(builder.doubt)
        except (BadHandin, NeedsGpu) as error:
            grade = self.failed(error)
        grade.notes += builder.notes
        return grade

    def run_rubric(self, program: Program) -> Grade:
        grade = self.run_rows(program, self.rubric.rows)
        if self.control and not grade.score:  # a device that has failed since the control must cost nobody
            first = self.rubric.rows[0]
            self.require(self.run_rows(self.control, (replace(first, grids=first.grids[:1]),)))
        if not program.form:
            return grade
        if not any("was stopped" in note for note in grade.notes):
            self.run_probes(program, grade)
        grade.notes += ["striding not checked"] * (not program.form.has_grid)
        return grade

    def run_rows(self, program: Program, rows: tuple[Row, ...]) -> Grade:
        grade = Grade("", self.machine.device, [])
        reasons: dict[str, list[str]] = {}
        printed = None
        for row in rows:
            runs = program.run_row(row)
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

    def run_probes(self, program: Program, grade: Grade) -> None:
        """After 100 steps a mistake is everywhere. The first probe that fails shows where it starts."""
        for probe in self.rubric.probes:
            run = program.run_row(probe)[0]
            if run.problem and probe is self.rubric.probes[0]:
                return  # it fails on any input, which the rows' notes already say
            if not run.passed:
                free = " (it costs no points)" if grade.passed else ""
                grade.notes.insert(0, f"{probe.hint}{_cause(run, ' ({})')}{free}")
                grade.advice = f"A small run shows it: {probe.name}.\n{run.text()}"
                grade.advice += f"\nIts input is {PROBE}, and the right output is {PROBE_ANSWER}."
                paths = {PROBE: probe.words[0], PROBE_ANSWER: probe.expected}
                grade.files.update(
                    (name, path.read_bytes()) for name, path in paths.items() if isinstance(path, Path)
                )
                return

    def run_checks(self, builder: Builder) -> Grade:
        grade = Grade("", self.machine.device, [], ["self-reported"])
        for check in self.rubric.checks:
            try:
                mark, note = self.run_check(builder, check)
            except BadHandin as error:
                mark, note = Mark(check.name, 0, False, f"It {error}\n{error.detail}".strip()), str(error)
            except NeedsGpu as error:
                mark, note = Mark(check.name, 0, None), f"needs a real GPU: {error}"
            grade.marks.append(mark)
            grade.notes += [f"{check.name}: {note}"] * bool(note)
        return grade

    def run_check(self, builder: Builder, check: Check) -> tuple[Mark, str]:
        executable = builder.build(check.program, check.source * check.bare, check.target)
        home = builder.tree.parent
        folder = Path(tempfile.mkdtemp(dir=home))
        done = self.machine.run([executable, *check.arguments.split()], folder, home, self.seconds)
        shutil.rmtree(folder, ignore_errors=True)
        says = {
            key: re.search(self.rubric.settings[key], done.stdout + done.stderr)
            for key in ("failed", "passed")
        }
        problem = (
            "reports a failure"
            if says["failed"]
            else done.problem or ("" if says["passed"] else "reports no verdict")
        )
        command = f"$ ./{executable.name} {check.arguments}".strip()
        return Mark(check.name, 0, not problem, f"{command}\n{done.tail(12)}"), problem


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
