"""Judges a scan at the course's two sizes of B, with so few blocks that the CPU can watch them all."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from cuda_labs.judge.interface import (
    BadHandin,
    LaunchClue,
    Observation,
    Plan,
    Program,
    Verdict,
    no_result,
    observe,
)

from .discover import MANY_BLOCKS, count_blocks, few_blocks, own_blocks, own_side
from .phases import COLUMNS, PHASES, Tried, find_scan

MOST_BLOCKS_AT_64 = 32
MOST_BYTES_LOADED = 500_000_000  # by a run with its own G, which then takes some seconds


def judge(program: Program) -> Iterator[Verdict]:
    try:
        few = Setup.of(program, few_blocks(program))
    except BadHandin:  # it builds only with its own G
        few = Setup.of(program, own_blocks(program))
    verdict = few.verdict(b=32)
    if verdict.passed and few.blocks > MOST_BLOCKS_AT_64:
        verdict.review.append(f"with its {few.blocks} blocks, it could not be tried at B = 64")
    elif verdict.passed:
        verdict = with_larger_matrices(verdict, few)
    elif own_blocks(program) not in (0, few.g) and not program.recipe.takes("g"):
        verdict = with_its_own_g(verdict, few)
    yield verdict


def clue_at(program: Program, values: Mapping[str, int]) -> LaunchClue:
    """Where G does not divide N, the program chooses the runs, so only Y can be judged."""
    run = observe(program, Plan(), **values)
    scan = find_scan(run, values["n"], values["b"])
    if not scan or not scan.third:
        return LaunchClue(run, "")
    if values["n"] % scan.first.blocks == 0:
        return scan.verdict().clue or LaunchClue(run, "")
    wrong = scan.first_wrong_in_y(Tried.ALL)
    kernels = tuple(launch.name for launch in (scan.first, *scan.second, *scan.third))
    return LaunchClue(run, wrong.text, kernels, wrong.value) if wrong else LaunchClue(run, "")


@dataclass(frozen=True)
class Setup:
    """The program with one value of G."""

    program: Program
    g: int
    blocks: int  # as seen: the G that we give it may not reach its launches

    @staticmethod
    def of(program: Program, g: int) -> Setup:
        return Setup(program, g, count_blocks(program, g) or g)

    def run(self, b: int, matrices_a_block: int) -> tuple[Observation, int, int]:
        """Also N and B. B is the multiple of S that is next to `b`."""
        side = own_side(self.program)
        n, b = matrices_a_block * self.blocks, max(b - b % side, side)
        plan = Plan() if self.blocks <= MANY_BLOCKS else Plan(check=2048)
        return observe(self.program, plan, n=n, b=b, g=self.g, s=side), n, b

    def verdict(self, b: int) -> Verdict:
        run, n, b = self.run(b, 3 if self.blocks <= MANY_BLOCKS else 2)
        scan = find_scan(run, n, b)
        return scan.verdict() if scan else no_result(run, COLUMNS)


def with_larger_matrices(verdict: Verdict, setup: Setup) -> Verdict:
    """Each block gets another number of matrices, too."""
    run, n, b = setup.run(64, matrices_a_block=2)
    if scan := find_scan(run, n, b):
        larger = scan.verdict()
        for phase in filter(larger.earns, PHASES):
            larger.mark(phase, "", f"{verdict.marks[phase][1]}\n{larger.marks[phase][1]}")
        larger.evidence[:0] = verdict.evidence
        return larger
    verdict.evidence.append(run)
    if refusals := [one for one in run.mistakes if one.kind == "refused-launch"]:
        verdict.blame("clean", refusals[0], run.command)
    else:
        verdict.review.append(f"it could not be run at B = {b}")
    return verdict


def with_its_own_g(verdict: Verdict, few: Setup) -> Verdict:
    """Our change of G may be what breaks it. A small B tells that quickly."""
    own = own_blocks(few.program)
    quick = few.verdict(b=16)
    if quick.passed:  # so the change does no harm
        return verdict
    if quick.evidence[0].record.bytes_loaded * own / few.blocks > MOST_BYTES_LOADED:
        verdict.review.append("it was judged only in a copy with a smaller G")
        return verdict
    unchanged = Setup.of(few.program, own).verdict(b=16)
    if own >= 3 and any(unchanged.earns(column) and not quick.earns(column) for column in COLUMNS):
        verdict = unchanged if unchanged.passed else verdict
        verdict.review.append("it fails only in a copy with a smaller G")
    return verdict
