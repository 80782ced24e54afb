"""Judges each phase of a scan of matrices by itself, on matrices that do not commute.

A phase is right if it is right after the phases before it, or on what those should have left.
"""

from __future__ import annotations

import contextlib
import random
import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from cuda_labs.grading.judges.launches import Bench, Verdict, no_launch
from cuda_labs.handins.archives import BadHandin
from cuda_labs.handins.recorded import Survey, Watched
from cuda_labs.handins.running import filled
from cuda_labs.handins.sources import constants, with_number
from cuda_labs.watching.recording import Buffer, Launch, Outcome, Plan, Trial

PROGRAM, PHASES = "MMScanCUDA", ("phase-1", "phase-2", "phase-3")
FEW, MANY = 5, 16  # blocks: what G is changed to, and the most that are watched for races
G_NAMES = "G|GRID|GRID_SIZE|BLOCKS|NUM_BLOCKS"

# One power of two in each row and column, as (column, value) by row: every product is exact in float.
Matrix = list[tuple[int, float]]


def random_matrices(count: int, side: int) -> list[Matrix]:
    """Each takes back the scales that the one before gave, so that no product overflows."""
    chance = random.Random(1)
    scales = [[2.0 ** chance.randint(-2, 2) for _ in range(side)] for _ in range(count + 1)]
    orders = (chance.sample(range(side), side) for _ in range(count))
    return [
        [(j, scales[n + 1][j] / scales[n][i]) for i, j in enumerate(order)] for n, order in enumerate(orders)
    ]


def scan(matrices: Sequence[Matrix], backwards: bool = False) -> list[Matrix]:
    def times(left: Matrix, right: Matrix) -> Matrix:
        return [(right[k][0], value * right[k][1]) for k, value in left]

    return list(accumulate(matrices, (lambda left, right: times(right, left)) if backwards else times))


def flat(matrices: Sequence[Matrix]) -> bytes:
    side = len(matrices[0])
    values = array("f", bytes(4 * len(matrices) * side * side))
    for row, (column, value) in enumerate(entry for matrix in matrices for entry in matrix):
        values[row * side + column] = value
    return values.tobytes()


def judge(bench: Bench) -> Iterator[Verdict]:
    given = {**constants(bench.makefiles), **constants(bench.code)}
    own = next((value for name, value in given.items() if re.fullmatch(G_NAMES, name)), 0)

    def with_few_blocks(text: bytes) -> bytes:
        return re.sub(rb"(?m)^(G *[:?]?= *)\d+", rb"\g<1>%d" % FEW, with_number(text, G_NAMES, FEW)[0])

    verdict = judge_program(bench, bench.build(PROGRAM, edit=with_few_blocks), FEW, given.get("S", 16))
    if own > MANY and not all(verdict.marks[name][0] for name in PHASES) and not verdict.race_or_overrun():
        with contextlib.suppress(BadHandin):  # something else in it may count on its own G
            other = judge_program(bench, bench.build(PROGRAM), own, given.get("S", 16), sides=(32,))
            verdict = other if other.passed else verdict
    yield verdict


def judge_program(
    bench: Bench, program: Watched, blocks: int, side: int, sides: Sequence[int] = (32, 64)
) -> Verdict:
    """At the course's two sizes of B, or the multiples of S below them. One that it refuses is left out."""
    forms = ["{n} {b}", "{n} {b} {g} {s}"] if bench.help.arguments is None else [bench.help.arguments]
    verdicts, refused = [], []
    for b in (most - most % min(side, 32) for most in sides):
        scanning = None
        for form in forms:
            survey, n = find_size(bench, program, form, b, blocks, side)
            refused.append(survey)
            if scanning := Scan.of(survey, n, b):
                break
        if scanning:
            verdicts.append(scanning.verdict())
            if not verdicts[-1].passed or scanning.blocks > MANY:
                break
    if not verdicts:
        return no_launch(refused[0], (*PHASES, "clean"))
    marks = {
        name: (
            passed,
            "\n".join(one.marks[name][1] for one in verdicts) if passed and name in PHASES else text,
        )
        for name, (passed, text) in verdicts[-1].marks.items()
    }
    return replace(verdicts[-1], marks=marks, surveys=[one.surveys[0] for one in verdicts])


def find_size(
    bench: Bench, program: Watched, form: str, b: int, blocks: int, side: int
) -> tuple[Survey, int]:
    """Many refuse an N that their G does not divide. A first run, without kernels, shows G."""

    def run(n: int, plan: Plan) -> Survey:
        values = {"n": n, "b": b, "g": blocks, "s": side}
        return program.survey(filled(form, values), filled(bench.help.stdin or "", values), plan)

    for n in (3 * blocks if blocks <= MANY else 2 * blocks, 2000, 2048):
        if launches := (survey := run(n, Plan(skip=True))).record.launches:
            blocks = max(launch.blocks for launch in launches)
            break
        if survey.stopped or not program.mentions("<<<"):
            return survey, n
    else:
        return run(3 * blocks, Plan()), 3 * blocks
    if blocks == n:  # it cut its grid down to N
        blocks = max((launch.blocks for launch in run(4000, Plan(skip=True)).record.launches), default=n)
    n = blocks * (3 if blocks <= MANY else 2)
    return run(n, Plan() if blocks <= MANY else Plan(check=2048)), n


