"""Judges each phase of one run by itself, on matrices that do not commute.

A phase is right if it is right after the phases before it, or on what those should have left.
"""

from __future__ import annotations

import random
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from cuda_labs.handin.recorded import Survey
from cuda_labs.judge.by_launch import Verdict
from cuda_labs.watched.recording import Buffer, Launch, Outcome, Trial

PHASES = ("phase-1", "phase-2", "phase-3")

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
            taken = set(third[0].loaded) - {*inputs, *scanned, *third[0].stored}
            trials["misled"] = Trial(third[0], third[0], {**start, **within, **dict.fromkeys(taken, flat(x))})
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
        if not faults[2] and self.holds(outcomes["misled"], 2, y):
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
            command, ran = self.survey.command, ", ".join(dict.fromkeys(map(str, phase))) or "no launch"
            text = f"{fault}\n{command}\n  {ran}" if fault else f"Right with {command[2:]}: {ran}"
            verdict.marks[name] = (not fault, text)
        unclean = verdict.race_or_overrun() or "it counts once a phase does" * all(faults)
        verdict.marks["clean"] = (not unclean, unclean or "No race and no overrun.")
        return verdict
