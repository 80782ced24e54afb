"""Judges a scan of matrices by its launches, at sizes that it takes and that the CPU can watch."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

from cuda_labs.handin.archives import BadHandin
from cuda_labs.handin.recorded import Survey, Watched
from cuda_labs.handin.running import filled
from cuda_labs.handin.sources import constants, with_number
from cuda_labs.judge.by_launch import Bench, Verdict, no_launch
from cuda_labs.watched.recording import Plan
from phases import PHASES, Scan

PROGRAM = "MMScanCUDA"
FEW, MANY = 5, 16  # blocks: what G is changed to, and the most that are watched for races
MOST_BYTES_LOADED = 500_000_000  # by a run with its own G, which then takes some seconds
G_NAMES = "G|GRID|GRID_SIZE|BLOCKS|NUM_BLOCKS"


def judge(bench: Bench) -> Iterator[Verdict]:
    given = {**constants(bench.makefiles), **constants(bench.code)}
    own = next((value for name, value in given.items() if re.fullmatch(G_NAMES, name)), 0)
    few, side = own if 3 <= own <= MANY else FEW, min(given.get("S", 16), 32)

    def build(blocks: int) -> Runner:
        def edit(text: bytes) -> bytes:
            # The course's wrapper runs on the CPU without -DCUDA, and a Makefile may build that one first.
            text = re.sub(rb"(?m)^(#\s*if)(?:def\s+CUDA|\s+defined[ (]+CUDA\)?)(?=\s*$)", rb"\1 1", text)
            text = with_number(text, G_NAMES, blocks)[0]
            return re.sub(rb"(?m)(^G *[:?]?= *|-D ?G=|define\s+G\s+)\d+\b", rb"\g<1>%d" % blocks, text)

        return Runner(bench, bench.build(PROGRAM, edit=edit), blocks, side)

    # The course's two sizes of B, or the multiples of S below them.
    runner = build(few)
    verdict = runner.verdict(32 - 32 % side)
    if verdict.passed:
        verdict = with_larger(verdict, runner, 64 - 64 % side) if runner.blocks <= MANY else verdict
    elif own > MANY:  # something else in it may count on its own G; a small B tells that quickly
        small = max(16 - 16 % side, side)
        quick = runner.verdict(small)
        loaded = sum(launch.bytes_loaded for launch in quick.surveys[0].record.launches)
        with contextlib.suppress(BadHandin):
            affordable = loaded * own / runner.blocks <= MOST_BYTES_LOADED
            if not quick.passed and affordable and (other := build(own).verdict(small)).passed:
                verdict = other
    yield verdict


def with_larger(verdict: Verdict, runner: Runner, b: int) -> Verdict:
    """The program may refuse that size, but a GPU must not refuse its launches."""
    n = 2 * runner.blocks  # another length of a block's run, too
    survey = runner.run(n, b, runner.plan)
    if scanning := Scan.of(survey, n, b):
        larger = scanning.verdict()
        for name in (name for name in PHASES if larger.marks[name][0]):
            larger.marks[name] = True, f"{verdict.marks[name][1]}\n{larger.marks[name][1]}"
        return replace(larger, surveys=[*verdict.surveys, survey])
    if refusals := [one["headline"] for one in survey.findings if one["kind"] == "refused-launch"]:
        verdict.marks["clean"] = False, f"{refusals[0]}\n{survey.command}"
        verdict.surveys.append(survey)
    return verdict


@dataclass
class Runner:
    """Finds a command line that a program takes. Many refuse an N that their G does not divide."""

    bench: Bench
    program: Watched
    blocks: int
    side: int
    form: str = ""  # once it is known

    @property
    def n(self) -> int:
        return self.blocks * (3 if self.blocks <= MANY else 2)

    @property
    def plan(self) -> Plan:
        return Plan() if self.blocks <= MANY else Plan(check=2048)

    def run(self, n: int, b: int, plan: Plan) -> Survey:
        values = {"n": n, "b": b, "g": self.blocks, "s": self.side}
        return self.program.survey(
            filled(self.form, values), filled(self.bench.help.stdin or "", values), plan
        )

    def find_form(self, b: int) -> None:
        """Runs without kernels show how many blocks it launches."""
        given = self.bench.help.arguments
        forms = ["{n} {b}", "{n} {b} {g} {s}"] if given is None else [given]
        for n, form in product((self.n, 2000, 2048) if self.program.mentions("<<<") else (), forms):
            self.form = form
            survey = self.run(n, b, Plan(skip=True))
            if survey.record.launches:
                self.blocks = max(launch.blocks for launch in survey.record.launches)
                if self.blocks == n:  # it has cut its grid down to N
                    launches = self.run(4000, self.side, Plan(skip=True)).record.launches
                    self.blocks = max((launch.blocks for launch in launches), default=n)
                return
            if survey.stopped or survey.record.buffers:  # it took the size, and launched nothing
                return
        self.form = forms[0]

    def verdict(self, b: int) -> Verdict:
        if not self.form:
            self.find_form(b)
        survey = self.run(self.n, b, self.plan)
        scanning = Scan.of(survey, self.n, b)
        return scanning.verdict() if scanning else no_launch(survey, (*PHASES, "clean"))
