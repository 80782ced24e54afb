"""SRC=: a student's own program as a sweep's subject. It is built, run and judged as the grader does it."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path

from ..comparison.verdict import Rules
from ..errors import Failure, note
from ..handins.archives import BadHandin
from ..handins.building import Builder, NeedsGpu
from ..handins.machine import choose_gpu, prepare_machine
from ..handins.running import Form, Program, Row
from ..handins.sources import source_files, with_constant
from .folder import Folder
from .plan import Problem, Shape
from .subject import REFUSAL, OurProgram, Refused, Sample, Wrong, require_success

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


class OwnCode:
    """Each shape gets a copy of the source with other constants. The student's directory is only read."""

    def __init__(self, folder: Folder, source: Path, ours: OurProgram) -> None:
        self.ours, self.plan, self.sources = ours, ours.plan, source
        self.texts = {path.name: with_finer_time(path.read_bytes()) for path in source_files(source)}
        for name in self.plan.constants.values():
            if not any(with_constant(text, name, 1)[1] for text in self.texts.values()):
                raise Failure(
                    f"no source file in {source} defines {name}, as `constexpr int {name} = 16;` does"
                )
        kernels = ", ".join(name for name in self.texts if name.endswith(".cu"))
        self.code = f"{kernels} in {source.resolve().name}/, by the time that it prints"

        grading = folder.assignment.section("grading")
        self.rules = Rules(**grading["compare"])
        self.forms = [Form(**form) for form in self.plan.forms or grading["forms"]]
        self.machine = prepare_machine(
            choose_gpu(ours.machine.device), ours.scratch, grading.get("opencv", False)
        )
        self.programs: dict[Shape, Program] = {}
        self.form: Form | None = None
        self.warned = False

    def build(self, shape: Shape) -> Program:
        tree = Path(tempfile.mkdtemp(dir=self.ours.scratch)) / "source"
        tree.mkdir()
        for file, text in self.texts.items():
            for parameter, value in zip(self.plan.parameters, shape):
                text = with_constant(text, self.plan.constants[parameter], value)[0]
            (tree / file).write_bytes(text)
        try:
            executable = Builder(tree, self.machine).build(self.plan.program)
        except NeedsGpu as error:
            raise Failure(f"{self.sources} needs a real GPU: {error}") from None
        except BadHandin as error:
            if REFUSAL.search(str(error)):
                raise Refused(str(error)) from None
            # Another block size may still build. The compiler's whole message is shown once.
            if not self.warned:
                note(error.detail)
                self.warned = True
            raise Wrong(f"it {error}") from None
        return Program(executable, tree.parent, self.machine, self.forms, RUN_SECONDS, self.form)

    def measure(self, problem: Problem, shape: Shape, source: Path | None) -> Sample:
        # The course's starter checks no launch, so this refusal would show only as a wrong result.
        if shape[0] ** 2 > MOST_THREADS:
            raise Refused(f"a block has at most {MOST_THREADS} threads")
        if shape not in self.programs:
            self.programs[shape] = self.build(shape)
        program, (x, y) = self.programs[shape], problem.grid(shape)
        words = problem.words(problem.arguments, shape, {"input": source or "", "out": "", "scratch": "."})
        arguments: list[str | Path] = [Path(word) if word == str(source) else word for word in words]
        row = Row(problem.name, 0, tuple(arguments), self.ours.answer(problem, source), self.rules, ((x, y),))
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
