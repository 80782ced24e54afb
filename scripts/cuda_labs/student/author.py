"""Who hands in, and the lines that head a file with that."""

from __future__ import annotations

import argparse
import datetime
import unicodedata
from dataclasses import dataclass

from ..assignment import Assignment
from ..errors import UsageError

BLANK = "________"


@dataclass(frozen=True)
class Author:
    name: str  # Last-First
    partners: tuple[str, ...]
    professor: str

    @property
    def team(self) -> tuple[str, ...]:
        return (self.name, *self.partners)

    def heading(self, assignment: Assignment) -> dict[str, str]:
        return {
            "Course": assignment.section("course"),
            "Names": "; ".join(self.team),
            "Professor": self.professor or BLANK,
            "Date": datetime.date.today().isoformat(),
            "Project": assignment.section("title"),
        }


def add_author_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--name", default="", metavar="Last-First", help="your name (NAME=)")
    parser.add_argument("--team", default="", metavar="NAMES", help="your partners, between commas (TEAM=)")
    parser.add_argument("--professor", default="", metavar="NAME", help="for the heading (PROFESSOR=)")


def read_author(arguments: argparse.Namespace) -> Author:
    name = unicodedata.normalize("NFC", arguments.name)
    if not name:
        raise UsageError("say who you are, as in `make report NAME=Last-First`")
    # It becomes part of file names, on the grader's machine too.
    for letter in name:
        if unicodedata.category(letter)[0] not in "LMN" and letter not in "-'’._ ":
            raise UsageError(f"NAME={name} holds {letter!r}; it takes letters, spaces and - ' . _")
    last, _, first = name.rpartition("-")
    if not (last[:1].isalnum() and first[:1].isalnum()) or name != name.strip() or len(name.encode()) > 150:
        raise UsageError(f"NAME={name} is not of the form Last-First")
    partners = (_one_line("TEAM", partner) for partner in arguments.team.split(","))
    team = tuple(partner for partner in dict.fromkeys(partners) if partner not in ("", name))
    return Author(name, team, _one_line("PROFESSOR", arguments.professor))


def _one_line(what: str, text: str) -> str:
    text = " ".join(text.split())
    # At the end of a comment, a backslash would carry it on to the next line.
    if "\\" in text or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in text):
        raise UsageError(f"{what} holds a backslash, or a character that cannot be printed")
    return text
