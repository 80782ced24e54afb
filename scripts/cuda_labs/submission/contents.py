"""What goes into a hand-in and under which names: the "handin" entry of assignment.json."""

from __future__ import annotations

import codecs
import contextlib
import fnmatch
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..assignment import Assignment
from ..errors import Failure, note
from ..files import scratch_directory
from ..handin.archives import BadHandin, unpack
from ..handin.sources import CPP_SUFFIXES, MAKEFILES, source_files
from ..student.author import Author
from ..student.folder import Folder
from ..text import read_text
from ..written import OURS, origin_of

# The line that gives a starter's Makefile its tools. The course takes the Makefile without it.
STARTER_LINE = rb"(?m)^\s*-include tools/starter\.mk.*\n?"


@dataclass(frozen=True)
class ArchiveRules:
    """{name} in a name stands for Last-First."""

    archive: str  # ends in .tar, .tar.gz or .zip
    files: list[str]  # a name or a pattern for each source
    all_sources: bool = False  # whether further sources go in too
    folder: str = ""  # the archive's one directory, if it has one
    prefix: str = ""  # goes before the name of each source and text
    texts: dict[str, str] = field(default_factory=dict)  # name: its template in the assignment's directory
    headed: bool = False  # whether each file starts with the lines of Author.heading


def load_rules(assignment: Assignment) -> ArchiveRules:
    try:
        return ArchiveRules(**assignment.section("handin"))
    except TypeError as error:
        raise Failure(f'"handin" in {assignment.name}/assignment.json is not valid: {error}') from None


def read_sources(rules: ArchiveRules, directory: Path) -> dict[str, bytes]:
    present = {path.name: path.read_bytes() for path in source_files(directory)}
    for makefile in present.keys() & MAKEFILES:
        present[makefile] = re.sub(STARTER_LINE, b"", present[makefile])
    chosen = []
    for pattern in rules.files:
        _adopt_name(present, pattern)
        matches = [name for name in present if fnmatch.fnmatchcase(name, pattern)]
        if not matches or (len(matches) > 1 and not rules.all_sources):
            names = ", ".join(present) or "no source file"
            raise Failure(f"the hand-in needs one file named {pattern}, and {directory} has: {names}")
        chosen += matches
    if rules.all_sources:
        return present
    if others := [name for name in present if name not in chosen]:
        note(f"Left out, since the course takes no other files: {', '.join(others)}")
    return {name: present[name] for name in chosen}


def _adopt_name(files: dict[str, bytes], wanted: str) -> None:
    """Some years' starters call driver.cpp driver.cc."""
    stem, suffix = os.path.splitext(wanted)
    for name in (stem + other for other in CPP_SUFFIXES if suffix in CPP_SUFFIXES):
        if name in files and wanted not in files:
            files[wanted] = files.pop(name)
            for makefile in files.keys() & MAKEFILES:
                files[makefile] = re.sub(
                    rb"\b%s\b" % re.escape(name.encode()), wanted.encode(), files[makefile]
                )
            note(f"{name} goes in as {wanted}, and the archive's Makefile says so.")


def gather(rules: ArchiveRules, folder: Folder, author: Author, ours: Path) -> dict[str, bytes]:
    """Everything but the report, by its name in the hand-in."""
    prefix = rules.prefix.format(name=author.name)
    heading = author.heading(folder.assignment) if rules.headed else {}

    def named(name: str) -> str:
        return name if name.startswith(prefix) else prefix + name

    files = {}
    for name, content in read_sources(rules, folder.source or ours).items():
        if heading:
            content = _head(heading, "# " if name in MAKEFILES else "// ") + content.removeprefix(
                codecs.BOM_UTF8
            )
        files[named(name)] = content
    cuda_file = next(name for name in files if name.endswith(".cu"))
    words = {
        "source": shlex.quote(cuda_file),
        "program": shlex.quote(cuda_file.removesuffix(".cu")),
        "team": "\n".join(author.team),
    }
    for name, template in rules.texts.items():
        if folder.source and folder.text(template).parent != folder.source:
            note(f"{named(name)} comes from our {template}. A copy of that in SRC would take its place.")
        text = re.sub(
            r"\{(\w+)\}", lambda mark: words.get(mark[1], mark[0]), read_text(folder.text(template))
        )
        files[named(name)] = _head(heading, "") + text.encode()
    return files


def protect_own_archive(archive: Path, ours: Mapping[str, bytes]) -> None:
    """Forgetting SRC must not put our solution in the place of a student's."""
    if not archive.is_file() or origin_of(archive) == OURS:
        return

    def code(source: bytes) -> bytes:
        return re.sub(rb"//.*|\s", b"", source)  # the heading has a date

    with scratch_directory() as scratch:
        with contextlib.suppress(BadHandin):  # one that we cannot read is kept under another name
            unpack(archive, scratch / "old")
        held = {code(path.read_bytes()) for path in scratch.rglob("*.cu")}
    if held - set(map(code, ours.values())):
        raise Failure(
            f"{archive} holds other code than ours, and without SRC= our worked solution would replace it.\n"
            "Add SRC=DIR to hand in your own code. If you do mean ours, move that archive away first."
        )


def _head(heading: Mapping[str, str], comment: str) -> bytes:
    lines = [f"{comment}{label + ':':11}{value}\n" for label, value in heading.items()]
    return "".join([*lines, "\n"] if lines else []).encode()
