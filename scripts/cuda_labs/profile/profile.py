"""A run's profile: each kernel's counts with the advice on them, the copies, and what to try first."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ..watched.log import Line
from ..watched.registers import Needs
from ..watched.traffic import CopyTraffic, Kernel, Upload, totals
from .advice import BYTE_OF_COPY, Advice, best, work
from .kernels import (
    advise_on_block,
    advise_on_branch,
    advise_on_grid,
    advise_on_occupancy,
    advise_on_reuse,
    counted,
)
from .memory import advise_on_line
from .occupancy import Card, Occupancy

# A flag or a counter that is set anew for each launch is no waste.
SMALL_UPLOAD = 1024
# A small kernel may waste much of its own work, and yet no more than this share of the largest one's.
NEGLIGIBLE = 0.05


class KernelProfile:
    """`needs` is what nvcc says. A grid is not judged if the tools chose it for a small input."""

    def __init__(self, kernel: Kernel, needs: Needs | None, card: Card, judges_grid: bool) -> None:
        self.kernel, shape = kernel, kernel.shape
        shared_bytes = (needs.shared_bytes if needs else shape.fixed_shared) + shape.sized_shared
        self.occupancy = Occupancy(card, shape.threads, shared_bytes, needs.registers if needs else None)

        self.on_block = advise_on_block(kernel)
        self.on_grid = advise_on_grid(kernel, card) if judges_grid else None
        self.on_occupancy = advise_on_occupancy(kernel, self.occupancy)
        self.on_branch = advise_on_branch(kernel)
        self.on_reuse = advise_on_reuse(kernel)
        self.on_lines = {
            line: [(one, None if kernel.was_cut else advise_on_line(one, kernel)) for one in accesses]
            for line, accesses in kernel.lines().items()
        }

    @property
    def advices(self) -> list[Advice]:
        found = [self.on_block, self.on_grid, self.on_occupancy, self.on_branch, self.on_reuse]
        found += [advice for pairs in self.on_lines.values() for _, advice in pairs]
        return [advice for advice in found if advice]

    def first_to_try(self) -> Advice | None:
        return best(self.advices, work(self.kernel))

    def as_json(self, directory: Path) -> dict[str, object]:
        kernel, lanes, reuse = self.kernel, self.kernel.lanes, self.kernel.loads_per_element
        first, branch = self.first_to_try(), None
        if lanes and lanes.idlest:
            branch = dict(_place(lanes.idlest.line, directory), idle_percent=_percent(lanes.idlest.share))
        return {
            "name": kernel.name,
            "launches": kernel.launches,
            "shared_bytes": self.occupancy.shared_bytes,
            "registers": self.occupancy.registers,
            "blocks_per_multiprocessor": self.occupancy.blocks,
            "limited_by": self.occupancy.limit.value,
            "occupancy_percent": _percent(self.occupancy.share),
            "busy_lanes_percent": _percent(lanes.busy) if lanes else None,
            "idlest_branch": branch,
            "loads_per_element": round(reuse, 2) if reuse else None,
            **totals(kernel.sites),
            "lines": [
                dict(_place(line, directory), **totals(accesses)) for line, accesses in kernel.lines().items()
            ],
            "advice": [_advice_as_json(advice, directory) for advice in self.advices],
            "try_first": first and _advice_as_json(first, directory),
        }


@dataclass(frozen=True)
class Profile:
    kernels: list[KernelProfile]
    copies: CopyTraffic
    directory: Path

    @property
    def on_copies(self) -> list[Advice]:
        return [_advise_on_upload(one) for one in self.copies.again if one.size >= SMALL_UPLOAD * one.copies]

    def first_to_try(self) -> tuple[str, Advice] | None:
        """With its kernel's name, or none for a copy. It is the largest saving, if that is large at all."""
        works = [work(one.kernel) for one in self.kernels]
        in_copies = BYTE_OF_COPY * (self.copies.to_device + self.copies.to_host)
        choices = [(one.kernel.name, one.first_to_try()) for one in self.kernels]
        choices.append(("", best(self.on_copies, sum(works) + in_copies)))
        least = NEGLIGIBLE * max(works, default=0)
        large = [(name, top) for name, top in choices if top and top.saving > least]
        return max(large, key=lambda choice: choice[1].saving) if large else None

    def as_json(self) -> dict[str, object]:
        first = None
        if choice := self.first_to_try():
            kernel, advice = choice
            first = dict(_advice_as_json(advice, self.directory), kernel=kernel or None)
        return {
            "kernels": [one.as_json(self.directory) for one in self.kernels],
            "bytes_to_device": self.copies.to_device,
            "bytes_to_host": self.copies.to_host,
            "bytes_uploaded_again": sum(one.size for one in self.copies.again),
            "try_first": first,
        }


def _advise_on_upload(upload: Upload) -> Advice:
    uploads = f"{counted(upload.copies, 'upload')} of {upload.size:,} bytes in all"
    if upload.came_from_device:
        cause = f"The host had only downloaded the data of {uploads}, and changed nothing"
        cure = "leave the data on the device between launches, and swap pointers if it must change arrays"
    else:
        cause = f"The data of {uploads} had been uploaded before, and had not changed"
        cure = "upload it once and keep it on the device, where it can be copied if a kernel overwrites it"
    # One more is the usual way to fill a second array.
    return Advice(cause, cure, BYTE_OF_COPY * upload.size if upload.copies > 1 else 0, upload.line)


def _percent(share: float) -> float:
    return round(100 * share, 1)


def _place(line: Line | None, directory: Path) -> dict[str, object]:
    return {"file": line and line.file(directory), "line": line and line.number}


def _advice_as_json(advice: Advice, directory: Path) -> dict[str, object]:
    return {**_place(advice.line, directory), "message": advice.sentence}
