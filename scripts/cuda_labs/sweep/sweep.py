"""Measures every shape of every problem, and saves each at once, so that a later run can go on."""

from __future__ import annotations

import contextlib
import datetime
import fcntl
import os
import shlex
import socket
import statistics
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from ..assignment import ROOT
from ..errors import Failure, note
from ..files import check_writable, scratch_directory
from ..handin.constants import code_digest
from ..handin.sources import is_tools
from ..student.folder import Folder
from ..written import set_aside
from .copies import Copies
from .counting import add_counts
from .findings import figure
from .inputs import find_input
from .machine import Hardware
from .own_code import OwnCode
from .own_experiment import OwnExperiment
from .plan import Problem, Shape, SweepPlan
from .results import Timing, read_results, save_row
from .subject import OurProgram, Refused, Sample, Subject, Wrong, require_time

SLOW_SECONDS = 10


@dataclass(frozen=True)
class Settings:
    data: Path | None = None
    repeats: int | None = None
    quick: bool = False
    counts: bool = True


def run_sweep(folder: Folder, plan: SweepPlan, machine: Hardware, settings: Settings) -> list[Timing]:
    if folder.source and not plan.swept_constants:
        raise Failure('SRC= cannot be swept: "sweep" in assignment.json has no "constants" or "experiment"')
    # A starter works wherever it is unpacked. Inside a job, CPU times would pass for GPU times.
    cpu_will_do = is_tools(ROOT) and machine.choice == "auto" and "SLURM_JOB_ID" not in os.environ
    if not machine.gpu and machine.choice != "cpu" and not cpu_will_do:
        raise Failure(_no_gpu(folder, machine, settings))
    problems = plan.quick_problems if settings.quick or not machine.gpu else plan.problems
    if not machine.gpu:
        note("Sweeping on the CPU: these times say nothing about a GPU.")
    if problems is not plan.problems:
        note("This is the quick sweep, at smaller sizes than the assignment asks for.")
    folder.results.mkdir(parents=True, exist_ok=True)
    check_writable(folder.sweep)

    with (
        _alone_in(folder.results),
        scratch_directory() as scratch,
        _subject(folder, plan, machine, scratch) as subject,
    ):
        inputs = {
            problem.name: find_input(folder.assignment, problem, settings.data, scratch)
            for problem in problems
        }
        code = code_digest(subject.sources, plan.swept_constants)
        blanks = {
            name: Timing(
                problem=name,
                shape=(),
                status="ok",
                program=plan.program,
                input=source.description or subject.input,
                device=machine.gpu or "cpu",
                host=socket.gethostname(),
                code=subject.code,
                fingerprint=f"code-{code}-input-{source.digest}",
            )
            for name, source in inputs.items()
        }
        repeats = settings.repeats or plan.repeats
        rows = _earlier_rows(folder.sweep, plan, blanks)
        # A student's program times the CPU and checks itself anew in each run, which can take minutes.
        once_if_slow = bool(folder.source and plan.experiment and not settings.repeats)
        enough = 1 if once_if_slow else repeats
        done = {key for key, row in rows.items() if row.status == "refused" or row.runs >= enough}
        wanted = [(problem, shape) for problem in problems for shape in problem.shapes()]
        todo = [(problem, shape) for problem, shape in wanted if (problem.name, shape) not in done]
        if not todo:
            note(f"{folder.sweep} is complete. Remove it to measure again.")
        elif len(todo) < len(wanted):
            note(f"Resuming: {folder.sweep} has {len(wanted) - len(todo)} of the {len(wanted)} shapes.")

        warm: set[str] = set()
        for number, (problem, shape) in enumerate(todo, len(wanted) - len(todo) + 1):
            row = replace(blanks[problem.name], shape=shape, date=datetime.date.today().isoformat())
            runs = repeats if problem.name in warm else repeats + 1
            try:
                samples = [subject.measure(problem, shape, inputs[problem.name].path)]
                if not (once_if_slow and samples[0].wall > SLOW_SECONDS):
                    samples += [
                        subject.measure(problem, shape, inputs[problem.name].path) for _ in range(runs - 1)
                    ]
                warm.add(problem.name)
                row = _summarise(row, samples[-repeats:], plan)
            except (Refused, Wrong) as error:
                row = replace(
                    row, status="refused" if isinstance(error, Refused) else "failed", note=str(error)
                )
            rows[problem.name, shape] = row
            save_row(folder.sweep, plan, row)
            note(f"[{number}/{len(wanted)}] {_progress(plan, problem, row)}")
        if settings.counts:
            add_counts(folder, plan, list(rows.values()), subject.sources, scratch)
    return list(rows.values())


