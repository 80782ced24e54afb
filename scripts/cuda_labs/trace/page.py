"""A launch as one HTML file that needs no network. page.js draws it from the values gathered here."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from ..files import write_whole
from ..watched.command import Run
from ..watched.log import Line, Log
from .naming import Access, Array, Namer
from .question import Index
from .reading import Trace, shape_of
from .records import TracedLaunch, WarpRequest, spell
from .row_length import row_length
from .telling import remark, stretches

HERE = Path(__file__).parent
WARP = 32
MOST_ARRAYS = 16
MOST_REQUESTS = 12  # of one line
CONTEXT = 15  # the lines that are shown above an access, unless its function starts sooner

Key = TypeVar("Key", bound=Hashable)


class Numbers(dict[Key, int], Generic[Key]):
    """Gives each key the next number when it is first asked for."""

    def __missing__(self, key: Key) -> int:
        return self.setdefault(key, len(self))


def write_page(
    path: Path | None, run: Run, launches: Sequence[TracedLaunch] = (), trace: Trace | None = None
) -> None:
    """It opens at the trace's element or thread. With no launch it still takes an old page's place."""
    if not path:
        return
    drawn = [launch for launch in launches if launch.threads or launch.has_all_stores]
    notes = [finding.headline() for finding in run.findings]
    if len(drawn) < len(launches):
        notes.append(f"Only {len(drawn)} of the {len(launches)} kernels are on this page.")
    if not launches:
        notes.append("There is nothing to draw. The command has said why.")
    values = [_Gathering(run.log, launch).values(trace) for launch in drawn if run.log]
    # With no < in it, no text can end the script element.
    data = json.dumps({"launches": values, "notes": notes}, separators=(",", ":")).replace("<", r"\u003c")
    page = (HERE / "page.html").read_text().replace("@SCRIPT@", (HERE / "page.js").read_text())
    write_whole(path, page.replace("@DATA@", data))


class _Gathering:
    def __init__(self, log: Log, launch: TracedLaunch) -> None:
        self.log, self.launch, self.namer = log, launch, Namer(log, launch)
        self.threads = {key: self.namer.accesses(steps) for key, steps in launch.threads.items()}
        self.arrays: Numbers[Array] = Numbers()
        self.blocks: Numbers[Index] = Numbers()
        self.remarks: Numbers[str] = Numbers({"": 0})
        places = [access.lines for accesses in self.threads.values() for access in accesses]
        places += [self.namer.lines(request.first.place) for request in launch.requests]
        self.lines = _with_context({line for lines in set(places) for line in lines})

    def values(self, trace: Trace | None) -> dict[str, object]:
        launch = self.launch
        threads = [self._thread(*key) for key in self.threads]
        requests = [self._request(request) for request in launch.requests]
        store = trace.store if trace else None
        start = {
            "thread": list(self.threads).index(launch.found) if launch.found in self.threads else None,
            "cell": [self.arrays[store.of], store.index] if store else None,
        }
        return {
            "title": f"{launch.kernel}, launch {launch.nth}: {shape_of(launch)}",
            "notes": self._notes(),
            "has_all_stores": launch.has_all_stores,
            "warps": math.ceil(math.prod(launch.block) / WARP),
            "arrays": self._arrays(),
            "blocks": [spell(block, launch.grid) for block in self.blocks],
            "threads": threads,
            "remarks": list(self.remarks),
            "lines": [self._line(line) for line in self.lines],
            "requests": requests,
            "start": start,
        }

    def _notes(self) -> list[str]:
        launch, notes = self.launch, []
        whole = sum(steps.has_loads for steps in launch.threads.values())
        if not launch.has_all_stores:
            notes.append(
                f"This launch is large, so the page shows it in part: stores of {len(self.blocks):,} of its "
                f"{math.prod(launch.grid):,} blocks, and the loads of {whole:,} threads. Other threads may "
                "have written any cell later. A smaller input shows all."
            )
        elif whole < len(launch.threads):
            notes.append(
                f"This launch is large, so the page has only {whole:,} threads' loads and shared memory."
            )
        if len(self.arrays) > MOST_ARRAYS:
            notes.append(f"Only {MOST_ARRAYS} of its {len(self.arrays):,} arrays are drawn.")
        if not self.arrays:
            notes.append("It touches no global, shared or constant memory.")
        elif not self.log.records["shape"]:
            notes.append("The lines have no requests. Those need a run from the source, and to its end.")
        return notes

    def _thread(self, block: Index, number: int) -> dict[str, object]:
        return {
            "block": self.blocks[block],
            "number": number,
            "name": spell(self.launch.thread_index(number), self.launch.block),
            "has_loads": self.launch.threads[block, number].has_loads,
            "steps": [self._step(access) for access in self.threads[block, number]],
        }

    def _step(self, access: Access) -> list[object]:
        """As stepOf in page.js takes it."""
        step = [
            self.arrays[access.of],
            access.index,
            self.lines[access.line],
            int(access.write),
            access.shown,
        ]
        more: list[object] = [access.member, self.remarks[remark(self.launch, access)]]
        if access.put and (source := access.put.source):
            more.append([self.arrays[source.of], source.index])
        return [*step, *more] if any(more) else step

    def _arrays(self) -> list[dict[str, object]]:
        touched: dict[Array, set[int]] = {array: set() for array in self.arrays}
        stores = []
        for thread, ((block, _), accesses) in enumerate(self.threads.items()):
            for access in accesses:
                if access.raw:
                    touched[access.of].add(access.index)
                if access.raw and access.write:
                    cell = f"{self.blocks[block]} {access.index}" if access.memory.is_shared else access.index
                    stores.append((access.step.order, access.of, cell, thread, access.index))
        stores.sort(key=lambda store: store[0])
        writers: dict[Array, dict[object, list[int]]] = {array: {} for array in self.arrays}
        leading = [stretches(accesses) for accesses in self.threads.values()]
        for _, array, cell, thread, index in stores:  # so the last one stays
            stretch = leading[thread][array, index]
            writers[array][cell] = [thread, stretch.start, stretch.stop - 1]

        values: list[dict[str, object]] = []
        for array, number in self.arrays.items():
            shown = self._extent(array, touched[array])
            is_drawn = number < MOST_ARRAYS and len(shown) > 0
            values.append(
                {
                    "name": array.name if array.is_named else f"({array.name})",
                    "is_shared": array.memory.is_shared,
                    "is_scalar": array.is_scalar,
                    "is_drawn": is_drawn,
                    "sides": array.sides,
                    "low": shown.start,
                    "high": shown.stop,
                    "width": row_length(array, len(shown), self.launch, self.threads) if is_drawn else 1,
                    "writers": writers[array],
                }
            )
        return values

    def _extent(self, array: Array, touched: set[int]) -> range:
        """From its pointer to the next array in the same memory, and as far as it was touched."""
        starts = [one.start for one in self.arrays if one.memory is array.memory and one.start > array.start]
        end = (
            min(starts, default=array.memory.start + array.memory.size) - array.start
        ) // array.element.size
        first = max(array.memory.start - array.start, 0) // array.element.size
        return range(min([first, *touched]), max([end, *(index + 1 for index in touched)]))

    def _request(self, request: WarpRequest) -> dict[str, object]:
        accesses = {lane: self.namer.accesses([step])[0] for lane, step in request.lanes.items()}
        array = next(iter(accesses.values())).of
        return {
            "text": _sentence(request, array.name, self.launch),
            "array": self.arrays[array],
            "is_shared": array.memory.is_shared,
            "size": request.first.size,
            "lanes": [
                [lane, one.step.address - one.memory.start, one.index] for lane, one in accesses.items()
            ],
        }

    def _line(self, line: Line) -> dict[str, object]:
        requests = [
            n for n, one in enumerate(self.launch.requests) if line in self.namer.lines(one.first.place)
        ]
        requests.sort(key=lambda n: self.launch.requests[n].fewest - self.launch.requests[n].cost)
        return {
            "name": line.name(self.log.directory),
            "number": line.number,
            "text": line.source()[:300].expandtabs(4),
            "requests": sorted(requests[:MOST_REQUESTS]),
        }


def _with_context(touching: set[Line]) -> Numbers[Line]:
    shown = set(touching)
    for line in touching:
        for number in range(line.number, max(line.number - CONTEXT, 0), -1):
            shown.add(above := Line(line.path, number))
            if re.search(r"\b__(global|device)__\b.*\(", above.source()):
                break
    return Numbers({line: number for number, line in enumerate(sorted(shown))})


def _sentence(request: WarpRequest, array: str, launch: TracedLaunch) -> str:
    step = request.first
    verb = "changes" if step.atomic else "writes" if step.write else "reads"
    lanes = f"{len(request.lanes)} lane{'s' if len(request.lanes) > 1 else ''}"
    unit = "wavefront" if step.memory.is_shared else "sector"
    cost = f"{request.cost} {unit}{'s' if request.cost > 1 else ''}"
    if step.atomic:
        cost = f"{request.fewest} address{'es' if request.fewest > 1 else ''}, atomically"
    elif request.cost > request.fewest:
        cost += f" where {request.fewest} would do"
    warp = f"Warp {request.warp} of block {spell(request.block, launch.grid)}"
    return f"{warp} {verb} {array} with {lanes}: {cost}."
