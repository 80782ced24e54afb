"""The little of Markdown that a report needs."""

from __future__ import annotations

import re
from collections.abc import Iterator

PICTURE = r"!\[([^\]]*)\]\(<?(.+?)>?(?: +\"[^\"]*\")?\)"
# A line of titles, a line of dashes, and the rows.
TABLE = r"(?m)^(.*\|.*\n *\|?(?: *:?-+:? *\|)+(?: *:?-+:? *)?$(?:\n.*\|.*)*)"
MARKS_ALONE = r"(\s*\{[a-z]+\})+"


def blocks(text: str) -> Iterator[tuple[str, str]]:
    """As (kind, text). A kind is #, ##, a list's label, ```, ! for a picture, | for a table, or nothing."""
    for index, part in enumerate(re.split(r"(?m)^```.*\n?", text)):
        if index % 2:
            yield "```", part
            continue
        for inner, piece in enumerate(re.split(TABLE, re.sub(r"(?s)<!--.*?-->", "", part))):
            yield from [("|", piece)] if inner % 2 else _paragraphs(piece)


def _paragraphs(text: str) -> Iterator[tuple[str, str]]:
    text = re.sub(
        rf"`[^`\n]+`|({PICTURE})", lambda found: f"\n\n{found[1]}\n\n" if found[1] else found[0], text
    )
    for block in re.split(r"(?m)\n\s*\n|^(#+ .*)$|^(?=(?:[-*]|\d\.) )", text):
        if re.fullmatch(PICTURE, (block or "").strip()):
            yield "!", block.strip()
        elif match := re.fullmatch(r"(?s)(?:(#+|[-*]|\d\.) )?(.+)", " ".join((block or "").split())):
            yield match[1] or "", match[2]


def picture(text: str) -> tuple[str, str]:
    """Its caption and its file."""
    match = re.fullmatch(PICTURE, text)
    assert match
    return match[1], match[2]


def table(text: str) -> tuple[list[list[str]], list[bool]]:
    """Its rows, all of one length and with the titles first, and which columns are set to the right."""
    titles, dashes, *rows = (
        [
            cell.strip().replace("\\|", "|")
            for cell in re.split(r"(?<!\\)\|", re.sub(r"^\||(?<!\\)\|$", "", line))
        ]
        for line in map(str.strip, text.splitlines())
    )
    count = max(map(len, [titles, *rows]))
    to_right = [cell.endswith(":") and not cell.startswith(":") for cell in (dashes + [""] * count)[:count]]
    return [row + [""] * (count - len(row)) for row in [titles, *rows]], to_right


def unanswered(text: str) -> list[str]:
    """The headings that ask something, and have nothing of the student's under them."""
    questions: list[str] = []
    waiting = 0  # the level of the last question, while it has no answer
    for kind, content in blocks(text):
        if kind.startswith("#") and (content.endswith("?") or len(kind) <= waiting):
            waiting = len(kind) * content.endswith("?")
            questions += [content] * content.endswith("?")
        elif waiting and not kind.startswith("#") and not re.fullmatch(MARKS_ALONE, content):
            questions.pop()
            waiting = 0
    return questions
