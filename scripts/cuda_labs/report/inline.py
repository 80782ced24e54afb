"""Markdown within a paragraph: code, bold, italics, links and line breaks.

Where Markdown would eat the signs of a formula or a CUDA name, as in 2*N*N and __global__, they stay.
"""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from dataclasses import replace

from .drawing import GREY, LINK
from .pages import Span, Style

CODE = r"``(?:[^`]|`(?!`))+``|`[^`]+`"
TARGET = r'\((?P<target><[^>]+>|(?:[^()]|\([^()]*\))+?)(?: +"[^"]*")?\)'
INSIDE = r"(?:`[^`]*`|\\.|[^`\\])+?"
FORMS = {
    "code": CODE,
    "newline": r"(?: {2,}|\\)\n\s*|\s*<br ?/?>\s*",
    "escaped": r"\\[!-/:-@\[-`{-~]",
    "entity": r"&#?\w+;",
    "link": rf"(?<![\w\]!])\[(?P<words>[^\[\]]+)\]{TARGET}",
    "address": r"<https?://[^\s>]+>|https?://[^\s<>]*[^\s<>.,;:)*]",
    "bold": rf"(?<![\w*])\*\*(?!\s){INSIDE}(?<!\s)\*\*(?!\*)"
    r"|(?<!\w)__(?![a-z]+__)[^\s_][^_]*(?<!\s)__(?!\w)",
    "italic": rf"(?<![\w*)\]])\*(?![\s*]){INSIDE}(?:(?<![\s*])|(?<=\S\*\*))\*(?![\w*(])"
    rf"|(?<!\w)_(?![\s_]){INSIDE}(?<![\s_])_(?!\w)",
    "mark": r"\{[a-z]+\}",
}
FORM = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in FORMS.items()), re.DOTALL)
TAGS = "a|b|i|u|p|em|strong|code|pre|sub|sup|img|div|span|center|table|ul|ol|details|h[1-6]"
NOT_SET = {
    r"\$\$|\$(?=\S)[^$\n]*[^\s$]\$(?!\d)|\\\(.*?\\\)": "a formula in TeX",
    rf"</(?:{TAGS})>|<img\b": "HTML",
    r"~~\S.*?~~": "struck-out text",
    r"\[\^\w+\]": "a footnote",
    r"(?m)^ *\[[^\]^]+\]: +\S|(?<![\w\]])\[[^\[\]]+\]\[\w*\]": "a link by reference",
    r"!\[[^\]]*\]\(": "a picture outside a paragraph",
    r"(?m)\A *\|.*\|[ \t]*$|^.* \| .*\n.* \| .*$": "a table with no line of |---|---| under its titles",
    r"(?m)^#{2,}\w|\A#[A-Z]": "a heading without a space after its #",
}


def spans(text: str, style: Style, marks: dict[str, str]) -> list[Span]:
    """What stands in place of a {mark} is never taken for markup."""
    found_spans: list[Span] = []
    position = 0
    for found in FORM.finditer(text):
        found_spans.append((re.sub(r"[ \t\n]+", " ", text[position : found.start()]), style))
        found_spans += _set(found, style, marks)
        position = found.end()
    found_spans.append((re.sub(r"[ \t\n]+", " ", text[position:]), style))
    return [span for span in found_spans if span[0]]


def _set(found: re.Match[str], style: Style, marks: dict[str, str]) -> list[Span]:
    text = found[0]
    if found["code"]:
        return [(" ".join(text.strip("`").split()), replace(style, code=True))]
    if found["bold"]:
        return spans(text[2:-2], replace(style, bold=True), marks)
    if found["italic"]:
        return spans(text[1:-1], replace(style, italic=True), marks)
    if found["address"]:
        return [(text.strip("<>"), replace(style, colour=LINK, link=text.strip("<>")))]
    if found["link"]:
        address = found["target"].strip("<>")
        words = spans(found["words"], replace(style, colour=LINK, link=address), marks)
        # On paper, the words alone would lead nowhere.
        return (
            words if found["words"] == address else [*words, (f" ({address})", replace(style, colour=GREY))]
        )
    if found["mark"]:
        return [(marks.get(text[1:-1], text), style)]
    if found["entity"]:
        return [(html.unescape(text), style)]
    return [("\n" if found["newline"] else text[1], style)]


def not_set(text: str) -> Iterator[tuple[int, str]]:
    """Each form of Markdown that is printed as it was typed: how many lines down it is, and what it is."""
    text = _without_code(text)
    for pattern, what in NOT_SET.items():
        if found := re.search(pattern, text):
            yield text.count("\n", 0, found.start()), what


def marks_in(text: str) -> Iterator[tuple[int, str]]:
    text = _without_code(text)
    for found in re.finditer(r"(?<![\\^_])\{([a-z]+)\}", text):
        yield text.count("\n", 0, found.start()), found[1]


def _without_code(text: str) -> str:
    return re.sub(rf"{CODE}|\\[$\[~|<]", lambda code: "x" + "\n" * code[0].count("\n"), text)
