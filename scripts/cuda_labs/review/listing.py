"""Quotes a student's own lines. A wrong index is often worked out on a line that touches no memory."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..handin.program import Program
from ..handin.sources import COMMENT_OR_STRING, LAUNCH, all_sources, blanked, closing, project_folder
from ..watched.log import without_template

MOST_LINES, MOST_HOST_LINES, MOST_WARNINGS = 70, 24, 5

FUNCTION = r"__(?:global|device)__[^;{}]*?(\w+)\s*\((?:[^(){};]|\([^(){};]*\))*\)[\w\s]*\{"
MACRO = r"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)(?:.*\\\n)*.*"
CONSTANT = r"(?m)^(?:static )?const(?:expr)? [^;(){}=]*?(\w+)\s*=[^;{}]*;"
HOST_CALL = r"\b(?:cudaMalloc|cudaMemcpy|cudaMemset)\w*\s*\(|\bdim3\b[^;(){}]*[=({]"
WARNING = re.compile(r"(?m)^(.+?):(\d+):\d+: warning: (.*)")

Place = tuple[Path, int]  # below the project's folder


@dataclass(frozen=True)
class Piece:
    """A definition or a statement."""

    file: Path
    name: str
    lines: range
    code: str

    @property
    def words(self) -> set[str]:
        return set(re.findall(r"\w+", self.code))

    @property
    def places(self) -> list[Place]:
        return [(self.file, number) for number in self.lines]


class Sources:
    """`folder` is where the student sees them."""

    def __init__(self, program: Program, folder: Path) -> None:
        self.program, self.folder = program, folder
        top = project_folder(program.handin.tree)
        self.texts = {path.relative_to(top): path.read_text(errors="replace") for path in all_sources(top)}
        self.codes = {file: blanked(text, COMMENT_OR_STRING) for file, text in self.texts.items()}

    def listing(
        self, kernels: Collection[str], named: Collection[Place], with_host: bool, within: Path | None
    ) -> str:
        """The kernels, all that they use, and their launches. `within` may name the one file that counts."""
        names = {without_template(kernel).rpartition(":")[2].strip() for kernel in kernels}
        files = [file for file in self.codes if within and file.name == within.name] or list(self.codes)
        device = self._with_what_they_use(
            names, [piece for file in files for piece in self._definitions(file)]
        )
        host = [piece for file in files for piece in self._host_statements(file, names, with_host)]
        places = {
            *self._with_code(device)[:MOST_LINES],
            *self._with_code(host)[:MOST_HOST_LINES],
        }
        return "\n".join(self._quoted(file, places, named) for file in sorted({file for file, _ in places}))

    def warnings(self) -> str:
        """Those of the builds so far. Their columns are those of the rewritten source."""
        messages = "\n".join(build.messages for build in self.program.builds.values())
        found: dict[tuple[Path, int], str] = {}
        for name, number, text in WARNING.findall(messages):
            for file in self.texts:
                if Path(name).parts[-len(file.parts) :] == file.parts or file.match(name):
                    found.setdefault((file, int(number)), text)
        rows = [
            f"{self.folder / file}:{number}: warning: {text}\n{number:5} | {self._line(file, number).strip()}"
            for (file, number), text in list(found.items())[:MOST_WARNINGS]
        ]
        if len(found) > MOST_WARNINGS:
            rows.append(f"The compiler warns of {len(found) - MOST_WARNINGS} more lines.")
        return "\n".join(rows)

    def _line(self, file: Path, number: int) -> str:
        return "".join(self.texts[file].split("\n")[number - 1 : number]).expandtabs(4).rstrip()[:200]

    def _piece(self, file: Path, name: str, start: int, end: int) -> Piece:
        code = self.codes[file]
        start += len(code[start:end]) - len(code[start:end].lstrip())
        return Piece(
            file, name, range(code.count("\n", 0, start) + 1, code.count("\n", 0, end) + 2), code[start:end]
        )

    def _definitions(self, file: Path) -> Iterator[Piece]:
        code = self.codes[file]
        for match in re.finditer(FUNCTION, code):
            yield self._piece(file, match[1], match.start(), closing(code, match.end() - 1))
        for pattern in MACRO, CONSTANT:
            for match in re.finditer(pattern, code):
                yield self._piece(file, match[1], *match.span())

    def _with_what_they_use(self, names: set[str], definitions: list[Piece]) -> list[Piece]:
        found = [piece for piece in definitions if piece.name in names]
        for piece in found:  # which grows
            words = piece.words
            found += [other for other in definitions if other.name in words and other not in found]
        return found

    def _host_statements(self, file: Path, kernels: set[str], with_host: bool) -> Iterator[Piece]:
        """The launches and, `with_host`, what sets up their arguments and their memory."""
        code = self.codes[file]

        def statement(at: int) -> Piece:
            end = code.find(";", at)
            return self._piece(file, "", code.rfind("\n", 0, at) + 1, end if end >= 0 else at)

        launches = [(match[1], statement(match.start())) for match in re.finditer(LAUNCH, code)]
        chosen = [piece for name, piece in launches if name in kernels or with_host]
        yield from chosen
        if not with_host:
            return
        unused = list(self._unused_classes(code))
        starts = (match.start() for match in re.finditer(HOST_CALL, code))
        calls = [statement(at) for at in starts if not any(at in body for body in unused)]
        yield from calls
        used = set().union(*(piece.words for piece in chosen + calls))
        bodies = [piece for piece in self._definitions(file) if "{" in piece.code]
        for match in re.finditer(r"\b(?:int|unsigned|long|size_t|auto)\s+(\w+)\s*=", code):
            piece = statement(match.start())
            is_hosts = all(piece.lines.start not in body.lines for body in bodies)
            is_near = any(0 <= one.lines.start - piece.lines.start < 20 for one in chosen + calls)
            if match[1] in used and is_hosts and is_near and not piece.code.startswith("for"):
                yield piece

    def _unused_classes(self, code: str) -> Iterator[range]:
        """A starter comes with helpers that the student need not use."""
        everything = "\n".join(self.codes.values())
        for match in re.finditer(r"\b(?:class|struct)\s+(\w+)[^;(){}]*\{", code):
            end = closing(code, match.end() - 1)
            if everything.count(match[1]) == code.count(match[1], match.start(), end):
                yield range(match.start(), end)

    def _with_code(self, pieces: Iterable[Piece]) -> list[Place]:
        lines = {file: code.split("\n") for file, code in self.codes.items()}
        places = dict.fromkeys(place for piece in pieces for place in piece.places)
        return [
            (file, number) for file, number in places if "".join(lines[file][number - 1 : number]).strip()
        ]

    def _quoted(self, file: Path, places: set[Place], named: Collection[Place]) -> str:
        numbers = sorted(number for its_file, number in places if its_file == file)
        texts = textwrap.dedent("\n".join(self._line(file, number) for number in numbers)).split("\n")
        marks = ["*" if (file, number) in named else " " for number in numbers]
        legend = ", with a * where those values were read or written" if "*" in marks else ""
        rows = (f"{mark}{number:4} | {text}" for mark, number, text in zip(marks, numbers, texts))
        return "\n".join([f"From {self.folder / file}{legend}:", *rows])
