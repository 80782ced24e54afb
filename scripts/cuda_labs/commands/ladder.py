"""Check, time and compare an assignment's engines, from course to tuned (make ladder).

Prints one table. Times need a GPU; the counts come from `cuda-labs profile`, and need none.
"""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ..assignment import ROOT, SCRIPTS, Assignment, find_assignment
from ..child import run_child
from ..errors import Failure, note
from ..handin.machine import choose_gpu
from ..options import chosen_device

Json = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("assignment", help="its name or its directory")
    parser.add_argument("--device", default="", metavar="auto|gpu|cpu", help="where kernels run (DEVICE=)")
    parser.add_argument("--built", type=Path, metavar="DIR", help="where make has built the assignment")


def run(arguments: argparse.Namespace) -> int:
    assignment = find_assignment(arguments.assignment)
    directory, ladder = assignment.directory, read_ladder(assignment)
    program = (arguments.built or directory).resolve() / assignment.section("program")
    if not program.is_file():
        raise Failure(f"{assignment.name} is not built yet: run `make ladder` in its directory")
    gpu = choose_gpu(chosen_device(arguments.device))
    engines = [*counted_engines(ladder), "tuned"]

    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor() as pool:
        scratch = Path(name)
        note(f"Checking {', '.join(engines)} on the reference cases, and counting their accesses.")
        list(pool.map(lambda engine: check(directory, program, engine, "gpu" if gpu else "cpu"), engines))
        profiles = profile_engines(assignment, scratch)
        seconds = time_engines(directory, program, ladder, scratch) if gpu else {}

    print(*table(ladder, profiles, seconds), sep="\n")
    if gpu:
        print(f"\nThe times are of the kernels in one run on the {gpu.name}, of")
        print(f"./{program.name} {ladder['arguments'].replace('{scratch}/', '')} --engine ENGINE")
    else:
        print("\nThere are no times, because those need a GPU.")
    print("The counts are of the small input in ladder/small_run.cu.")
    return 0


def read_ladder(assignment: Assignment) -> Json:
    path = assignment.directory / "ladder" / "ladder.json"
    try:
        ladder: Json = json.loads(path.read_text(encoding="utf-8"))
    except FileNotFoundError:
        raise Failure(f"there is no {path}: only a checkout's larger assignments have ladders") from None
    except ValueError as error:
        raise Failure(f"{path} is not JSON: {error}") from None
    return ladder


def counted_engines(ladder: Json) -> list[str]:
    """In order. The course's comes first, unless the ladder gives it a place."""
    rungs = list(ladder["rungs"])
    return rungs if "course" in rungs else ["course", *rungs]


def succeed(what: str, command: list[str | Path], directory: Path) -> None:
    if (done := run_child(command, cwd=directory)).problem:
        raise Failure(f"{what} {done.problem}:\n{done.tail()}")


def check(directory: Path, program: Path, engine: str, device: str) -> None:
    command: list[str | Path] = [SCRIPTS / "run-cases", program, "--engine", engine, "--device", device]
    succeed(f"the check of --engine {engine}", command, directory)


def profile_engines(assignment: Assignment, scratch: Path) -> dict[str, list[Json]]:
    """The kernels of the course's engine and of each rung. It fails if `cuda-labs check` finds an error."""
    directory, program, result = assignment.directory, scratch / "small_run", scratch / "profile.json"
    sources = [*directory.glob("*.cu"), *directory.glob("ladder/*.cu")]
    build: list[str | Path] = [SCRIPTS / "nvcc-cpu", "--check=traffic", "-std=c++17", f"-I{ROOT}", *sources]
    build.append("-U__CUDA_ARCH__")  # the kernels' host branches are written for the executor
    succeed("building ladder/small_run.cu", [*build, "-o", program], directory)
    profile: list[str | Path] = ["env", "NVCC=none", sys.executable, SCRIPTS / "cuda-labs"]
    profile += ["profile", "--json", result, program]
    profiles = {}
    for engine in counted_engines(read_ladder(assignment)):
        succeed(f"the profile of --engine {engine}", [*profile, "--", engine], directory)
        profiles[engine] = json.loads(result.read_text(encoding="utf-8"))["kernels"]
    return profiles


def time_engines(directory: Path, program: Path, ladder: Json, scratch: Path) -> dict[str, float]:
    def words(key: str) -> list[str]:
        return [word.replace("{scratch}", str(scratch)) for word in ladder[key].split()]

    if "generate" in ladder:
        succeed("making the input", [sys.executable, "-B", *words("generate")], directory)
    seconds, stats = {}, scratch / "stats.json"
    for engine in *counted_engines(ladder), "tuned":
        note(f"Timing {engine}.")
        options = ["--engine", engine, "--device", "gpu", "--stats", str(stats)]
        succeed(f"--engine {engine}", [program, *words("arguments"), *options], directory)
        seconds[engine] = json.loads(stats.read_text(encoding="utf-8"))["seconds"]["compute"]
    return seconds


def count(rung: Json, kernels: list[Json]) -> int:
    """The count that a rung names, over all kernels or in the one that it names."""
    return sum(kernel[rung["count"]] for kernel in kernels if kernel["name"].endswith(rung.get("kernel", "")))


def improvement(rung: Json, before: list[Json], after: list[Json]) -> str:
    where = f" in `{rung['kernel']}`" if "kernel" in rung else ""
    return f"{rung['count'].replace('_', ' ')}{where}: {count(rung, before):,} → {count(rung, after):,}"


def table(ladder: Json, profiles: dict[str, list[Json]], seconds: dict[str, float]) -> list[str]:
    """In Markdown, as the READMEs have it. The columns of times are there only if there are `seconds`."""
    engines = [*profiles, "tuned"]
    columns = [("engine", "---", [f"`{engine}`" for engine in engines])]
    rungs = {name: ladder["rungs"][name] for name in engines[1:-1]}
    columns.append(("what it adds", "---", ["", *(rung["idea"] for rung in rungs.values()), ""]))
    if seconds:
        columns.append(("time", "--:", [f"{1e3 * seconds[engine]:.2f} ms" for engine in engines]))
        gains = [f"{seconds[old] / seconds[new]:.1f}x" for old, new in zip(engines, engines[1:])]
        columns.append(("gain", "--:", ["", *gains]))
    counts = [
        improvement(rung, profiles[before], profiles[name])
        for before, (name, rung) in zip(engines, rungs.items())
    ]
    columns.append(("the count that it improves", "---", ["", *counts, ""]))
    rows = zip(*([title, rule, *cells] for title, rule, cells in columns))
    return [f"| {' | '.join(row)} |" for row in rows]
