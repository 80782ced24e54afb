"""Time an assignment's kernels at the launch shapes that it asks for (make sweep).

Writes sweep.csv and sweep.png. Every run's result is checked, and an interrupted sweep resumes.
"""

from __future__ import annotations

import argparse

from ..errors import Failure, UsageError, note
from ..report.plot import plot_png
from ..student.folder import add_folder_arguments, directory, read_folder
from ..sweep.findings import Findings
from ..sweep.machine import add_machine_arguments, read_machine
from ..sweep.plan import load_plan
from ..sweep.sweep import Settings, run_sweep
from ..written import replace_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder_arguments(parser)
    add_machine_arguments(parser)
    parser.add_argument("--repeats", default="", metavar="N", help="timed runs of each shape (REPEATS=)")
    parser.add_argument("--quick", action="store_true", help="the smaller sizes that the CPU gets (QUICK=1)")
    parser.add_argument("--times-only", action="store_true", help="count no traffic (TIMES_ONLY=1)")


def run(arguments: argparse.Namespace) -> int:
    if arguments.repeats and not (arguments.repeats.isdecimal() and int(arguments.repeats) > 0):
        raise UsageError(f"REPEATS must be a whole number from 1, not {arguments.repeats!r}")
    folder = read_folder(arguments)
    settings = Settings(
        directory("DATA", arguments.data),
        int(arguments.repeats or 0),
        arguments.quick,
        not arguments.times_only,
    )
    plan = load_plan(folder.assignment)
    rows = run_sweep(folder, plan, read_machine(arguments, folder), settings)

    findings = Findings(plan, rows)
    print(*findings.best(), f"The times are in {folder.sweep}.", sep="\n", flush=True)
    try:
        replace_file(folder.plot, plot_png(folder.assignment.section("title"), findings), folder.origin)
        print(f"The plot is {folder.plot}.")
    except Failure as error:
        note(f"There is no new plot: {error}\n`make report` draws it from {folder.sweep}, on any machine.")
    if failed := sum(row.status == "failed" for row in rows):
        raise Failure(f"{failed} of {len(rows)} shapes failed")
    return 0
