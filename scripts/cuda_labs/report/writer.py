"""Sets report.md on pages, with what the sweep measured in place of its {marks}."""

from __future__ import annotations

import io
import urllib.parse
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from ..assignment import Assignment
from ..errors import Failure, note
from ..student.author import BLANK, Author
from ..sweep.findings import CPU_LABEL, Findings, fastest, listed
from . import inline, markup
from .drawing import GREY, WARNING
from .markup import Block, Kind
from .pages import BODY, SMALL, Pages, Span, Style
from .plot import draw_plot, plot_height
from .tables import CELL, draw_figures, draw_table
from .traffic import explain

INDENT, DEEPEST_LIST = 19, 8


def picture_file(origin: Path, picture: Block) -> Path:
    """Some editors write a space in its name as %20."""
    as_typed = origin.parent / picture.file
    return as_typed if as_typed.is_file() else origin.parent / urllib.parse.unquote(picture.file)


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
        def warn(line: int, problem: str) -> None:
            note(f"{origin}:{line}: warning: {problem}.")

        self.title()
        open_questions = markup.unanswered(text)
        for block in markup.blocks(text, warn):
            if block.kind is Kind.LISTING:
                self.pages.listing(block.text.splitlines())
            elif block.kind is Kind.PARAGRAPH and not block.label and block.text in self.parts:
                self.parts[block.text]()
            else:
                for below, problem in self.problems(block.text, block.kind):
                    warn(block.line + below, problem)
                self.set_block(block, origin)
            if block in open_questions:
                self.pages.paragraph([("Not answered yet.", Style(colour=WARNING))])

    def problems(self, text: str, kind: Kind) -> Iterator[tuple[int, str]]:
        """Each with the number of lines before it."""
        for below, what in inline.not_set(text.replace("|", " ") if kind is Kind.TABLE else text):
            yield below, f"this is printed as it was typed, since the report cannot set {what}"
        for below, mark in inline.marks_in(text):
            if mark not in self.words:
                known = f"{{{mark}}}" in self.parts
                why = "needs a paragraph of its own" if known else "is not a mark that we know"
                yield below, f"{{{mark}}} {why}, so it is printed as it is"

    def set_block(self, block: Block, origin: Path) -> None:
        indent = INDENT * min(block.depth, DEEPEST_LIST)
        if block.kind is Kind.PICTURE:
            self.picture(block, origin)
        elif block.kind is Kind.TABLE:
            (titles, *rows), to_right = markup.table(block.text)
            cells = [[self.spans(title, replace(CELL, bold=True)) for title in titles]]
            cells += [[self.spans(cell, CELL) for cell in row] for row in rows]
            draw_table(self.pages, cells, to_right)
        elif block.kind is Kind.HEADING:
            heading = "".join(words for words, _ in self.spans(block.text)).replace("\n", " ")
            self.pages.heading(heading, 12.5 if block.depth == 1 else 10.5)
        elif block.kind is Kind.RULE:
            self.pages.make_room(12)
            self.pages.rule()
        elif block.kind is Kind.QUOTE:
            for paragraph in block.text.split("\n\n"):
                self.pages.paragraph(self.spans(paragraph, Style(colour=GREY)), indent=indent + INDENT)
        elif block.label:
            label = (block.label, BODY)
            self.pages.paragraph(self.spans(block.text), label, indent, after=4, label_at=indent - INDENT)
        else:
            self.pages.paragraph(self.spans(block.text), indent=indent)

    def spans(self, text: str, style: Style = BODY) -> list[Span]:
        return inline.spans(text.strip(), style, self.words)

    def picture(self, block: Block, origin: Path) -> None:
        from matplotlib.image import imread

        path = picture_file(origin, block)
        try:
            pixels = imread(io.BytesIO(path.read_bytes()), format="any")  # so that Pillow tells the kind
        except (OSError, ValueError, SyntaxError) as error:
            why = getattr(error, "strerror", None) or "it is not a PNG or a JPEG"
            raise Failure(f"{origin}:{block.line}: cannot show {path}: {why}") from None
        self.pages.image(pixels)
        self.pages.paragraph(self.spans(block.text, SMALL))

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
        if not parts:
            self.sentences(["This sweep has no counts of memory traffic."])

    def run(self) -> None:
        """The best shape of the last problem, as its terminal showed it."""
        row = fastest(list(self.findings.problems.values())[-1])
        self.pages.listing([f"$ {row.command}", *map(str.strip, row.output.split("|"))], terminal=True)

    def sentences(self, sentences: list[str]) -> None:
        for sentence in sentences:
            self.pages.paragraph([(sentence, BODY)], after=5)
