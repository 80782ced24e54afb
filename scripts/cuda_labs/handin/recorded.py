"""Runs a program that was built for the checker, and collects its mistakes and the record of its launches."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..child import Finished
from ..watched.findings import Finding, find_mistakes
from ..watched.log import LOG_VARIABLE, Line, Log
from ..watched.plan import Outcome, Plan, Trial, read_outcome
from ..watched.recording import RECORD_VARIABLE, DamagedRecord, Record, read_record
from .building import Build, CannotTell, NeedsGpu
from .program import Program
from .recipe import Values, setting
from .self_report import reported_failure
from .sources import project_folder


@dataclass(frozen=True)
class Mistake:
    """A finding of the checker, as a grade keeps it."""

    kind: str
    file: str
    line: int
    is_error: bool
    headline: str
    text: str
    counts_on_lockstep: bool
    saved: dict[str, Any]  # as in the JSON of `cuda-labs check`, with "headline" and "text"
    finding: Finding

    @property
    def identity(self) -> tuple[str, str, int]:
        """It is the same in each run that shows this mistake."""
        return self.kind, self.file, self.line


class Recording:
    """A folder for one run's plan, record and log."""

    def __init__(self, program: Program, plan: Plan, trials: Sequence[Trial] = ()) -> None:
        self.program, self.plan = program, plan
        self.folder = Path(tempfile.mkdtemp(prefix="record-", dir=program.handin.home))
        self.variables = {RECORD_VARIABLE: str(self.folder), LOG_VARIABLE: str(self.folder / "log")}
        plan.write(self.folder, trials)

    def read(self, values: Values) -> tuple[Record, list[Mistake]]:
        """After the run. Raises CannotTell if the checker or the recorder did not keep all of it."""
        findings = [] if self.plan.skip else self._findings(self.program.build(values))
        try:
            record = read_record(self.folder / "record")
        except DamagedRecord as error:
            raise CannotTell(str(error)) from None
        if any(launch.threads > self.plan.most_checked for launch in record.launches):
            # What the other blocks wrote is not known.
            findings = [one for one in findings if not one.kind.startswith("unwritten")]
        if record.is_sample:  # its own test must fail, perhaps by an assert
            findings = [one for one in findings if one.kind != "crash" or one.kernel]
        return record, list(map(_mistake, findings))

    def _findings(self, build: Build) -> list[Finding]:
        def own(line: Line) -> Line:
            """A #line could name any file, which must not be quoted."""
            inside = line.path.is_relative_to(log.directory)
            return line if inside else Line(log.directory / "(elsewhere)" / line.path.name, line.number)

        path = self.folder / "log"
        if path.is_symlink() or (path.exists() and not path.is_file()):
            raise CannotTell("the program has replaced the checker's log")
        log = Log(path, build.executable, project_folder(build.tree))
        if log.needs_gpu:
            raise NeedsGpu(log.needs_gpu)
        if log.gap:
            raise CannotTell(log.gap)
        return [
            replace(one, line=own(one.line), notes=[(own(line), text) for line, text in one.notes])
            for one in find_mistakes(log)
        ]


def _mistake(finding: Finding) -> Mistake:
    headline, text = finding.headline(), finding.text()
    saved: dict[str, Any] = {**finding.as_json(), "headline": headline, "text": text}
    file, line = finding.line.file(finding.directory), finding.line.number
    return Mistake(
        finding.kind, file, line, finding.is_error, headline, text, finding.may_be_lockstep, saved, finding
    )


def distinct(mistakes: Iterable[Mistake]) -> list[Mistake]:
    """One mistake shows in many runs. Errors come first."""
    first: dict[tuple[str, str, int], Mistake] = {}
    for mistake in mistakes:
        first.setdefault(mistake.identity, mistake)
    return sorted(first.values(), key=lambda mistake: not mistake.is_error)


@dataclass(frozen=True)
class Observation:
    """A run on the program's own data."""

    program: Program
    values: Values
    plan: Plan
    finished: Finished
    record: Record
    mistakes: list[Mistake]

    @property
    def changes(self) -> dict[str, int]:
        """The student's constants that had other values in this run's copy."""
        constants = self.program.handin.constants
        changes = self.program.changes(self.values).items()
        return {name: value for name, value in changes if name.isdecimal() or constants.defines(name)}

    @property
    def command_line(self) -> str:
        built = f"    # built with {setting(self.changes)}" if self.changes else ""
        return f"{self.program.command(self.values)}{built}"

    @property
    def command(self) -> str:
        """After a prompt."""
        return f"$ {self.command_line}"

    @property
    def fails_its_own_test(self) -> bool:
        if self.finished.stopped or self.record.is_sample:
            return False
        return bool(self.finished.problem or reported_failure(self.finished.stdout + self.finished.stderr))

    def try_out(self, trials: Sequence[Trial]) -> list[Outcome]:
        """Runs it again in the same way, as far as the last trial."""
        if not trials:
            return []
        recording = Recording(self.program, replace(self.plan, check=0), trials)
        patient = self.program.within(3 * self.program.seconds)  # each trial repeats a part of the run
        finished = patient.run(self.values, patient.build(self.values).folder, recording.variables)
        try:
            outcomes = [read_outcome(recording.folder, number, one) for number, one in enumerate(trials)]
        except DamagedRecord as error:
            raise CannotTell(str(error)) from None
        doubts = self.program.handin.comments.doubts
        if finished.stopped:
            doubts.append(f"on the grader's data it {finished.problem}")
        elif any(outcome.is_lost for outcome in outcomes):
            doubts.append("a launch could not be tried on the grader's data")
        return outcomes


def observe(program: Program, plan: Plan, **values: object) -> Observation:
    """`values` fill the braces of its recipe. It runs where it was built, beside any data of its own."""
    recording = Recording(program, plan)
    finished = program.run(values, program.build(values).folder, recording.variables)
    return Observation(program, values, plan, finished, *recording.read(values))
