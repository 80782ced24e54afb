"""The rubric of the four first kernels.

An exercise is right if it has no race and no overrun, its launches are right on the grader's data, and its
own test passes. The course's sizes are multiples of the block and need no padding. So each launch is tried as
it is, and then, with the same grid, on a smaller problem with odd sides: beyond that, nothing may change.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from cuda_labs.judge.interface import (
    BadHandin,
    LaunchClue,
    Observation,
    Plan,
    Program,
    Verdict,
    no_result,
    observe,
    race_or_overrun,
)

from .discover import values_for
from .elementwise import elementwise
from .pitched import pitched
from .trying import Fault

# Each returns what it has tried, or raises Fault.
EXERCISES: dict[str, Callable[[Observation], list[str]]] = {
    "1-vec_init": partial(elementwise, code="i", inputs=0, course=4097),
    "2-vec_add": partial(elementwise, code="f", inputs=2, course=1 << 20),
    "3-mat_add_1Dalloc": partial(elementwise, code="i", inputs=2, course=2048 * 2048),
    "4-mallocpitch": pitched,
}


def judge(program: Program) -> Iterator[Verdict]:
    for name in EXERCISES:
        try:
            yield judge_one(
                name, observe(program, Plan(check=100_000), **values_for(program, name, EXERCISES))
            )
        except BadHandin as error:
            verdict = Verdict(review=[] if error.is_certain else [f"{name} could not be built"])
            verdict.mark(name, f"{error}\n{error.detail}".strip())
            yield verdict


def judge_one(name: str, run: Observation) -> Verdict:
    verdict = Verdict([run])
    if mistake := race_or_overrun([run]):
        verdict.blame(name, mistake)
        return verdict
    try:
        if not (tried := EXERCISES[name](run)):
            return no_result(run, [name])
        if run.finished.problem:
            raise Fault(f"it {run.finished.problem}\n{run.finished.tail(4)}", is_certain=False)
        if run.fails_its_own_test:
            verdict.review.append(f"{name} is right on the grader's data, but says that it failed")
        verdict.mark(name, "", f"Right with {'; '.join(tried)}.")
    except Fault as fault:
        verdict.mark(name, str(fault))
        verdict.clue = LaunchClue(run, f"{name}: {fault}", fault.kernels, fault.value)
        if not fault.is_certain:
            verdict.review.append(f"the judge may not understand {name}")
    return verdict
