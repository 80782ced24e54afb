"""SRC=: a student's program that writes an output file, as a sweep's subject."""

from __future__ import annotations

import re
from pathlib import Path

from ..compare.verdict import Rules
from ..errors import Failure
from ..handin.running import Form, Program, Row
from ..handin.serial import Serial
from ..handin.sources import with_constant
from .copies import Copies
from .plan import Problem, Shape, SweepPlan
from .subject import Refused, Sample, Wrong, require_size, require_success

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


def with_shape(copies: Copies, plan: SweepPlan, shape: Shape) -> dict[str, bytes]:
    texts = dict(copies.texts)
    for parameter, value in zip(plan.parameters, shape):
        name = plan.constants[parameter]
        if not any(with_constant(text, name, value)[1] for text in texts.values()):
            raise Failure(
                f"no source file in {copies.source} defines {name}, as `constexpr int {name} = 16;` does"
            )
        texts = {file: with_constant(text, name, value)[0] for file, text in texts.items()}
    return texts


def forms_of(copies: Copies, plan: SweepPlan) -> list[Form]:
    return [Form(**form) for form in plan.forms or copies.assignment.section("grading")["forms"]]


def row_words(problem: Problem, shape: Shape, source: Path | None) -> list[str | Path]:
    words = problem.words(problem.arguments, shape, {"input": source or "", "out": "", "scratch": "."})
    return [Path(word) if word == str(source) else word for word in words]


class OwnCode:
    """Each shape gets a copy of the source with other constants."""

    input = ""

    def __init__(self, copies: Copies, plan: SweepPlan) -> None:
        self.copies, self.plan, self.sources = copies, plan, copies.source
        self.code = f"{copies.name}, timed by its own clock"
        self.rules = Rules(**copies.assignment.section("grading")["compare"])
        self.serial = Serial(copies.assignment, copies.scratch)
        self.answers: dict[str, Path] = {}
        self.form: Form | None = None

    def build(self, shape: Shape) -> Program:
        texts = with_shape(self.copies, self.plan, shape)
        executable, home = self.copies.build({file: with_finer_time(text) for file, text in texts.items()})
        return Program(
            executable, home, self.copies.machine, forms_of(self.copies, self.plan), RUN_SECONDS, self.form
        )

    def answer(self, problem: Problem, arguments: list[str | Path]) -> Path:
        if problem.name not in self.answers:
            path = self.answers[problem.name] = self.serial.answer(arguments)
            # A video states its own size, and the report must not give it another.
            if self.rules.kind == "frame":
                lines = path.read_bytes().splitlines()
                require_size(problem, arguments[0], [(lines[0].count(b",") + 1) // 3, len(lines)])
        return self.answers[problem.name]

    def measure(self, problem: Problem, shape: Shape, source: Path | None) -> Sample:
        # The course's starter checks no launch, so this refusal would show only as a wrong result.
        if shape[0] ** 2 > MOST_THREADS:
            raise Refused(f"a block has at most {MOST_THREADS} threads")
        program, (x, y), arguments = self.build(shape), problem.grid(shape), row_words(problem, shape, source)
        row = Row(problem.name, 0, tuple(arguments), self.answer(problem, arguments), self.rules, ((x, y),))
        run = program.run_row(row)[0]
        self.form = program.form
        require_success(run.finished, "it")
        if not run.passed:
            raise Wrong(
                f"its output is wrong: {run.verdict.facts[0]}" if run.verdict else f"it {run.problem}"
            )
        time = PRINTED_TIME.search(run.finished.stdout)
        if not time:
            raise Wrong("it prints no line such as `TIME: 0.012 s` or `Runtime: 0.012 s`")
        seconds = float(time[1]) / (1000 if time[2] else 1)
        return Sample(
            {"compute": seconds}, [x, y] if run.form.has_grid else [], run.command, run.finished.stdout
        )
