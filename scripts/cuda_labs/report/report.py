"""The report's PDF: making it, and telling whether it is ours and up to date."""

from __future__ import annotations

import hashlib
import re
import shlex
import warnings
from pathlib import Path

from ..errors import Failure, note
from ..files import check_writable
from ..student.author import Author
from ..student.folder import Folder
from ..sweep.findings import CPU_LABEL, Findings, listed
from ..sweep.plan import load_plan
from ..sweep.results import read_results
from ..text import read_text
from ..written import replace_file
from . import markup
from .drawing import require_matplotlib
from .writer import Writer, picture_file

# A comment at the end of our PDFs says what each was made from. Saving from another program displaces it.
STAMP = re.compile(rb"%cuda-labs (\w+)\nstartxref\n\d+\n%%EOF\n\Z")


def report_path(folder: Folder, author: Author) -> Path:
    return folder.results / str(folder.assignment.section("report")["file"]).format(name=author.name)


def is_ours(path: Path) -> bool:
    return STAMP.search(path.read_bytes()) is not None


def is_outdated(path: Path, folder: Folder, author: Author) -> bool:
    """Whether we made this PDF, and from another sweep, text or heading than there is now."""
    stamp = STAMP.search(path.read_bytes())
    return bool(stamp and folder.sweep.is_file() and stamp[1] != _recipe(folder, author))


def _recipe(folder: Folder, author: Author) -> bytes:
    parts = (folder.sweep.read_bytes(), folder.report_text.read_bytes(), author.team, author.professor)
    recipe = hashlib.sha256(repr(parts).encode())
    for block in markup.blocks(read_text(folder.report_text)):
        if block.kind is markup.Kind.PICTURE and (path := picture_file(folder.report_text, block)).is_file():
            recipe.update(path.read_bytes())
    return recipe.hexdigest()[:16].encode()


def make_report(folder: Folder, author: Author) -> Path:
    assignment, path = folder.assignment, report_path(folder, author)
    if not folder.sweep.is_file():
        raise Failure(
            f"there is no {folder.sweep} yet: run `make sweep`, or `sbatch submit.sh sweep` on a cluster"
        )
    check_writable(path)
    plan = load_plan(assignment)
    findings = Findings(plan, read_results(folder.sweep, plan))
    text = read_text(folder.report_text)
    if folder.source and any(row.code == plan.our_code for row in findings.rows):
        note(f"warning: {folder.sweep} times our code, not yours. `make sweep` with SRC= measures yours.")
    require_matplotlib()

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        writer = Writer(assignment, author, findings)
        writer.write(text, folder.report_text)
        pdf = writer.pages.pdf(assignment.section("title"), "; ".join(author.team))
    missing = {match[1] for w in caught if (match := re.match(r"Glyph (\d+)", str(w.message)))}
    if missing:
        note(f"The report's font has only a box for {listed(chr(int(code)) for code in sorted(missing))}.")

    body, keyword, end = pdf.rpartition(b"startxref")
    replace_file(path, body + b"%cuda-labs " + _recipe(folder, author) + b"\n" + keyword + end, folder.origin)
    if findings.on_cpu:
        note(f"The report says: {CPU_LABEL}.")
    for remark in findings.left_out():
        note(f"The report says: {remark}")
    warn_of_questions(folder)
    return path


def warn_of_questions(folder: Folder) -> None:
    if questions := [heading.text for heading in markup.unanswered(read_text(folder.report_text))]:
        note("\n    ".join(["warning: the report does not answer these questions yet:", *questions]))
        if folder.source and folder.report_text.parent != folder.source:
            copy = shlex.join(["cp", str(folder.report_text), str(folder.source)])
            note(f"Write your answers into a copy of its text: {copy}")
        else:
            note(f"Write each answer under its heading in {folder.report_text}.")
