"""Judges the four exercises by their launches.

The course's sizes are multiples of the block and need no padding. So each launch is tried as it is, and
then, with the same grid, on a smaller problem with odd sides: beyond that, nothing may change.
"""

from __future__ import annotations

import math
import random
import struct
from array import array
from collections.abc import Callable, Iterator
from functools import partial

from cuda_labs.handin.archives import BadHandin
from cuda_labs.handin.recorded import Survey
from cuda_labs.judge.by_launch import Bench, Verdict, no_launch
from cuda_labs.watched.recording import Launch, Outcome, Plan, Trial, read_plain

PLAN = Plan(check=100_000)
UNTOUCHED = b"\xa5"
PERIOD = 10007  # of the data: a prime, so that no wrong index meets the same values
MOST_LAUNCHES = 4


class Wrong(Exception):
    """The reason, and then the launch."""


def judge(bench: Bench) -> Iterator[Verdict]:
    exercises: dict[str, Callable[[Survey], list[str]]] = {
        "1-vec_init": partial(elementwise, code="i", inputs=0, course=4097),
        "2-vec_add": partial(elementwise, code="f", inputs=2, course=1 << 20),
        "3-mat_add_1Dalloc": partial(elementwise, code="i", inputs=2, course=2048 * 2048),
        "4-mallocpitch": pitched,
    }
    for name, exercise in exercises.items():
        try:
            survey = bench.build(name, f"{name}.cu").survey(
                bench.help.arguments or "", bench.help.stdin or "", PLAN
            )
        except BadHandin as error:
            yield Verdict({name: (False, f"{error}\n{error.detail}".strip())})
            continue
        verdict = Verdict({}, [survey])
        try:
            if mistake := verdict.race_or_overrun():
                raise Wrong(mistake)
            if not (tried := exercise(survey)):
                yield no_launch(survey, [name])
                continue
            if survey.finished.problem:
                raise Wrong(f"it {survey.finished.problem}\n{survey.finished.tail(4)}")
            verdict.marks[name] = True, "Right with " + "; ".join(tried) + "."
        except Wrong as wrong:
            verdict.marks[name] = False, str(wrong)
        yield verdict


def distinct(launches: list[Launch]) -> list[Launch]:
    return list({(str(one), *one.values.values()): one for one in reversed(launches)}.values())[::-1][
        :MOST_LAUNCHES
    ]


