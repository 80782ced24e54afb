"""Runs a hand-in that was built for the checker, and collects its findings and the record of its launches."""

from __future__ import annotations

import re
import shlex
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..child import Finished
from ..watched.findings import find_mistakes
from ..watched.log import LOG_VARIABLE, Line, Log
from ..watched.recording import RECORD_VARIABLE, Outcome, Plan, Record, Trial, read_outcome, read_record
from .building import NeedsGpu
from .machine import Machine
from .sources import all_code, project_folder

Finding = dict[str, Any]  # as in the JSON of `cuda-labs check`, with "cause", "headline" and "text"


@dataclass(frozen=True)
class Watched:
    executable: Path
    tree: Path  # its sources
    home: Path  # the directory that it may write in
    machine: Machine
    seconds: float

    @property
    def code(self) -> str:
        return all_code(self.tree)

    def mentions(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.code))

    def prepare(self, plan: Plan, trials: Sequence[Trial] = ()) -> tuple[Path, dict[str, str]]:
        """A folder for one run, and the variables that the run needs."""
        folder = Path(tempfile.mkdtemp(prefix="record-", dir=self.home))
        plan.write(folder, trials)
        return folder, {RECORD_VARIABLE: str(folder), LOG_VARIABLE: str(folder / "log")}

    def findings(self, folder: Path) -> list[Finding]:
        def own(line: Line) -> Line:
            """A #line could name any file, which must not be quoted."""
            inside = line.path.is_relative_to(log.directory)
            return line if inside else Line(log.directory / "(elsewhere)" / line.path.name, line.number)

        if (folder / "log").is_symlink() or not (folder / "log").is_file():
            return []
        log = Log(folder / "log", self.executable, project_folder(self.tree))
        if log.needs_gpu:
            raise NeedsGpu(log.needs_gpu)
        found = [
            replace(one, line=own(one.line), notes=[(own(line), text) for line, text in one.notes])
            for one in find_mistakes(log)
        ]
        return [
            {**one.as_json(), "cause": one.cause, "headline": one.headline(), "text": one.text()}
            for one in found
        ]

    def run(
        self, arguments: str, stdin: str, plan: Plan, trials: Sequence[Trial] = ()
    ) -> tuple[Path, Finished]:
        folder, variables = self.prepare(plan, trials)
        command: list[str | Path] = [self.executable, *shlex.split(arguments)]
        return folder, self.machine.run(command, folder, self.home, self.seconds, stdin, variables)

    def survey(self, arguments: str, stdin: str, plan: Plan) -> Survey:
        folder, finished = self.run(arguments, stdin, plan)
        record, findings = read_record(folder / "record"), [] if plan.skip else self.findings(folder)
        most = min(limit for limit in (plan.check, plan.run, float("inf")) if limit is not None)
        if any(one.blocks * one.block[0] * one.block[1] * one.block[2] > most for one in record.launches):
            # What the other blocks wrote is not known.
            findings = [finding for finding in findings if not finding["kind"].startswith("unwritten")]
        if record.is_sample:  # its own test must fail, perhaps by an assert
            findings = [finding for finding in findings if finding["kind"] != "crash" or finding["kernel"]]
        return Survey(self, arguments, stdin, plan, finished, record, findings)


@dataclass(frozen=True)
class Survey:
    """A run on the program's own data."""

    program: Watched
    arguments: str
    stdin: str
    plan: Plan
    finished: Finished
    record: Record
    findings: list[Finding]

    @property
    def command(self) -> str:
        typed = f"echo {' '.join(self.stdin.split())} | " * bool(self.stdin)
        return f"$ {typed}./{self.program.executable.name} {self.arguments}".rstrip()

    @property
    def stopped(self) -> bool:
        return self.finished.stopped

    def try_out(self, trials: Sequence[Trial]) -> list[Outcome]:
        """Runs it again in the same way, as far as the last trial."""
        if not trials:
            return []
        folder, _ = self.program.run(self.arguments, self.stdin, replace(self.plan, check=0), trials)
        return [read_outcome(folder, number, one) for number, one in enumerate(trials)]


def distinct(findings: Iterable[Finding]) -> list[Finding]:
    """One mistake shows in many runs. Errors come first."""
    first: dict[tuple[str, str, int], Finding] = {}
    for finding in findings:
        first.setdefault((finding["kind"], finding["file"], finding["line"]), finding)
    return sorted(first.values(), key=lambda finding: str(finding["severity"]))
