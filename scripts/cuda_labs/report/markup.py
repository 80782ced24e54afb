"""The blocks of a Markdown text: headings, paragraphs, lists, quotes, listings, tables and pictures."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from .inline import CODE, TARGET

PICTURE = rf"!\[(?P<caption>[^\]]*)\]{TARGET}"
FENCE = r"\s*(`{3,}(?!.*`)|~{3,})"
RULE = r"\s*([-*_])(\s*\1){2,}\s*"
ITEM = r"\s*([-*+]|\d{1,3}[.)])\s+(?=\S)"
DASHES = r"(?=.*\|)\s*\|?\s*:?-+:?\s*(\|\s*:?-+:?\s*)*\|?\s*"
MARKS_ALONE = r"(\s*\{[a-z]+\})+"


class Kind(Enum):
    HEADING = auto()
    PARAGRAPH = auto()
    QUOTE = auto()
    LISTING = auto()
    TABLE = auto()
    PICTURE = auto()
    RULE = auto()


@dataclass(frozen=True)
class Block:
    kind: Kind
    text: str  # with its line breaks; of a picture, the caption
    line: int
    depth: int = 0  # a heading's level, or the number of lists that it is in
    label: str = ""  # the bullet or number of a list's item
    file: str = ""  # of a picture


def blocks(text: str, warn: Callable[[int, str], None] = lambda line, problem: None) -> list[Block]:
    return list(_BlockReader(text, warn).blocks())


class _BlockReader:
    def __init__(self, text: str, warn: Callable[[int, str], None]) -> None:
        self.lines, self.warn = text.split("\n"), warn
        self.at = 0
        self.items: list[tuple[int, str]] = []  # the indent and label of the current item of each open list

    def blocks(self) -> Iterator[Block]:
        while self.at < len(self.lines):
            line, number = self.current(), self.at + 1
            if not line.strip():
                self.at += 1
                continue
            indent = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
            item = None if re.fullmatch(RULE, line) else re.match(ITEM, line)
            label = self.enter_lists(indent, item[1] if item else "")
            if item:
                self.at += 1
                text = "\n".join([line[item.end() :], *self.take(self.goes_on)])
                yield from _with_pictures(Block(Kind.PARAGRAPH, text, number, len(self.items), label))
            else:
                yield from _with_pictures(self.other_block(line, indent))

    def other_block(self, line: str, indent: int) -> Block:
        number, depth = self.at + 1, len(self.items)
        if fence := re.match(FENCE, line):
            return Block(Kind.LISTING, self.fenced(fence[1]), number)
        if self.starts_table():
            return Block(Kind.TABLE, "\n".join(self.take(lambda row: "|" in row)), number)
        if indent >= 4 and not depth and not re.match(rf"\s*{PICTURE}|{MARKS_ALONE}\s*$", line):
            code = self.take(lambda code: code.startswith(("    ", "\t")) or not code.strip())
            return Block(Kind.LISTING, textwrap.dedent("\n".join(code)).strip("\n"), number)
        if line.lstrip().startswith(">"):
            quoted = self.take(lambda more: more.lstrip().startswith(">") or self.goes_on(more))
            return Block(Kind.QUOTE, re.sub(r"(?m)^[ \t]*>[> ]*", "", "\n".join(quoted)), number, depth)
        self.at += 1
        if heading := re.fullmatch(r"\s*(#+)\s+(.*?)(?:\s+#+)?\s*", line):
            return Block(Kind.HEADING, heading[2], number, len(heading[1]))
        if re.fullmatch(RULE, line):
            return Block(Kind.RULE, "", number)
        underline = re.fullmatch(r"(={3,}|-{3,})\s*", self.current())
        if underline and not re.fullmatch(MARKS_ALONE, line):
            self.at += 1
            return Block(Kind.HEADING, line.strip(), number, 1 if "=" in underline[1] else 2)
        return Block(Kind.PARAGRAPH, "\n".join([line, *self.take(self.goes_on)]).strip(), number, depth)

    def current(self) -> str:
        """The line at hand, without comments. One that goes on below takes its further lines with it."""
        if self.at >= len(self.lines):
            return ""
        while (start := _comment_start(self.lines[self.at])) is not None:
            comment, closed, after = "\n".join(self.lines[self.at :])[start:].partition("-->")
            if not closed:
                self.warn(self.at + 1, "this comment has no --> at its end, so it is printed")
                self.lines[self.at] = self.lines[self.at].replace("<!--", r"<\!--")
                break
            # What follows it stays on its own line, so that the numbers of the lines hold.
            before = self.lines[self.at][:start].rstrip()
            self.lines[self.at :] = (before + "\n" * comment.count("\n") + after).split("\n")
        return self.lines[self.at]

    def take(self, belongs: Callable[[str], bool]) -> list[str]:
        taken = []
        while self.at < len(self.lines) and belongs(self.current()):
            taken.append(self.current())
            self.at += 1
        return taken

    def goes_on(self, line: str) -> bool:
        """Whether a line is more of the paragraph before it."""
        if item := re.match(ITEM, line):
            return len(item[1]) > 2 and not self.items  # a sentence may end with 32. at the start of a line
        starts_another = re.match(rf"{FENCE}|\s*#+\s|\s*> ", line) or re.fullmatch(RULE, line)
        return bool(line.strip()) and not starts_another and not self.starts_table()

    def starts_table(self) -> bool:
        below = self.lines[self.at + 1] if self.at + 1 < len(self.lines) else ""
        return "|" in self.current() and bool(re.fullmatch(DASHES, below))

    def enter_lists(self, indent: int, marker: str) -> str:
        """Closes the lists that a block stands outside of. For an item, returns its label."""
        before = ""
        while self.items and indent < self.items[-1][0] + 2:
            before = self.items.pop()[1]
        if not marker:
            return ""
        label = "•◦"[len(self.items) % 2]
        if marker[0].isdigit():  # `1.` before every item counts on
            label = f"{int(before[:-1]) + 1}." if marker[:-1] == "1" and before[:-1].isdigit() else marker
        self.items.append((indent, label))
        return label

    def fenced(self, fence: str) -> str:
        start = self.at + 1
        closes = (at for at in range(start, len(self.lines)) if self.lines[at].lstrip().startswith(fence))
        end = next(closes, len(self.lines))
        if end == len(self.lines):
            self.warn(start, f"no {fence} closes this code, so all the rest is printed as code")
        self.at = end + 1
        return textwrap.dedent("\n".join(self.lines[start:end]))


def _comment_start(line: str) -> int | None:
    return next((found.start() for found in re.finditer(f"{CODE}|<!--", line) if found[0] == "<!--"), None)


def _with_pictures(block: Block) -> Iterator[Block]:
    """A picture stands by itself, between the words before and after it."""
    if block.kind is Kind.PARAGRAPH:
        for found in re.finditer(f"{CODE}|{PICTURE}", block.text):
            if found["target"]:
                before, after = block.text[: found.start()], block.text[found.end() :]
                if before.strip():
                    yield replace(block, text=before.strip())
                line = block.line + before.count("\n")
                yield Block(Kind.PICTURE, found["caption"], line, file=found["target"].strip("<>"))
                if after.strip():
                    line += after[: -len(after.lstrip())].count("\n")
                    yield from _with_pictures(replace(block, text=after.strip(), line=line, label=""))
                return
    yield block


def table(text: str) -> tuple[list[list[str]], list[bool]]:
    """Its rows, all of one length and with the titles first, and which columns are set to the right."""
    titles, dashes, *rows = map(_cells, text.splitlines())
    count = max(map(len, [titles, *rows]))
    to_right = [cell.endswith(":") and not cell.startswith(":") for cell in (dashes + [""] * count)[:count]]
    return [row + [""] * (count - len(row)) for row in [titles, *rows]], to_right


def _cells(row: str) -> list[str]:
    inside = re.sub(r"^\||(?<!\\)\|$", "", row.strip())
    cells = re.finditer(rf"\|(?P<cell>(?:{CODE}|\\\||[^|])*)", f"|{inside}")
    return [found["cell"].strip().replace("\\|", "|") for found in cells]


def unanswered(text: str) -> list[Block]:
    """The headings that ask something, and have nothing of the student's under them."""
    questions: list[Block] = []
    waiting: Block | None = None
    for block in blocks(text):
        if block.kind is Kind.HEADING:
            if block.text.endswith("?"):
                questions.append(waiting := block)
            elif waiting and block.depth <= waiting.depth:
                waiting = None
        elif waiting and block.kind is not Kind.RULE and not re.fullmatch(MARKS_ALONE, block.text):
            questions.pop()
            waiting = None
    return questions
