"""Write the archive that an assignment asks for, and prove it (make submission).

It makes the report if that is missing. The archive is unpacked elsewhere, built and run before it is written.
"""

from __future__ import annotations

import argparse
from pathlib import Path

from ..errors import Failure, note
from ..files import check_writable
from ..handin.archives import pack
from ..handin.constants import code_digest
from ..report.drawing import require_matplotlib
from ..report.report import is_ours, is_outdated, make_report, report_path, warn_of_questions
from ..student.author import BLANK, Author, add_author_arguments, read_author
from ..student.folder import Folder, add_folder_arguments, directory, read_folder
from ..submission.contents import gather, load_rules, protect_own_archive
from ..submission.proof import Disproved, prove
from ..sweep.machine import Hardware, add_machine_arguments, read_machine
from ..sweep.plan import load_plan
from ..sweep.results import read_results
from ..sweep.sweep import Settings, run_sweep
from ..written import replace_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder_arguments(parser)
    add_author_arguments(parser)
    add_machine_arguments(parser)
    parser.add_argument("--anyway", action="store_true", help="write it even if the proof fails (ANYWAY=1)")


def run(arguments: argparse.Namespace) -> int:
    folder, author, data = read_folder(arguments), read_author(arguments), directory("DATA", arguments.data)
    machine, rules = read_machine(arguments, folder), load_rules(folder.assignment)
    if machine.choice == "gpu" and not machine.gpu:
        raise Failure(f"no GPU ({machine.why_no_gpu}); without DEVICE=gpu, the archive is proved on the CPU")
    files = gather(rules, folder, author, machine.built / "handin")
    archive = folder.results / rules.archive.format(name=author.name)
    folder.results.mkdir(parents=True, exist_ok=True)
    check_writable(archive)
    if not folder.source:
        protect_own_archive(archive, files)

    report = _report(folder, author, machine, data)
    files[report.name] = report.read_bytes()
    if not files[report.name].startswith(b"%PDF"):
        raise Failure(f"{report} is not a PDF")
    inside = rules.folder.format(name=author.name)
    content = pack(archive.name, inside, files)
    proved = False
    try:
        for sentence in prove(archive.name, content, folder, machine.device, data):
            print(sentence, flush=True)
        proved = True
    except Disproved as error:
        if not arguments.anyway:
            raise Failure(f"{error}\n{archive} was not written. ANYWAY=1 writes it all the same.") from None
        note(f"warning: {error}")
    replace_file(archive, content, folder.origin)
    names = "\n".join(f"    {Path(inside, name)}" for name in files)
    if not folder.source:
        print(f"{archive} holds our worked solution, not your own code:\n{names}")
        print("To hand in your own code, add SRC=DIR.", flush=True)
    elif proved:
        print(f"Hand in {archive}. It holds:\n{names}", flush=True)
    else:
        print(f"{archive} is written, though it has not passed. It holds:\n{names}", flush=True)
    if rules.headed and not author.professor:
        note(f'warning: its files say "Professor: {BLANK}". Run this again with PROFESSOR="...".')
    return 0


def _report(folder: Folder, author: Author, machine: Hardware, data: Path | None) -> Path:
    path = report_path(folder, author)
    if (
        folder.source
        and (placed := folder.source / path.name).is_file()
        and placed.resolve() != path.resolve()
    ):
        print(f"The report is {placed}, as it stands.", flush=True)
        if is_outdated(placed, folder, author):
            note(f"warning: the sweep, the text or the heading has changed since {placed} was made.")
        return placed
    if not path.is_file() and not folder.sweep.is_file():
        note(f"There is no {path} and no {folder.sweep}, so the sweep comes first.")
        require_matplotlib()
        run_sweep(folder, load_plan(folder.assignment), machine, Settings(data))
    if not path.is_file() or is_outdated(path, folder, author):
        print(f"Made {make_report(folder, author)}: read it first.", flush=True)
    else:
        print(f"The report is {path}, as it stands.", flush=True)
        if is_ours(path):
            warn_of_questions(folder)
    if is_ours(path) and folder.sweep.is_file():
        _warn_of_sweep(folder, machine)
    return path


def _warn_of_sweep(folder: Folder, machine: Hardware) -> None:
    plan = load_plan(folder.assignment)
    rows = read_results(folder.sweep, plan)
    code = code_digest(folder.source or machine.built / "handin", plan.swept_constants)
    if any(row.fingerprint and not row.fingerprint.startswith(f"code-{code}") for row in rows):
        note(f"warning: {folder.sweep} was measured on other code than this archive holds ({rows[0].code}).")
    if any(row.device == "cpu" for row in rows):
        note("warning: the report's times are from the CPU. `sbatch submit.sh sweep` measures on a GPU.")
