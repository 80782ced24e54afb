"""Sets a table on the pages: the sweep's figures, or one that a student has typed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..sweep.findings import TextTable
from .drawing import PAPER, RULE
from .pages import COLUMN, MARGIN, SMALL, Pages, Span, Style, span_width, wrap

CELL = Style(8.5)
GAP, STEP, PADDING = 10, 11, 4
Cell = list[Span]


def draw_figures(pages: Pages, table: TextTable) -> None:
    def cell(text: str, bold: bool) -> Cell:
        return [(text, replace(CELL, bold=bold))]

    # A figure is never broken over two lines, but a title may be.
    rows = [
        [cell(text.replace(" ", "\u00a0"), (row, column) in table.bold) for column, text in enumerate(texts)]
        for row, texts in enumerate(table.rows)
    ]
    titles = [cell(title, True) for title in table.header]
    draw_table(pages, [titles, *rows], [True] * len(titles), table.caption)


def draw_table(pages: Pages, rows: list[list[Cell]], to_right: Sequence[bool], caption: str = "") -> None:
    """The first row has the titles. Cells wrap at spaces, and if that is not enough, the type shrinks."""
    room = COLUMN - GAP * len(to_right)
    columns = list(zip(*rows))
    least = [max(map(_longest_word, cells)) for cells in columns]
    whole = [max(map(span_width, cells)) for cells in columns]
    if sum(least) > room:
        scale = room / sum(least)
        rows = [
            [[(text, replace(s, size=s.size * scale)) for text, s in cell] for cell in row] for row in rows
        ]
        widths = [scale * width for width in least]
    elif sum(whole) > room:
        share = (room - sum(least)) / (sum(whole) - sum(least))
        widths = [low + share * (high - low) for low, high in zip(least, whole)]
    else:
        widths = [width + (room - sum(whole)) / len(whole) for width in whole]

    wrapped = [[wrap(cell, width + GAP / 4) for cell, width in zip(row, widths)] for row in rows]
    heights = [STEP * max(map(len, row)) + PADDING for row in wrapped]
    pages.make_room(min(sum(heights), 330) + 18)
    if caption:
        pages.paragraph([(caption, SMALL)], after=3)
    for number, (row, height) in enumerate(zip(wrapped, heights)):
        pages.make_room(height)
        if number == 0:
            pages.fill(pages.y, height, PAPER)
        left = MARGIN + GAP / 2
        for lines, width, right in zip(row, widths, to_right):
            for place, line in enumerate(lines):
                ink = [*line[:-1], *((text.rstrip(" "), style) for text, style in line[-1:])]
                start = left + width - span_width(ink) if right else left
                pages.put_line(start, pages.y - 10.5 - STEP * place, ink)
            left += width + GAP
        pages.y -= height
        pages.fill(pages.y, 0.4, RULE)
    pages.space(12)


def _longest_word(cell: Cell) -> float:
    return max((span_width([(word, style)]) for text, style in cell for word in text.split(" ")), default=0)
