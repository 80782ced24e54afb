"""SRC=: a student's program that writes an output file, as a sweep's subject."""

from __future__ import annotations

import contextlib
import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ..compare.verdict import Rules
from ..handin.archives import BadHandin
from ..handin.building import CannotTell, NeedsGpu
from ..handin.cases import OUT, Case, run_case
from ..handin.discover.command_line import Form, find_form
from ..handin.program import Program
from ..handin.serial import Serial
from .copies import Copies
from .launches import LOG_VARIABLE, read_launches, with_timed_launches
from .plan import Problem, Shape
from .subject import REFUSAL, Refused, Sample, Wrong, require_size, require_success

RUN_SECONDS = 600
MOST_THREADS = 1024
LABEL = r"(?i:\b(?:total |run ?)?time)\s*[:=]\s*"
PRINTED_TIME = re.compile(rf"(?m)^\W*{LABEL}(\d+\.?\d*(?:[eE][-+]?\d+)?)\s*(ms)?")


def with_finer_time(source: bytes) -> bytes:
    """Three decimals of a second cannot tell block sizes apart, so the copy prints nine."""
    label = LABEL.encode()
    source = re.sub(rb'("%s%%)[\d.]*(l?f)' % label, rb"\g<1>.9\2", source)

    def finer(statement: re.Match[bytes]) -> bytes:
        # An earlier statement may have set the precision. The comma needs no <iomanip>.
        text = re.sub(rb"setprecision\(\d\)", b"setprecision(9)", statement[0])
        return re.sub(rb'"%s"' % label, rb"(std::cout.precision(9), \g<0>)", text, count=1)

    return re.sub(rb'cout\s*<<(?:[^;]*<<)?\s*"%s"\s*<<[^;]*' % label, finer, source)


def forms_of(copies: Copies) -> list[Form]:
    return [Form(**form) for form in copies.plan.forms] or copies.rubric.forms


def case_of(copies: Copies, problem: Problem, shape: Shape, source: Path | None) -> Case:
    """Without its expected output."""
    inputs = {source.name: source} if source else {}
    words = problem.words(
        problem.arguments, shape, {"input": next(iter(inputs), ""), "out": "", "scratch": "."}
    )
    rules = Rules(**copies.rubric.settings["compare"])
    return Case(problem.name, 0, tuple(words), inputs, {OUT: rules}, grids=(tuple(problem.grid(shape)),))


class OwnCode:
    """Each shape gets a copy of the source with other constants."""

    input = ""

    def __init__(self, copies: Copies) -> None:
        self.copies, self.sources = copies, copies.source
        self.code = f"{copies.name}, timed by its own clock"
        self.serial = Serial(copies.assignment, copies.scratch)
        self.answers: dict[str, bytes] = {}

    @cached_property
    def program(self) -> Program:
        self.copies.require_settable()
        return self.copies.program.edited(lambda _, text: with_finer_time(text)).within(RUN_SECONDS)

    def answer(self, problem: Problem, case: Case) -> bytes:
        if problem.name not in self.answers:
            words = [case.inputs.get(word, word) for word in case.words]
            self.answers[problem.name] = self.serial.answer(words).read_bytes()
            # A video states its own size, and the report must not give it another.
            if self.copies.rubric.settings["compare"].get("kind") == "frame":
                lines = self.answers[problem.name].splitlines()
                require_size(problem, words[0], [(lines[0].count(b",") + 1) // 3, len(lines)])
        return self.answers[problem.name]

    def require_accepted_launches(self, program: Program, case: Case) -> None:
        """Where code checks no launch, a refusal shows only as a wrong result. So a copy logs each one."""
        log = self.copies.handin.home / "launches.tsv"
        log.unlink(missing_ok=True)
        with contextlib.suppress(BadHandin, NeedsGpu, CannotTell):  # that copy does not build
            run_case(program.edited(with_timed_launches), case, case.grids[0], {LOG_VARIABLE: str(log)})
        for launch in read_launches(log):
            if REFUSAL.search(launch.error):
                raise Refused(f"{launch.kernel}: {launch.error}")

    def measure(self, problem: Problem, shape: Shape, source: Path | None) -> Sample:
        if shape[0] ** 2 > MOST_THREADS:
            raise Refused(f"a block has at most {MOST_THREADS} threads")
        program = self.copies.built(self.program, dict(zip(self.copies.plan.parameters, shape)))
        case = case_of(self.copies, problem, shape, source)
        found, (run, *_) = find_form(
            program, forms_of(self.copies), replace(case, expected={OUT: self.answer(problem, case)})
        )
        if found:
            self.program = self.program.using(found.recipe)
        if found and not run.passed and not run.finished.stopped:
            self.require_accepted_launches(found, case)
        require_success(run.finished, "it")
        if not run.passed:
            raise Wrong(
                f"its output is wrong: {run.difference.facts[0]}" if run.difference else f"it {run.problem}"
            )
        time = PRINTED_TIME.search(run.finished.stdout)
        if not time:
            raise Wrong("it prints no line such as `TIME: 0.012 s` or `Runtime: 0.012 s`")
        seconds = float(time[1]) / (1000 if time[2] else 1)
        grid = list(run.grid) if self.program.recipe.takes("grid") else []
        return Sample({"compute": seconds}, grid, run.command, run.finished.stdout)