def _subject(
    folder: Folder, plan: SweepPlan, machine: Hardware, scratch: Path
) -> AbstractContextManager[Subject]:
    if not folder.source:
        return contextlib.closing(OurProgram(plan, machine, scratch))
    copies = Copies(folder.assignment, plan, folder.source, machine.device, scratch)
    if plan.experiment:
        return contextlib.nullcontext(OwnExperiment(copies, plan.experiment))
    return contextlib.nullcontext(OwnCode(copies))


def _no_gpu(folder: Folder, machine: Hardware, settings: Settings) -> str:
    values = {
        "DATA": settings.data,
        "SRC": folder.source if folder.source != Path() else None,
        "RESULTS": folder.results if folder.results != Path() else None,
        "REPEATS": settings.repeats,
        "QUICK": 1 if settings.quick else None,
    }
    words = "".join(f" {name}={shlex.quote(str(value))}" for name, value in values.items() if value)
    advice, command = "On a cluster, run", "sbatch submit.sh sweep"
    if "SLURMD_NODENAME" in os.environ:
        advice = "Ask for one with --gres=gpu:1, as this does"
    elif "SLURM_JOB_ID" in os.environ:
        advice, command = "The shell of salloc is still on the login node, so run", "srun make sweep"
    return (
        f"no GPU ({machine.why_no_gpu}). {advice}:\n    {command}{words}\n"
        "DEVICE=cpu sweeps on the CPU, whose times say nothing about a GPU."
    )


@contextlib.contextmanager
def _alone_in(directory: Path) -> Iterator[None]:
    """Two sweeps at once would overwrite each other's rows. Where the file system has no locks, we go on."""
    handle = os.open(directory, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Failure(
                f"another sweep is running in {directory.resolve()}; RESULTS=DIR names another place"
            ) from None
        except OSError:
            pass
        yield
    finally:
        os.close(handle)


def _earlier_rows(path: Path, plan: SweepPlan, blanks: dict[str, Timing]) -> dict[tuple[str, Shape], Timing]:
    """Those of an interrupted sweep. Times from another device, code or input are never mixed with ours."""
    if not path.exists():
        return {}
    try:
        rows = read_results(path, plan)
    except Failure as error:
        note(f"{error}\nIt is kept as {set_aside(path)}, and the sweep starts afresh.")
        return {}
    for row in rows:
        if other := _other_origin(row, blanks.get(row.problem)):
            note(f"{path} is from {other}. It is kept as {set_aside(path)}, and the sweep starts afresh.")
            return {}
    return {(row.problem, row.shape): row for row in rows}


def _other_origin(row: Timing, blank: Timing | None) -> str:
    if blank is None:
        return "other sizes"
    if row.device != blank.device:
        return f"another device ({row.device})"
    return "other code or input" if row.fingerprint != blank.fingerprint else ""


def _summarise(row: Timing, samples: list[Sample], plan: SweepPlan) -> Timing:
    times = sorted(samples, key=lambda sample: sample.seconds["compute"])
    ms = {"min": 1000 * times[0].seconds["compute"], "max": 1000 * times[-1].seconds["compute"]}
    for name, key in {"median": "compute", **{name: name for name in plan.also}}.items():
        if all(key in sample.seconds for sample in samples):
            ms[name] = 1000 * statistics.median(sample.seconds[key] for sample in samples)
    require_time(ms["median"] / 1000)
    middle = times[len(times) // 2]
    return replace(
        row,
        runs=len(samples),
        ms=ms,
        grid="x".join(map(str, middle.grid)),
        note=middle.remark,
        command=middle.command,
        output=" | ".join(middle.stdout.splitlines()),
    )


def _progress(plan: SweepPlan, problem: Problem, row: Timing) -> str:
    start = f"{problem.name}, {plan.describe(row.shape)}"
    if row.status == "ok":
        time = f"{figure(row.median)} ms ({figure(row.ms['min'])} to {figure(row.ms['max'])})"
        return f"{start}: {time}; {row.note}" if row.note else f"{start}: {time}"
    if row.status == "refused":
        return f"{start}: skipped, as it is refused: {row.note}"
    return f"{start}: FAILED: {row.note}"