def repeated(pattern: bytes, size: int) -> bytes:
    return (pattern * (size // len(pattern) + 1))[:size]


def smaller(sizes: list[int]) -> list[list[int]]:
    """Both ways round, since a guard may have its two limits swapped."""
    shapes = [[1001]] if len(sizes) == 1 else [[37, 101], [101, 37]] if len(sizes) == 2 else []
    return [
        [min(new, max(old - 1 - i, 1)) for i, (new, old) in enumerate(zip(shape, sizes))] for shape in shapes
    ]


def compare(outcome: Outcome, got: bytes, expected: bytes, code: str, where: str, end: int) -> None:
    """`end` is the byte at which the problem ends."""
    if not outcome.ended:
        raise Wrong(f"the kernel does not come to its end\n{where}")
    if not got:
        raise Wrong(f"the kernel writes nothing into its result\n{where}")
    if got != expected:
        ours, theirs = (
            array(code, data[: len(data) // 8 * 8 + len(data) % 8 // 4 * 4]) for data in (expected, got)
        )
        place = next((i for i, (one, other) in enumerate(zip(ours, theirs)) if one != other), 0)
        if place * ours.itemsize >= end:
            raise Wrong(f"it writes past the end, at element {place:,}: see the guard\n{where}")
        if theirs[place : place + 1].tobytes() == UNTOUCHED * theirs.itemsize:
            raise Wrong(f"element {place:,} is never written: see the guard and the stride loop\n{where}")
        raise Wrong(
            f"element {place:,} is wrong\nIt is {theirs[place]:g}, and should be {ours[place]:g}.\n{where}"
        )


def elementwise(survey: Survey, code: str, inputs: int, course: int) -> list[str]:
    """With no inputs a[i] = i. Otherwise the buffer that it writes gets the sum of two, in any place."""
    chance = random.Random(1)
    terms = [[chance.randrange(1, 1 << 16) for _ in range(PERIOD)] for _ in range(inputs)]
    patterns = [array(code, numbers).tobytes() for numbers in terms]
    launches = [one for one in survey.record.launches if len(one.given) >= max(inputs, 1) and one.finished]
    # A kernel that only fills the inputs, or a warm-up on no elements, is not the exercise.
    launches = [one for one in launches if one.stored and (one.loaded or not inputs)] or launches
    cases = []
    for launch in distinct(launches):
        result = next((one for one in launch.given if one in launch.stored), launch.given[-1])
        operands = sorted(launch.given, key=lambda one: one == result)[:inputs]
        places = [place for place in launch.values if launch.integer(place)][:2]
        sizes = [launch.integer(place) for place in places]
        count = math.prod(sizes) if sizes else result.size // 4
        if len(set(launch.given)) < len(launch.given):
            raise Wrong(f"{launch.kernel} is given one buffer twice\n{launch}")
        if count < min(result.size // 4, course):
            raise Wrong(f"{launch.kernel} is given {count:,} of the {result.size // 4:,} elements\n{launch}")
        if any(survey.record.filled(buffer, launch) < 4 * count for buffer in operands):
            raise Wrong(f"an input is not copied to the device as a whole\n{launch}")
        if survey.record.fetched(result, launch) < 4 * count:
            raise Wrong(f"the result is not copied back as a whole\n{launch}")
        data = {result: UNTOUCHED, **dict(zip(operands, patterns))}
        for shape in [sizes, *smaller(sizes)]:
            trial = Trial(launch, launch, data, launch.integers(dict(zip(places, shape))))
            cases.append((trial, result, shape or [count]))

    sums = array(code, map(sum, zip(*terms))).tobytes()
    for (trial, result, shape), outcome in zip(cases, survey.try_out([trial for trial, *_ in cases])):
        end = 4 * math.prod(shape)
        right = repeated(sums, end) if inputs else array(code, range(end // 4)).tobytes()
        expected = right + repeated(trial.buffers[result], result.size)[end:]
        compare(outcome, outcome.content(result), expected, code, described(trial.first, shape), end)
    return [described(trial.first, shape) for trial, _, shape in cases]


def described(launch: Launch, shape: list[int]) -> str:
    return f"{launch} on {' x '.join(map(str, shape))} elements"


def pitched(survey: Survey) -> list[str]:
    """Both kernels take (buffer, value, cols, rows, pitch). The check may assert, print or count."""
    launches = [one for one in survey.record.launches if one.given and len(one.values) >= 4 and one.finished]
    if not launches:
        return []
    fill = launches[0]
    check = next(
        (one for one in launches if one.kernel.partition("<")[0] != fill.kernel.partition("<")[0]), None
    )
    buffer, (old_value, *places) = fill.given[0], list(fill.values)[:4]
    own = [fill.integer(place) for place in places]
    code = "d" if len(fill.values[old_value]) == 8 else "f"  # as an int, 7.5f is as good a value as any
    value, other = struct.pack(code, 7.5), struct.pack(code, 3.25)
    if not survey.program.mentions("cudaMallocPitch") or own[2] * own[1] != buffer.size:
        raise Wrong(f"the buffer and its pitch are not those of cudaMallocPitch\n{fill}")

    def picture(shape: list[int], spoiled: tuple[int, int] | None = None) -> bytes:
        cols, rows, pitch = shape
        content = bytearray(((value * cols).ljust(pitch, UNTOUCHED) * rows).ljust(buffer.size, UNTOUCHED))
        if spoiled:
            start = spoiled[1] * pitch + spoiled[0] * len(value)
            content[start : start + len(value)] = other
        return bytes(content)

    def trial(launch: Launch, shape: list[int], content: bytes) -> Trial:
        first, *rest = launch.values
        return Trial(
            launch, launch, {buffer: content}, {first: value, **launch.integers(dict(zip(rest, shape)))}
        )

    shapes = [[cols, rows, min(own[2], 1024)] for cols, rows in smaller(own[:2])]
    fills = [trial(fill, shape, UNTOUCHED) for shape in (own, *shapes)]
    cols, rows, _ = shape = shapes[0]
    spoiled = [
        (shape, (0, 0)),
        (shape, (cols - 1, rows - 1)),
        (shape, (cols // 2, rows // 3)),
        (own, (own[0] - 1, own[1] - 1)),
    ]
    checks = [
        (shape, value),
        (shape, picture(shape)),
        *((one, picture(one, cell)) for one, cell in spoiled),
    ]
    outcomes = survey.try_out(fills + [trial(check, *case) for case in checks if check])

    for one, outcome in zip((own, *shapes), outcomes):
        where = f"{described(fill, one[:2])}, with a pitch of {one[2]} bytes"
        if outcome.content(buffer) not in (b"", picture(one)) and outcome.ended:
            raise Wrong(
                f"{fill.kernel} sets the wrong cells: see the guard, and the pitch in eltPtr\n{where}"
            )
        compare(outcome, outcome.content(buffer), picture(one), code, where, buffer.size)
    if not check:
        raise Wrong("no second kernel checks the buffer on the device")

    def reaction(outcome: Outcome) -> tuple[bool, bytes, list[bytes]]:
        return (
            outcome.ended,
            outcome.printed,
            [read_plain(file) for number, file in outcome.files.items() if number != buffer.number],
        )

    content, padded, *alarmed = map(reaction, outcomes[len(fills) :])
    if not content[0] or padded != content:
        raise Wrong(f"{check.kernel} objects to a right buffer: see its guard\n{described(check, shape[:2])}")
    for (one, cell), reacted in zip(spoiled, alarmed):
        if reacted == content or (reacted[0] and len(reacted[1]) < len(content[1])):
            raise Wrong(f"{check.kernel} misses a wrong cell\n{described(check, one[:2])}, at {cell}")
    return [*(described(fill, one[:2]) for one in (own, *shapes)), f"{check}, which catches a wrong cell"]
