"""The answer to a question: one thread of one launch, and what it did."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import Failure
from ..watched.log import Log, without_template
from .naming import Access, Namer
from .question import Byte, Element, Index, Question, Thread
from .records import Role, TracedLaunch, read_launches


@dataclass(frozen=True)
class Trace:
    of: TracedLaunch
    kernel: str
    directory: Path
    element: str = ""  # that was asked for
    block: Index | None = None
    thread: Index | None = None  # none if no thread wrote the element
    accesses: list[Access] = field(default_factory=list)
    store: Access | None = None  # the last to that element
    left_out: int = 0  # steps after those, for which there was no room
    others: tuple[str, ...] = ()  # kernels that could have answered too

    @property
    def launch(self) -> int:
        return self.of.nth

    def as_json(self) -> dict[str, object]:
        return {
            "kernel": self.kernel,
            "launch": self.launch,
            "block": self.block,
            "thread": self.thread,
            "accesses": [
                {
                    "file": access.line.file(self.directory),
                    "line": access.line.number,
                    "array": access.array,
                    "index": access.index,
                    "write": access.write,
                    "value": access.value,
                }
                for access in self.accesses
            ],
        }


def read_trace(log: Log, question: Question) -> Trace:
    """Raises Failure if the run has no such kernel, launch, array or thread."""
    launches = read_launches(log)
    if not launches:
        raise Failure(_why_no_launch(log, question))
    target = question.target
    if isinstance(target, Byte):
        fitting = [one for one in reversed(launches) if one.found][:1] or launches[-1:]
    elif isinstance(target, Element):
        fitting = _with_element(launches, target)
    else:
        fitting = _with_thread(launches, target) if target else launches
    launch, *others = fitting

    # As the checker names it, unless that would change which launch is its first.
    kernel = without_template(launch.kernel)
    alike = {name for name in _kernels(log) if without_template(name) == kernel}
    if len(alike) > 1 and ("<" in question.kernel or not question.kernel):
        kernel = launch.kernel
    element = target.text if isinstance(target, Element) else ""
    if not launch.found:
        return Trace(launch, kernel, log.directory, element)

    block, thread = launch.found
    steps = launch.threads[launch.found]
    accesses = Namer(log, launch).accesses(steps)
    store = next((one for one in reversed(accesses) if one.write and _hits(one, launch)), None)
    return Trace(
        launch,
        kernel,
        log.directory,
        element or (store.label if store else ""),
        block,
        launch.thread_index(thread),
        accesses,
        store,
        steps.left_out,
        tuple(one.kernel for one in others if one.found),
    )


def _hits(access: Access, launch: TracedLaunch) -> bool:
    end = access.address + access.type.size
    return any(access.address < target.stop and target.start < end for target in launch.targets)


def _kernels(log: Log) -> list[str]:
    return list(dict.fromkeys(log.kernel(number) for number, *_ in log.records["kernel"]))


def _why_no_launch(log: Log, question: Question) -> str:
    if most := max((int(count) for (count,) in log.records["launches"]), default=0):
        times = "once" if most == 1 else f"{most} times"
        subject = (
            f"{question.kernel} is launched only" if question.kernel else "no kernel is launched more than"
        )
        return f"there is no launch {question.launch}: {subject} {times}"
    if question.kernel and log.launched:
        return f"no kernel {question.kernel} was launched, only {', '.join(_kernels(log))}"
    return "no launch was traced"


def _with_element(launches: list[TracedLaunch], element: Element) -> list[TracedLaunch]:
    knowing = [launch for launch in launches if launch.targets and not _moves(launch, element)]
    if not knowing:
        arrays = "".join(f"\n  {launch.kernel} has {_arrays(launch)}" for launch in launches)
        raise Failure(f"{element.text} is no element of a kernel's array:{arrays}")
    fitting = [launch for launch in knowing if launch.found]
    if not fitting and element.block:
        knowing = _with_thread(knowing, Thread(element.block, (0, 0, 0)), must_run=False)
    if not fitting and not any(map(_holds_target, knowing)):
        raise Failure(f"{element.text} lies outside its array, and no thread wrote there")
    return fitting or [launch for launch in knowing if _holds_target(launch)]


def _moves(launch: TracedLaunch, element: Element) -> bool:
    """Whether it is counted from a pointer that differs from thread to thread."""
    roles = {name.role for name in launch.names if element.text.startswith(f"{name.text}[")}
    return roles == {Role.MOVING_LOCAL}


def _arrays(launch: TracedLaunch) -> str:
    names = dict.fromkeys(name.text for name in launch.names if name.role is not Role.MOVING_LOCAL)
    return ", ".join(names) or "none with a name"


def _holds_target(launch: TracedLaunch) -> bool:
    return any(
        memory.start <= target.start and target.stop <= memory.start + memory.size
        for memory in launch.memories.values()
        for target in launch.targets
    )


def _with_thread(launches: list[TracedLaunch], thread: Thread, must_run: bool = True) -> list[TracedLaunch]:
    fitting = [
        launch
        for launch in launches
        if all(index < size for index, size in zip(thread.block + thread.thread, launch.grid + launch.block))
    ]
    if not fitting:
        shapes = "; ".join(f"{launch.kernel} has {shape_of(launch)}" for launch in launches)
        raise Failure(f"there is no such block or thread, as they count from 0: {shapes}")
    if must_run and not fitting[0].found:
        raise Failure(f"the launch of {fitting[0].kernel} ended before that block ran")
    return fitting


def shape_of(launch: TracedLaunch) -> str:
    def sides(size: Index, noun: str) -> str:
        text = " x ".join(map(str, size)).removesuffix(" x 1").removesuffix(" x 1")
        return f"{text} {noun}{'s' if math.prod(size) > 1 else ''}"

    return f"{sides(launch.grid, 'block')} of {sides(launch.block, 'thread')}"
