"""Exercises 1 to 3. With no inputs a[i] = i. Otherwise the kernel must write the sum of two buffers."""

from __future__ import annotations

import math
import random
from array import array

from cuda_labs.judge.interface import Buffer, Launch, Observation, Trial

from .trying import UNTOUCHED, Fault, described, require_content, smaller_shapes

PERIOD = 10007  # of the data: a prime, so that no wrong index meets the same values
MOST_LAUNCHES = 4
WIDTH = 4  # of an int or a float


def elementwise(run: Observation, code: str, inputs: int, course: int) -> list[str]:
    """`code` is the elements' type for `array`, and `course` is the course's number of elements."""
    launches = exercise_launches(run, inputs)
    try:
        return try_launches(run, launches, code, inputs, course)
    except Fault as fault:
        fault.is_certain = fault.is_certain and is_plain(launches, inputs)
        raise


def exercise_launches(run: Observation, inputs: int) -> list[Launch]:
    """A kernel that only fills the inputs, or a warm-up on no elements, is not the exercise."""
    launches = [one for one in run.record.launches if len(one.given) >= max(inputs, 1) and one.finished]
    different: dict[tuple[object, ...], Launch] = {}
    for launch in [one for one in launches if one.stored and (one.loaded or not inputs)] or launches:
        different.setdefault((str(launch), *launch.values.values()), launch)
    return list(different.values())[:MOST_LAUNCHES]


def is_plain(launches: list[Launch], inputs: int) -> bool:
    """One launch, with no arguments but its buffers and the sizes that fill them."""
    if len(launches) != 1 or len(launches[0].given) > inputs + 1:
        return False
    launch = launches[0]
    return all(
        buffer.size == WIDTH * math.prod(map(launch.integer, launch.values)) for buffer in launch.given
    )


def try_launches(run: Observation, launches: list[Launch], code: str, inputs: int, course: int) -> list[str]:
    chance = random.Random(1)
    terms = [[chance.randrange(1, 1 << 16) for _ in range(PERIOD)] for _ in range(inputs)]
    patterns = [array(code, numbers).tobytes() for numbers in terms]
    cases: list[tuple[Trial, Buffer, list[int]]] = []
    for launch in launches:
        result = next((one for one in launch.given if one in launch.stored), launch.given[-1])
        operands = sorted(launch.given, key=lambda one: one == result)[:inputs]
        places = [place for place in launch.values if launch.integer(place)][:2]
        sizes = [launch.integer(place) for place in places]
        count = math.prod(sizes) if sizes else result.size // WIDTH
        require_the_data(run, launch, operands, result, count, course)
        data = {result: UNTOUCHED, **dict(zip(operands, patterns))}
        for shape in [sizes, *smaller_shapes(sizes)]:
            trial = Trial(launch, launch, data, launch.integers(dict(zip(places, shape))))
            cases.append((trial, result, shape or [count]))

    sums = array(code, map(sum, zip(*terms))).tobytes()
    for (trial, result, shape), outcome in zip(cases, run.try_out([trial for trial, _, _ in cases])):
        count = math.prod(shape)
        right = repeated(sums, WIDTH * count) if inputs else array(code, range(count)).tobytes()
        beyond = repeated(trial.buffers[result], result.size)[len(right) :]
        require_content(outcome, result, right + beyond, code, described(trial.first, shape), len(right))
    return [described(trial.first, shape) for trial, _, shape in cases]


def require_the_data(
    run: Observation, launch: Launch, operands: list[Buffer], result: Buffer, count: int, course: int
) -> None:
    """All `count` elements must reach the kernel, and come back."""
    room = result.size // WIDTH
    if len(set(launch.given)) < len(launch.given):
        raise Fault(f"{launch.kernel} is given one buffer twice\n{launch}")
    if not min(room, course) <= count <= room:
        raise Fault(f"{launch.kernel} is given {count:,} as the size of {room:,} elements\n{launch}")
    if any(run.record.filled(buffer, launch) < WIDTH * count for buffer in operands):
        raise Fault(f"an input is not copied to the device as a whole\n{launch}")
    if run.record.fetched(result, launch) < WIDTH * count:
        raise Fault(f"the result is not copied back as a whole\n{launch}")


def repeated(pattern: bytes, size: int) -> bytes:
    return (pattern * (size // len(pattern) + 1))[:size]
