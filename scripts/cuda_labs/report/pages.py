"""Sets headings, paragraphs, listings and pictures on US Letter pages. Lengths are in points."""

from __future__ import annotations

import functools
import io
import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from .drawing import GREY, INK, PAPER, RULE, WARNING, literal, new_figure

WIDTH, HEIGHT, MARGIN = 612, 792, 64
COLUMN = WIDTH - 2 * MARGIN
LEADING = 1.45


@dataclass(frozen=True)
class Style:
    size: float = 9.5
    bold: bool = False
    italic: bool = False
    code: bool = False
    colour: str = INK
    link: str | None = None


BODY = Style()
SMALL = Style(size=8, colour=GREY)
Span = tuple[str, Style]


@functools.cache
def _font(style: Style) -> Any:
    from matplotlib.font_manager import FontProperties

    family = "DejaVu Sans Mono" if style.code else "DejaVu Sans"
    weight = "bold" if style.bold else "normal"
    slant = "oblique" if style.italic else "normal"
    size = style.size * (0.95 if style.code else 1)
    return FontProperties(family=[family], size=size, weight=weight, style=slant)


@functools.cache
def _width(text: str, style: Style) -> float:
    from matplotlib.textpath import text_to_path

    # matplotlib measures ink, so two bars stand around the text to make its spaces count.
    widths = [
        text_to_path.get_text_width_height_descent(s, _font(style), False)[0] for s in (f"|{text}|", "||")
    ]
    return float(widths[0] - widths[1])


def span_width(spans: Sequence[Span]) -> float:
    return sum(_width(text, style) for text, style in spans if text != "\n")


def wrap(spans: Sequence[Span], room: float) -> list[list[Span]]:
    """Breaks at spaces, but not in `G = 5` or `2 ms`; and inside a word only if it is wider than a line."""
    words: list[list[Span]] = [[]]
    for text, style in spans:
        if text == "\n":
            words += [[(text, style)], []]
            continue
        for piece in re.findall(r"[^ ]+(?: [=×] [^ ]+| ms\b[^ ]*)* *| +", text):
            words[-1].append((piece, style))
            if piece.endswith(" "):
                words.append([])
    lines: list[list[Span]] = [[]]
    for word in words:
        if word and word[0][0] == "\n":
            lines.append([])
            continue
        letters = [[(letter, style)] for text, style in word for letter in text]
        for part in [word] if span_width(word) <= room else letters:
            ink = [(text.rstrip(" "), style) for text, style in part]
            if lines[-1] and span_width(lines[-1] + ink) > room + 0.01:
                lines.append([])
            lines[-1] += part
    return [
        [("".join(text for text, _ in run), style) for style, run in itertools.groupby(line, lambda s: s[1])]
        for line in lines
    ]


class Pages:
    def __init__(self, footer: str, warning: str) -> None:
        """`warning` stands at the top of every page."""
        self.footer, self.warning = footer, warning
        self.pages: list[Any] = []
        self.heading_due: list[Span] = []  # held back, so that it goes on the page of what follows it
        self._new_page()

    def _new_page(self) -> None:
        self.pages.append(new_figure(WIDTH, HEIGHT))
        self.y: float = HEIGHT - MARGIN
        self._put(MARGIN, HEIGHT - 42, self.warning, Style(bold=True, colour=WARNING))
        self._put(MARGIN, 36, wrap([(self.footer, SMALL)], COLUMN - 30)[0][0][0], SMALL)
        self._put(WIDTH - MARGIN, 36, str(len(self.pages)), SMALL, "right")

    def _put(self, x: float, y: float, text: str, style: Style, align: str = "left") -> None:
        look = {"fontproperties": _font(style), "color": style.colour, "ha": align, "url": style.link}
        self.pages[-1].text(x / WIDTH, y / HEIGHT, literal(text), **look)

    def fill(self, top: float, height: float, colour: str) -> None:
        from matplotlib.patches import Rectangle

        corner = MARGIN / WIDTH, (top - height) / HEIGHT
        self.pages[-1].add_artist(Rectangle(corner, COLUMN / WIDTH, height / HEIGHT, color=colour, lw=0))

    def put_line(self, x: float, y: float, line: Sequence[Span]) -> None:
        for text, style in line:
            self._put(x, y, text, style)
            x += _width(text, style)

    def make_room(self, height: float) -> None:
        heading, self.heading_due = self.heading_due, []
        if self.y - height - 34 * len(heading) < MARGIN and self.y < HEIGHT - MARGIN:
            self._new_page()
        for span in heading:
            self.y -= 8
            self.paragraph([span], after=4)

    def heading(self, text: str, size: float) -> None:
        self.heading_due.append((text, Style(size, bold=True)))

    def paragraph(
        self,
        spans: Sequence[Span],
        label: Span | None = None,
        indent: float = 0,
        after: float = 7,
        label_at: float = 0,
    ) -> None:
        """`label` stands in the indent of the first line."""
        size = max((style.size for _, style in spans), default=BODY.size)
        lines = wrap(spans, COLUMN - indent)
        for number, line in enumerate(lines):
            # Neither a first nor a last line is left alone on a page.
            self.make_room(size * LEADING * (2 if number in (0, len(lines) - 2) else 1))
            if label and number == 0:
                self._put(MARGIN + label_at, self.y - size, *label)
            self.put_line(MARGIN + indent, self.y - size, line)
            self.y -= size * LEADING
        self.y -= after

    def space(self, height: float) -> None:
        self.y -= height

    def rule(self) -> None:
        self.fill(self.y, 0.7, RULE)
        self.y -= 6

    def listing(self, text: Sequence[str], terminal: bool = False) -> None:
        style = Style(8.5, code=True, colour=PAPER if terminal else INK)
        lines = [line for source in text for line in wrap([(source.expandtabs(), style)], COLUMN - 20)]
        step, padding, most = 12, 8, 50
        for start in range(0, len(lines), most):
            part = lines[start : start + most]
            height = step * len(part) + 2 * padding
            self.make_room(height)
            self.fill(self.y, height, INK if terminal else PAPER)
            for number, line in enumerate(part):
                self.put_line(MARGIN + 10, self.y - padding - 9 - step * number, line)
            self.y -= height + 10

    def picture(self, height: float, draw: Callable[[Any, tuple[float, float, float]], None]) -> None:
        """`draw` gets the page, and the left edge, bottom edge and width of its place."""
        self.make_room(height)
        draw(self.pages[-1], (MARGIN, self.y - height, COLUMN))
        self.y -= height + 10

    def image(self, pixels: Any) -> None:
        """A screenshot is set at 96 pixels an inch, or smaller if it must be."""
        rows, columns = pixels.shape[:2]
        scale = min(0.75, COLUMN / columns, (HEIGHT - 2 * MARGIN) * 0.7 / rows)

        def draw(page: Any, place: tuple[float, float, float]) -> None:
            size = scale * columns / WIDTH, scale * rows / HEIGHT
            axes = page.add_axes((place[0] / WIDTH, place[1] / HEIGHT, *size))
            axes.imshow(
                pixels, cmap="gray", vmin=0, vmax=255 if pixels.itemsize == 1 else 1, interpolation="none"
            )
            axes.set_axis_off()

        self.picture(scale * rows, draw)
        self.y += 6

    def pdf(self, title: str, author: str) -> bytes:
        from matplotlib.backends.backend_pdf import PdfPages

        self.make_room(0)
        content = io.BytesIO()
        with PdfPages(content, metadata={"Title": title, "Author": author, "Creator": "CUDA Labs"}) as file:
            for page in self.pages:
                file.savefig(page)
        return content.getvalue()
