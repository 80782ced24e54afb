"""Which device there is to run on. For our programs their own build is asked, so that it agrees with them."""

from __future__ import annotations

import argparse
from dataclasses import dataclass
from pathlib import Path

from ..assignment import ROOT
from ..child import run_child
from ..errors import Failure
from ..handin.machine import find_gpu
from ..options import chosen_device
from ..student.folder import Folder


@dataclass(frozen=True)
class Hardware:
    built: Path  # holds the program, which-gpu and handin/
    choice: str
    gpu: str  # its name; empty if there is none, or if the CPU was chosen
    why_no_gpu: str

    @property
    def device(self) -> str:
        return "gpu" if self.gpu else "cpu"


def add_machine_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", default="", metavar="auto|gpu|cpu", help="where kernels run (DEVICE=)")
    parser.add_argument("--data", default="", metavar="DIR", help="the course's own files (DATA=)")
    parser.add_argument("--built", type=Path, metavar="DIR", help="where make has built the assignment")


def read_machine(arguments: argparse.Namespace, folder: Folder) -> Hardware:
    choice, assignment = chosen_device(arguments.device), folder.assignment
    built = (arguments.built or ROOT / "build" / "release" / assignment.name).resolve()
    if folder.source:
        gpu = None if choice == "cpu" else find_gpu()
        return Hardware(built, choice, gpu.name if gpu else "", "" if gpu else "no driver offers one")
    if not (built / "which-gpu").is_file() or not (built / "handin").is_dir():
        raise Failure(f"{assignment.name} is not built yet: run this through make, in its directory")
    if choice == "cpu":
        return Hardware(built, choice, "", "DEVICE=cpu")
    probe = run_child([built / "which-gpu"], seconds=120)
    if probe.status not in (0, 3):
        raise Failure(f"the GPU does not work: {probe.tail() or probe.problem}")
    answer = probe.stdout.strip()
    return Hardware(built, choice, "", answer) if probe.status else Hardware(built, choice, answer, "")
