"""The report: an assignment's report.md, with what the sweep measured in place of its {marks}."""

from __future__ import annotations

import hashlib
import io
import re
import shlex
import urllib.parse
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..assignment import Assignment
from ..errors import Failure, note
from ..files import check_writable
from ..student.author import BLANK, Author
from ..student.folder import Folder
from ..sweep.findings import CPU_LABEL, Findings, fastest, listed
from ..sweep.plan import load_plan
from ..sweep.results import read_results
from ..text import read_text
from ..written import replace_file
from . import markup
from .drawing import GREY, WARNING, require_matplotlib
from .pages import BODY, SMALL, Pages, Span, Style
from .plot import draw_plot, plot_height
from .tables import CELL, draw_figures, draw_table
from .traffic import explain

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
    for kind, text in markup.blocks(read_text(folder.report_text)):
        if kind == "!" and (path := _picture_file(folder.report_text, text)).is_file():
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
    if folder.source and any(row.code.endswith("course engine") for row in findings.rows):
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
    for remark in ([CPU_LABEL + "."] if findings.on_cpu else []) + findings.left_out():
        note(f"The report says: {remark}")
    warn_of_questions(folder)
    return path


def warn_of_questions(folder: Folder) -> None:
    if questions := markup.unanswered(read_text(folder.report_text)):
        note("\n    ".join(["warning: the report does not answer these questions yet:", *questions]))
        if folder.source and folder.report_text.parent != folder.source:
            copy = shlex.join(["cp", str(folder.report_text), str(folder.source)])
            note(f"Write your answers into a copy of its text: {copy}")
        else:
            note(f"Write each answer under its heading in {folder.report_text}.")


def _picture_file(origin: Path, text: str) -> Path:
    name = markup.picture(text)[1]
    return next(filter(Path.is_file, [origin.parent / name]), origin.parent / urllib.parse.unquote(name))


