"""The files that manifest.txt lists. Each function gives their contents by their names in an archive."""

from __future__ import annotations

from pathlib import Path

from .assignment import ROOT, Assignment

Files = dict[str, bytes]

LINES = Path(__file__).with_name("manifest.txt").read_text().splitlines()
TOOLS = [line for line in LINES if line[:1].isalpha()]
OF_AN_ASSIGNMENT = [line.removeprefix("*/") for line in LINES if line.startswith("*/")]
LEFT_OUT = [line.removeprefix("!") for line in LINES if line.startswith("!")]


def tools() -> Files:
    return _read(ROOT, TOOLS)


def assignment_files(assignment: Assignment) -> Files:
    return _read(assignment.directory, OF_AN_ASSIGNMENT)


def files_in(folder: Path) -> Files:
    return _read(folder, ["."])


def under(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": content for name, content in files.items()}


def _read(top: Path, names: list[str]) -> Files:
    paths = (path for name in names for path in (top / name, *sorted((top / name).rglob("*"))))
    files = (path.relative_to(top) for path in paths if path.is_file())
    return {file.as_posix(): (top / file).read_bytes() for file in files if not _is_left_out(file)}


def _is_left_out(file: Path) -> bool:
    return any(f"/{ending}/" in f"/{file.as_posix()}/" for ending in LEFT_OUT)