@dataclass
class Scan:
    survey: Survey
    n: int
    b: int
    phases: list[list[Launch]]  # a phase that is missing has no launch

    @staticmethod
    def of(survey: Survey, n: int, b: int) -> Scan | None:
        """Phases 1 and 3 have the N matrices in hand, and phase 2 comes between. Warm-ups come before."""
        launches = [launch for launch in survey.record.launches if launch.finished]
        long = [one for one in launches if any(buffer.size >= 4 * n * b * b for buffer in one.buffers)]
        working = [one for one in long if one.loaded or not one.stored]  # the others only clear a buffer
        if not working:
            return None
        first = [one for one in working if (one.kernel, one.given) == (working[0].kernel, working[0].given)][
            -1
        ]
        later = [one for one in working if one.number > first.number and one.blocks > 1]
        third = ([one for one in later if one.stored] or later)[-1:]
        between = launches[first.number : third[0].number - 1 if third else None]
        return Scan(survey, n, b, [[first], between, third])

    @property
    def blocks(self) -> int:
        return self.phases[0][0].blocks

    def long(self, buffer: Buffer) -> bool:
        return buffer.size >= 4 * self.n * self.b * self.b

    def holds(self, outcome: Outcome | None, phase: int, matrices: Sequence[Matrix]) -> Buffer | None:
        """The buffer in which that phase left them, in a row. An exclusive scan starts one place later."""
        written = {buffer for launch in self.phases[phase] for buffer in launch.stored}
        if not outcome or not outcome.ended or not matrices:
            return None
        wanted = flat(matrices)
        return next(
            (one for one in written if outcome.content(one).find(wanted) % (4 * self.b**2) == 0), None
        )

    def verdict(self) -> Verdict:
        (first,), second, third = self.phases
        record, length = self.survey.record, max(self.n // self.blocks, 1)
        x = random_matrices(self.n, self.b)
        runs = [x[start : start + length] for start in range(0, self.n, length)]
        totals = [scan(run)[-1] for run in runs]
        prefixes, y = scan(totals), scan(x)

        # X may have been copied into Y too, for a phase 3 that works in place.
        inputs = [one for one in first.loaded if self.long(one)] or [
            one for one in first.given if self.long(one)
        ][:1]
        sent = {copy.digest for copy in record.copies if copy.to in inputs} - {""}
        inputs += [copy.to for copy in record.copies if copy.to and copy.digest in sent]
        start = dict.fromkeys(inputs, flat(x))
        trials = {
            f"after {i}": Trial(first, phase[-1], start) for i, phase in enumerate(self.phases) if phase
        }
        if second:
            read = {one for launch in second for one in launch.loaded if one not in inputs}
            given = read.intersection(first.buffers) or read.difference(*(launch.stored for launch in second))
            trials["alone 1"] = Trial(second[0], second[-1], dict.fromkeys(given, flat(totals)))
        if third:
            short = [one for one in third[0].loaded if one not in inputs and not self.long(one)]
            scanned = [one for one in first.stored if self.long(one) and one in third[0].loaded]
            within = dict.fromkeys(scanned, flat([matrix for run in runs for matrix in scan(run)]))
            identity = [(i, 1.0) for i in range(self.b)]
            for name, known in (("alone 2", prefixes), ("shifted 2", [identity, *prefixes])):
                trials[name] = Trial(
                    third[0], third[0], {**start, **within, **dict.fromkeys(short, flat(known))}
                )
        outcomes = dict(zip(trials, self.survey.try_out(list(trials.values()))))

        # Nobody needs the last block's product.
        wanted = [totals[:-1] or totals, prefixes[:-1] or prefixes, y]
        backwards: list[list[Matrix]] = [
            [scan(run, True)[-1] for run in runs[:-1]],
            scan(totals, True)[:-1],
            [],
        ]
        tasks = ["each block's product", "the scan of the blocks' products", "the scan of X"]
        faults = []
        for i, phase in enumerate(self.phases):
            tried = [outcomes.get(f"{how} {i}") for how in ("after", "alone", "shifted")]
            name = f"{phase[0].kernel} does not leave {tasks[i]}" if phase else f"no launch makes {tasks[i]}"
            hint = ": it multiplies in the wrong order" * any(
                self.holds(one, i, backwards[i]) for one in tried
            )
            faults.append("" if any(self.holds(one, i, wanted[i]) for one in tried) else name + hint)
        if not faults[2] and not set(third[0].loaded) - {*inputs, *third[0].stored}:
            faults[2] = f"{third[0].kernel} does not start from what phase 2 leaves"
        if not any(faults) and not self.holds(outcomes["after 2"], 2, y):
            faults[2] = "each phase is right by itself, but one does not read what the one before it writes"

        needed, void = 4 * self.n * self.b**2, ""
        if (copied := record.filled(inputs[0], first)) < needed:
            faults[0] = f"only {copied:,} of X's {needed:,} bytes are copied to the device"
        if third and third[0].stored and not self.survey.stopped:
            fetched = max(record.fetched(one, third[0]) for one in third[0].stored)
            void = "no kernel computed the result: Y is never copied back" * (not fetched)
            if fetched < needed:
                faults[2] = faults[2] or f"only {fetched:,} of Y's {needed:,} bytes are copied back"

        verdict = Verdict({}, [self.survey], void=void)
        for name, fault, phase in zip(PHASES, faults, self.phases):
            ran = f"{self.survey.command}: {', '.join(dict.fromkeys(map(str, phase))) or 'no launch'}"
            verdict.marks[name] = (not fault, f"{fault}\n{ran}" if fault else f"Right with {ran[2:]}")
        unclean = verdict.race_or_overrun() or "it counts once a phase does" * all(faults)
        verdict.marks["clean"] = (not unclean, unclean or "No race and no overrun.")
        return verdict