class Writer:
    def __init__(self, assignment: Assignment, author: Author, findings: Findings) -> None:
        self.assignment, self.author, self.findings = assignment, author, findings
        self.settings = assignment.section("report")
        self.pages = Pages(
            f"{assignment.section('title')} · {author.name}", CPU_LABEL if findings.on_cpu else ""
        )
        self.words = {
            "name": author.name,
            "card": findings.card,
            "host": findings.each("host"),
            "input": findings.each("input"),
            "best": " ".join(findings.best()),
            "effects": " ".join(findings.effects()),
            "verdict": findings.verdict(self.settings.get("expected", {})),
        }
        # Marks that stand alone in their paragraph.
        self.parts: dict[str, Callable[[], None]] = {
            "{setup}": self.setup,
            "{plot}": self.plot,
            "{table}": self.table,
            "{counts}": self.counts,
            "{run}": self.run,
            "{best}": lambda: self.sentences(findings.best()),
            "{effects}": lambda: self.sentences(findings.effects()),
        }

    def write(self, text: str, origin: Path) -> None:
        self.title()
        open_questions = markup.unanswered(text)
        for kind, content in markup.blocks(text):
            if kind == "```":
                self.pages.listing(content.splitlines())
            elif kind == "!":
                self.picture(content, origin)
            elif kind == "|":
                rows, to_right = markup.table(content)
                styles = [replace(CELL, bold=True)] + [CELL] * len(rows)
                cells = [
                    [self.spans(cell, origin, style) for cell in row] for row, style in zip(rows, styles)
                ]
                draw_table(self.pages, cells, to_right)
            elif kind.startswith("#"):
                heading = "".join(words for words, _ in self.spans(content, origin))
                self.pages.heading(heading, 12.5 if kind == "#" else 10.5)
                if content in open_questions:
                    self.pages.paragraph([("Not answered yet.", Style(colour=WARNING))])
            elif kind:
                label = kind if kind[0].isdigit() else "•"
                self.pages.paragraph(self.spans(content, origin), (label, BODY), indent=16, after=4)
            elif content in self.parts:
                self.parts[content]()
            else:
                self.pages.paragraph(self.spans(content, origin))

    def spans(self, text: str, origin: Path, style: Style = BODY) -> list[Span]:
        """Marks are filled in last, so that nothing in a name or a cell is taken for markup."""

        def fill(mark: re.Match[str]) -> str:
            if mark[1] not in self.words:
                why = (
                    "needs a paragraph of its own" if mark[0] in self.parts else "is not a mark that we know"
                )
                note(f"{origin}: {mark[0]} {why}, so it is printed as it is.")
            return self.words.get(mark[1], mark[0])

        spans: list[Span] = []
        for index, piece in enumerate(re.split(r"(`[^`]+`|\*\*\S.*?\*\*)", text)):
            if index % 2 == 0:
                spans.append((re.sub(r"\{([a-z]+)\}", fill, piece), style))
            elif piece.startswith("`"):
                spans.append((piece[1:-1], replace(style, code=True)))
            else:
                spans += self.spans(piece[2:-2], origin, replace(style, bold=True))
        return spans

    def picture(self, text: str, origin: Path) -> None:
        from matplotlib.image import imread

        path = _picture_file(origin, text)
        try:
            pixels = imread(io.BytesIO(path.read_bytes()), format="any")  # so that Pillow tells the kind
        except (OSError, ValueError, SyntaxError) as error:
            why = getattr(error, "strerror", None) or "it is not a PNG or a JPEG"
            raise Failure(f"{origin}: cannot show {path}: {why}") from None
        self.pages.image(pixels)
        self.pages.paragraph(self.spans(markup.picture(text)[0], origin, SMALL))

    def title(self) -> None:
        heading = self.author.heading(self.assignment)
        self.pages.paragraph([(heading.pop("Project"), Style(19, bold=True))], after=2)
        if heading["Professor"] == BLANK and not self.assignment.section("handin").get("headed"):
            del heading["Professor"]
        if not self.author.partners:
            heading = {key.replace("Names", "Name"): value for key, value in heading.items()}
        self.facts(heading)
        self.pages.rule()

    def facts(self, facts: dict[str, str]) -> None:
        for label, value in facts.items():
            if value:
                self.pages.paragraph([(value, BODY)], (label, Style(colour=GREY)), indent=62, after=1)
        self.pages.space(7)

    def setup(self) -> None:
        findings = self.findings
        runs = listed(sorted(row.runs for row in findings.timed))
        self.facts(
            {
                "Card": "none: the kernels ran on the CPU" if findings.on_cpu else findings.card,
                "Host": findings.each("host"),
                "Measured": findings.each("date"),
                "Problem": "; ".join(findings.problems),
                "Input": findings.each("input"),
                "Code": findings.each("code"),
                "Method": f"Timed runs of each shape: {runs}. Every result was checked.",
            }
        )

    def plot(self) -> None:
        self.pages.picture(
            plot_height(self.findings), lambda page, place: draw_plot(page, place, self.findings)
        )

    def table(self) -> None:
        for table in self.findings.tables(self.settings.get("ratios", {})):
            draw_figures(self.pages, table)
        self.sentences(self.findings.left_out())

    def counts(self) -> None:
        parts = list(explain(self.findings))
        for table, sentences in parts:
            draw_figures(self.pages, table)
            self.sentences([" ".join(sentences)])
        self.sentences(["This sweep has no counts of memory traffic."] * (not parts))

    def run(self) -> None:
        """The best shape of the last problem, as its terminal showed it."""
        row = fastest(list(self.findings.problems.values())[-1])
        self.pages.listing([f"$ {row.command}", *map(str.strip, row.output.split("|"))], terminal=True)

    def sentences(self, sentences: list[str]) -> None:
        for sentence in sentences:
            self.pages.paragraph([(sentence, BODY)], after=5)
