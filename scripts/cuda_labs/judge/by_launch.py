"""Judges by what the kernels do. What is right, `judge(bench)` in the assignment's grading/judge.py knows.

It builds the hand-in for the checker and surveys a run. Then it tries the launches out on data of its own.
"""

from __future__ import annotations

import runpy
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Optional

from ..handin.archives import BadHandin
from ..handin.building import Builder, NeedsGpu
from ..handin.recipe import HELP, Help
from ..handin.recorded import Finding, Survey, Watched, distinct
from ..handin.sources import MAKEFILES, all_code, all_sources
from .base import Judge, add_findings, fatal_reason
from .grade import Grade, Mark

Edit = Optional[Callable[[bytes], bytes]]
RACES_AND_OVERRUNS = (
    "race",
    "barrier",
    "shuffle",
    "out-of-bounds",
    "use-after-free",
    "misaligned",
    "null-pointer",
)


@dataclass
class Verdict:
    """On one program. A failed mark's text starts with a line that gives the reason."""

    marks: dict[str, tuple[bool, str]]
    surveys: list[Survey] = field(default_factory=list)  # those that count
    notes: list[str] = field(default_factory=list)
    void: str = ""  # a reason why all of it is worth nothing

    @property
    def findings(self) -> list[Finding]:
        return distinct(finding for survey in self.surveys for finding in survey.findings)

    @property
    def passed(self) -> bool:
        return not self.void and all(passed for passed, _ in self.marks.values())

    def race_or_overrun(self) -> str:
        return next((one["headline"] for one in self.findings if one["kind"] in RACES_AND_OVERRUNS), "")


def no_launch(survey: Survey, names: Iterable[str]) -> Verdict:
    ending = f", and it {survey.finished.problem}" * bool(survey.finished.problem)
    what = "its kernels leave no result" if survey.record.launches else "it runs no kernel"
    text = f"{what}{ending}\n{survey.command}\n{survey.finished.tail(6)}"
    verdict = Verdict(dict.fromkeys(names, (False, text.strip())), [survey])
    if not (survey.record.launches or survey.findings) and survey.program.mentions("<<<"):
        verdict.notes.append(f"it may need other arguments or answers, which a grader can give in {HELP}")
    return verdict


@dataclass
class Bench:
    """One hand-in, as a judge.py gets it."""

    judge: ByLaunches
    tree: Path
    help: Help
    notes: list[str]
    built: dict[Path, tuple[str, str, Edit]] = field(default_factory=dict)  # by executable

    @property
    def code(self) -> str:
        return all_code(self.tree)

    @property
    def makefiles(self) -> str:
        return "\n".join(
            path.read_text(errors="replace") for path in self.tree.rglob("*") if path.name in MAKEFILES
        )

    def copy(self, edit: Edit) -> Path:
        tree = Path(tempfile.mkdtemp(dir=self.tree.parent)) / "handin"
        shutil.copytree(self.tree, tree)
        for path in (*all_sources(tree), *(path for path in tree.rglob("*") if path.name in MAKEFILES)):
            path.write_bytes(edit(path.read_bytes()) if edit else path.read_bytes())
        return tree

    def build(self, program: str, source: str = "", edit: Edit = None) -> Watched:
        """A copy, each of whose sources and Makefiles has gone through `edit`. It may raise BadHandin."""
        builder = self.judge.builder(self.copy(edit), self.judge.checker, self.help, self.notes)
        builder.home = self.tree.parent
        builder.asks_nvcc = all(how[:2] != (program, source) for how in self.built.values())
        executable = builder.build(program, source)
        self.built[executable] = program, source, edit
        return Watched(executable, builder.tree, builder.home, builder.machine, self.judge.seconds / 3)


class ByLaunches(Judge):
    def run_control(self) -> None:
        """Our own code needs no second opinion."""
        Judge.run_control(replace(self, checker=replace(self.checker, real_nvcc=None)))

    def judge(self, tree: Path, help: Help, notes: list[str]) -> Grade:
        bench = Bench(self, tree, help, notes)
        script = self.rubric.assignment.directory / self.rubric.settings["judge"]
        if str(script.parent) not in sys.path:  # it may have modules beside it
            sys.path.append(str(script.parent))
        verdicts: list[Verdict] = list(runpy.run_path(str(script))["judge"](bench))
        marks, reasons = {}, {}
        for verdict in verdicts:
            void = fatal_reason(verdict.findings) or verdict.void
            for name, (passed, text) in verdict.marks.items():
                text = f"{void}\n{text}" if void else text
                marks[name] = Mark(name, self.rubric.columns[name], passed and not void, text)
                if not marks[name].passed:
                    reasons[name] = text.partition("\n")[0]
        grade = Grade("", self.machine.device, [marks[name] for name in self.rubric.columns])
        for reason in dict.fromkeys(reasons.values()):
            grade.notes.append(f"{', '.join(name for name in reasons if reasons[name] == reason)}: {reason}")
        add_findings(grade, distinct(finding for verdict in verdicts for finding in verdict.findings))
        for verdict in verdicts:
            grade.notes += verdict.notes
            if self.machine.device != "cpu" and verdict.surveys:
                grade.notes.append(self.real_run(bench, verdict.surveys[0]))
        return grade

    def real_run(self, bench: Bench, survey: Survey) -> str:
        """With the survey's constants, since its arguments may fit no others."""
        program, source, edit = bench.built[survey.program.executable]
        builder: Builder = self.builder(bench.copy(edit), self.machine, bench.help, [])
        builder.home = bench.tree.parent
        try:
            command: list[str | Path] = [builder.build(program, source), *shlex.split(survey.arguments)]
        except (BadHandin, NeedsGpu) as error:
            return f"for the {self.machine.device}, {program} {error}"
        done = self.machine.run(command, builder.tree, builder.home, self.seconds, survey.stdin)
        last = "".join(
            f", and its last line is {line[:60]!r}" for line in done.stdout.strip().splitlines()[-1:]
        )
        return f"on the {self.machine.device}, {program} {done.problem or 'ran'}{last}"
