"""What the user is told while a watched program is still running."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable

from ..errors import note
from .findings import Finding, find_mistakes
from .log import Log

# A run that takes longer tells of its findings on the way, in case it is killed.
FINDINGS_SECONDS = 2
PROGRESS_SECONDS, LONGEST_SILENCE_SECONDS = 4, 30

SMALLER_INPUT = (
    "checked kernels run about ten times as slowly as others on the CPU. A smaller input would do: "
    "a few blocks, the last of them not full, show most mistakes."
)


class Progress:
    def __init__(self, name: str, read_log: Callable[[], Log], save: Callable[[list[Finding]], None]) -> None:
        self.name, self.read_log, self.save = name, read_log, save
        self.started = time.monotonic()
        self.next_look = FINDINGS_SECONDS
        self.next_progress = PROGRESS_SECONDS
        self.reports = self.steps = 0  # in the log, when last told
        self.told: set[str] = set()

    def tell(self) -> None:
        """It may be called as often as one likes."""
        seconds = int(time.monotonic() - self.started)
        if seconds < self.next_look:
            return
        self.next_look = seconds + FINDINGS_SECONDS
        log = self.read_log()
        if len(log.records["finding"]) > self.reports:
            self._tell_findings(log)
        if seconds >= self.next_progress and len(log.records["progress"]) > self.steps:
            self._tell_progress(log, seconds)

    def _tell_findings(self, log: Log) -> None:
        self.reports = len(log.records["finding"])
        findings = find_mistakes(log)
        self.save(findings)
        for finding in findings:
            found = f"{finding.message} at {finding.place}"
            if found in self.told:
                continue
            self.told.add(found)
            if finding.kind == "endless":  # which is no finding if the thread ends after all
                note(f"{self.name}: {finding.what}, and is now at {finding.place} in {finding.kernel}")
            else:
                note(f"{self.name}: still running, and found so far: {found}")

    def _tell_progress(self, log: Log, seconds: int) -> None:
        if len(log.records["progress"]) < 2:  # one may only mean that the host was slow, or read its input
            return
        if not self.steps:
            note(f"{self.name}: {SMALLER_INPUT}")
        self.steps = len(log.records["progress"])
        self.next_progress = seconds + min(seconds, LONGEST_SILENCE_SECONDS)
        if sys.stderr.isatty():
            kernel, launch, done, blocks = log.records["progress"][-1]
            where = f"launch {int(launch):,} ({kernel}), block {int(done) + 1:,} of {int(blocks):,}"
            note(f"{self.name}: after {seconds} s, in {where}")
