"""What the thread that wrote a wrong value did, and the threads that it had its values from."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from ..handin.program import Program
from ..handin.recipe import Values
from ..handin.recorded import Recording
from ..handin.sources import project_folder
from ..trace.naming import Access
from ..trace.question import Question, Thread
from ..trace.reading import Trace, read_trace
from ..trace.records import spell
from ..trace.telling import headline, leading_to_store, rows_of
from ..watched.log import Line, Log
from ..watched.plan import Plan, Trial
from .matrices import matrices_used, reads_by_rows

MOST_ROWS = 40
MOST_ROWS_OF_MATRICES = 18  # a summary follows those
MOST_HANDS = 3  # through which a value is followed in shared memory


@dataclass
class Tracer:
    """Runs a program again for each question."""

    program: Program  # on the checker's machine
    values: Values
    plan: Plan
    run: Callable[[Program, Mapping[str, str]], object]
    trials: tuple[Trial, ...] = ()

    def __post_init__(self) -> None:
        watching = self.program.on(self.program.machine.watching("--check=trace"))
        self.program = watching.within(3 * watching.seconds)

    def log(self, question: Question) -> Log:
        build = self.program.build(self.values)
        recording = Recording(self.program, replace(self.plan, check=0), self.trials)
        self.run(self.program, recording.variables | question.variables(build.executable))
        return Log(recording.folder / "log", build.executable, project_folder(build.tree))

    @cached_property
    def plain_log(self) -> Log:
        """Of a run that only lists its kernels and copies."""
        return self.log(Question())

    def trace(self, question: Question) -> Trace:
        return read_trace(self.log(question), question)


@dataclass
class Story:
    parts: list[str] = field(default_factory=list)
    kernels: list[str] = field(default_factory=list)  # whose code is to be quoted
    lines: set[tuple[Path, int]] = field(default_factory=set)  # that the parts name
    blames_host: bool = False
    can_be_repeated: bool = True  # whether the program's own run has that thread do the same
    first: Trace | None = None

    def tell(self, trace: Trace, side: int = 0) -> None:
        """With a `side`, its arrays hold square matrices."""
        self.first = self.first or trace
        self.kernels.append(trace.kernel)
        self.parts.append(headline(trace))
        if not trace.store:
            self.blames_host = True
            return
        self._add_rows(trace, trace.store, side)
        if side and (used := matrices_used(trace.accesses, side)):
            self.parts[-1] += f"\n{used}"

    def tell_who_made_it(self, trace: Trace, tracer: Tracer, side: int = 0) -> None:
        """As long as the store only passes on what was put into shared memory."""
        for _ in range(MOST_HANDS):
            load = _copied_load(trace)
            if not (load and load.put and trace.block):
                return
            thread = trace.of.thread_index(load.put.thread)
            other = trace
            if thread != trace.thread:
                other = tracer.trace(Question(Thread(trace.block, thread), trace.kernel, trace.launch))
            store = _store_behind(load, other)
            if not store:
                return
            self.parts.append(f"Thread {spell(thread, trace.of.block)} had put that into {store.label}:")
            trace = replace(other, store=store)
            self._add_rows(trace, store, side)

    def _add_rows(self, trace: Trace, store: Access, side: int) -> None:
        accesses = [trace.accesses[number] for number in leading_to_store(trace)]
        if load := _copied_load(trace):
            accesses = [load, store]
        elif store.memory.is_shared:  # what it has copied there before is for all threads
            reads = (number for number, one in enumerate(accesses) if one.memory.is_shared and not one.write)
            accesses = accesses[next(reads, 0) :]
        self.lines |= {(Path(line.file(trace.directory)), line.number) for line in _lines_of(accesses)}
        rows = rows_of(replace(trace, accesses=accesses), MOST_ROWS_OF_MATRICES if side else MOST_ROWS)
        if side and len(accesses) > MOST_ROWS_OF_MATRICES:
            rows += reads_by_rows(accesses, side)
        self.parts[-1] += "".join(f"\n{row}" for row in rows)


def _lines_of(accesses: list[Access]) -> set[Line]:
    puts = [one.put for one in accesses if one.put]
    sources = [put.source for put in puts if put.source]
    return {line for one in accesses + sources for line in one.lines} | {put.line for put in puts}


def _position(trace: Trace, access: Access) -> int:
    return next(number for number, one in enumerate(trace.accesses) if one is access)


def _copied_load(trace: Trace) -> Access | None:
    """The read of shared memory whose value the store hands on, on the same line. It may be a float4's."""
    store = trace.store
    if not store:
        return None
    width = sum(one.step is store.step for one in trace.accesses)
    position = _position(trace, store) - width
    load = trace.accesses[position] if position >= 0 else store
    is_copy = not load.write and load.raw == store.raw and load.lines == store.lines
    return load if is_copy and load.memory.is_shared else None


def _store_behind(load: Access, writer: Trace) -> Access | None:
    """A place may be filled many times, so the store is found by its number among the writer's."""
    orders = sorted({one.step.order for one in writer.accesses if one.write})
    if load.step.put_number >= len(orders):
        return None
    parts = (one for one in writer.accesses if one.write and one.step.order == orders[load.step.put_number])
    return next((one for one in parts if (one.offset, one.raw) == (load.offset, load.raw)), None)
