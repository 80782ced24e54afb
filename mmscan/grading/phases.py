"""The rubric of a scan. A phase must be right after those before it, or on what they should have left.

phase-1   each block leaves the product of its matrices
phase-2   those products are scanned, inclusively or exclusively
phase-3   it leaves the whole scan, starting from phase 2's result
clean     there is no race and no overrun, and a phase is right
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, auto

from cuda_labs.judge.interface import (
    Buffer,
    Launch,
    LaunchClue,
    Observation,
    Outcome,
    Trial,
    Verdict,
    race_or_overrun,
)

from .matrices import Matrix, flat, identity, random_matrices, scan, scan_backwards
from .wrong_matrices import Wanted, WrongMatrix, first_wrong

PHASES = ("phase-1", "phase-2", "phase-3")
COLUMNS = (*PHASES, "clean")


class Tried(Enum):
    """Which phases a trial runs. One that starts later is given what the earlier ones should have left."""

    FIRST = auto()
    FIRST_TWO = auto()
    ALL = auto()
    SECOND = auto()
    THIRD_AFTER_INCLUSIVE = auto()
    THIRD_AFTER_EXCLUSIVE = auto()
    THIRD_AFTER_NONSENSE = auto()


THIRD_AFTER = {"inclusive": Tried.THIRD_AFTER_INCLUSIVE, "exclusive": Tried.THIRD_AFTER_EXCLUSIVE}


def find_scan(run: Observation, n: int, b: int) -> Scan | None:
    """Phases 1 and 3 have the N matrices in hand, and phase 2 comes between. Warm-ups come before."""
    launches = [launch for launch in run.record.launches if launch.finished]
    with_all = [one for one in launches if any(buffer.size >= 4 * n * b * b for buffer in one.buffers)]
    working = [one for one in with_all if one.loaded or not one.stored]  # the others only clear a buffer
    if not working:
        return None
    repeats = [one for one in working if (one.kernel, one.given) == (working[0].kernel, working[0].given)]
    first = repeats[-1]
    later = [one for one in working if one.number > first.number and one.blocks > 1]
    third = ([one for one in later if one.stored] or later)[-1:]
    second = [
        one for one in launches if first.number < one.number and not (third and one.number >= third[0].number)
    ]
    return Scan(run, n, b, first, second, third)


class Scan:
    """One run. A phase that is missing has no launch."""

    def __init__(
        self, run: Observation, n: int, b: int, first: Launch, second: list[Launch], third: list[Launch]
    ):
        self.run, self.n, self.b = run, n, b
        self.first, self.second, self.third = first, second, third
        self.x = random_matrices(n, b)
        length = max(n // first.blocks, 1)
        self.shares = [self.x[start : start + length] for start in range(0, n, length)]  # of each block
        self.totals = [scan(share)[-1] for share in self.shares]
        self.inputs = self.buffers_of_x()
        trials = self.trials()
        self.outcomes: dict[Tried, Outcome] = dict(zip(trials, run.try_out(list(trials.values()))))

    def verdict(self) -> Verdict:
        faults = [self.fault_of_phase_1(), self.fault_of_phase_2(), self.fault_of_phase_3()]
        is_right_as_a_whole = self.leaves(self.third, scan(self.x), Tried.ALL)
        if not any(faults) and not is_right_as_a_whole:
            faults[2] = self.fault_between_phases()

        verdict = Verdict([self.run])
        for column, fault, launches in zip(PHASES, faults, ([self.first], self.second, self.third)):
            ran = ", ".join(dict.fromkeys(map(str, launches))) or "no launch"
            failure = ""
            if fault:
                clue = self.clue(column, fault)
                verdict.clue = verdict.clue or clue
                failure = f"{clue.text}\n{self.run.command}\n  {ran}"
            verdict.mark(column, failure, f"Right with {self.run.command_line}: {ran}")
        if mistake := race_or_overrun([self.run]):
            verdict.blame("clean", mistake)
        elif all(faults):
            verdict.mark("clean", "it counts once a phase does")
        else:
            verdict.mark("clean", "", "No race and no overrun.")

        if self.bytes_copied_back() == 0:
            verdict.void = "no kernel computed the result: Y is never copied back"
        if any(faults) and is_right_as_a_whole:
            verdict.review.append(
                "the whole scan is right, but not in the three phases that the judge expects"
            )
        elif any(faults) and not self.is_plain:
            verdict.review.append("the judge may not understand its launches")
        return verdict

    def fault_of_phase_1(self) -> str:
        copied = self.run.record.filled(self.inputs[0], self.first)
        if copied < self.bytes_of_x:
            return f"only {copied:,} of X's {self.bytes_of_x:,} bytes are copied to the device"
        backwards = [scan_backwards(share)[-1] for share in self.shares]
        return self.fault([self.first], "each block's product", self.totals, backwards, Tried.FIRST)

    def fault_of_phase_2(self) -> str:
        task = "the scan of the blocks' products"
        return self.fault(
            self.second, task, scan(self.totals), scan_backwards(self.totals), Tried.FIRST_TWO, Tried.SECOND
        )

    def fault_of_phase_3(self) -> str:
        if not self.third:
            return "no launch makes the scan of X"
        kernel, y = self.third[0].kernel, scan(self.x)
        if not self.leaves(self.third, y, Tried.ALL, *THIRD_AFTER.values()):
            return f"{kernel} does not leave the scan of X"
        if self.leaves(self.third, y, Tried.THIRD_AFTER_NONSENSE):
            return f"{kernel} does not start from what phase 2 leaves"
        fetched = self.bytes_copied_back()
        if fetched is not None and fetched < self.bytes_of_x:
            return f"only {fetched:,} of Y's {self.bytes_of_x:,} bytes are copied back"
        return ""

    def fault_between_phases(self) -> str:
        """Phase 3 is right after one kind of scan, and wrong after what phase 2 leaves."""
        kernel, kind = self.third[0].kernel, self.kind_of_scan
        if self.leaves(self.third, scan(self.x), THIRD_AFTER[kind]):
            return "Y is not the scan of X: one phase does not read what the one before it writes"
        prefix = "g - 1" if kind == "inclusive" else "g"
        return (
            f"{kernel} starts from the wrong prefix: {self.second[0].kernel} leaves an {kind} scan, "
            f"in which the product of the blocks before block g is matrix {prefix}"
        )

    @property
    def kind_of_scan(self) -> str:
        """An inclusive one starts with the first block's product."""
        contents = (
            self.outcomes[Tried.FIRST_TWO].content(one) for launch in self.second for one in launch.stored
        )
        return "inclusive" if any(one.startswith(flat(self.totals[:1])) for one in contents) else "exclusive"

    def clue(self, column: str, fault: str) -> LaunchClue:
        """The fault, with the first wrong value of that phase."""
        phase = dict(zip(PHASES, ([self.first], self.second, self.third)))[column]
        wrong = self.first_wrong(column, phase) if phase else None
        if wrong:
            return LaunchClue(
                self.run, f"{fault}\n{wrong.text}", tuple(one.name for one in phase), wrong.value
            )
        return LaunchClue(self.run, fault, tuple(one.name for one in phase if not one.stored))

    def first_wrong(self, column: str, phase: list[Launch]) -> WrongMatrix | None:
        """Of a trial that starts from right values, so that the fault is this phase's own."""
        length = len(self.shares[0])
        ends = [min(end, self.n) for end in range(length, self.n + length, length)]
        if column == "phase-1":
            trial, wanted = (
                Tried.FIRST,
                [Wanted(g, range(g * length, ends[g]), one) for g, one in enumerate(self.totals)],
            )
        elif column == "phase-2":
            trial, wanted = (
                Tried.SECOND,
                [Wanted(g, range(ends[g]), one) for g, one in enumerate(scan(self.totals))],
            )
        else:
            trials = [Tried.ALL]
            if self.fault_of_phase_1() or self.fault_of_phase_2():
                trials = list(THIRD_AFTER.values())
            wrong = list(filter(None, map(self.first_wrong_in_y, trials)))
            return max(wrong, key=lambda one: one.value.offset) if wrong else None
        written = sorted(
            {one for launch in phase for one in launch.stored}, key=lambda one: (one.size, one.number)
        )
        return first_wrong(self.outcomes[trial], written, wanted[:-1] or wanted, self.x)

    def first_wrong_in_y(self, trial: Tried) -> WrongMatrix | None:
        blocks = self.first.blocks
        wanted = [Wanted(n * blocks // self.n, range(n + 1), one) for n, one in enumerate(scan(self.x))]
        return first_wrong(self.outcomes[trial], list(self.third[0].stored), wanted, self.x)

    def fault(
        self, phase: list[Launch], task: str, right: list[Matrix], backwards: list[Matrix], *trials: Tried
    ) -> str:
        """Of phase 1 or 2. Nobody needs the last block's matrix."""
        if not phase:
            return f"no launch makes {task}"
        if self.leaves(phase, right[:-1] or right, *trials):
            return ""
        hint = ": it multiplies in the wrong order" if self.leaves(phase, backwards[:-1], *trials) else ""
        return f"{phase[0].kernel} does not leave {task}{hint}"

    def leaves(self, phase: list[Launch], matrices: Sequence[Matrix], *trials: Tried) -> bool:
        """Whether it leaves them in a row in one of these trials. They may start at any matrix."""
        if not matrices:
            return False
        wanted, written = flat(matrices), {buffer for launch in phase for buffer in launch.stored}
        outcomes = [
            self.outcomes[name] for name in trials if name in self.outcomes and self.outcomes[name].ended
        ]
        places = (outcome.content(buffer).find(wanted) for outcome in outcomes for buffer in written)
        return any(place % (4 * self.b**2) == 0 for place in places)

    def trials(self) -> dict[Tried, Trial]:
        x = dict.fromkeys(self.inputs, flat(self.x))
        trials = {Tried.FIRST: Trial(self.first, self.first, x)}
        if self.second:
            read = {one for launch in self.second for one in launch.loaded if one not in self.inputs}
            written = {one for launch in self.second for one in launch.stored}
            products = read.intersection(self.first.buffers) or read - written
            trials[Tried.FIRST_TWO] = Trial(self.first, self.second[-1], x)
            trials[Tried.SECOND] = Trial(
                self.second[0], self.second[-1], dict.fromkeys(products, flat(self.totals))
            )
        for third in self.third:
            # Phase 1 may have scanned each block's matrices, so that phase 3 only multiplies by a prefix.
            scanned = [one for one in self.first.stored if self.holds_all(one) and one in third.loaded]
            start = x | dict.fromkeys(
                scanned, flat([matrix for share in self.shares for matrix in scan(share)])
            )
            prefixes = [one for one in third.loaded if one not in self.inputs and not self.holds_all(one)]
            inclusive = scan(self.totals)
            trials[Tried.ALL] = Trial(self.first, third, x)
            for name, known in (("inclusive", inclusive), ("exclusive", [identity(self.b), *inclusive])):
                trials[THIRD_AFTER[name]] = Trial(third, third, start | dict.fromkeys(prefixes, flat(known)))
            from_phase_2 = set(third.loaded) - {*start, *third.stored}
            trials[Tried.THIRD_AFTER_NONSENSE] = Trial(
                third, third, start | dict.fromkeys(from_phase_2, flat(self.x))
            )
        return trials

    def buffers_of_x(self) -> list[Buffer]:
        """X may have been copied into Y too, for a phase 3 that works in place."""
        inputs = (
            list(filter(self.holds_all, self.first.loaded))
            or list(filter(self.holds_all, self.first.buffers))[:1]
        )
        copies = self.run.record.copies
        sent = {copy.digest for copy in copies if copy.to in inputs and copy.digest}
        return inputs + [copy.to for copy in copies if copy.to and copy.digest in sent]

    def bytes_copied_back(self) -> int | None:
        """None if there is no result, or if the run was stopped first."""
        if not self.third or not self.third[0].stored or self.run.finished.stopped:
            return None
        return max(self.run.record.fetched(one, self.third[0]) for one in self.third[0].stored)

    @property
    def is_plain(self) -> bool:
        """One launch for each phase, on buffers that hold N matrices of floats, or about G."""
        launches = [self.first, *self.second, *self.third]
        counts = {buffer.size / (4 * self.b**2) for launch in launches for buffer in launch.buffers}
        blocks = self.first.blocks
        return len(self.second) == len(self.third) == 1 and counts <= {self.n, blocks - 1, blocks, blocks + 1}

    @property
    def bytes_of_x(self) -> int:
        return 4 * self.n * self.b**2

    def holds_all(self, buffer: Buffer) -> bool:
        return buffer.size >= self.bytes_of_x
