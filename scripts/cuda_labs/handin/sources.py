"""A directory of source files: which they are, what they define, and whether they have changed."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .archives import TOOLS_MARK

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
CMAKE_LISTS = "CMakeLists.txt"
CPP_SUFFIXES = (".cpp", ".cc", ".cxx")
SUFFIXES = (".cu", ".cuh", ".c", ".h", ".hpp", ".inl", ".inc", *CPP_SUFFIXES)
COMMENT_OR_STRING = r'//[^\n]*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"'
DEFINED = r"\s*\([^(){};]*\)\s*(?:try\s*)?\{"
LAUNCH = r"\b(\w+)\s*(?:<[^<>;]*>\s*)?<<\s*<"
KERNEL = rf"__global__[^;{{}}]*?(\w+){DEFINED}"


def is_source(name: str) -> bool:
    return Path(name).suffix in SUFFIXES


def is_build_file(path: Path) -> bool:
    return path.name in (*MAKEFILES, CMAKE_LISTS) or path.suffix in (".mk", ".cmake")


def is_code(path: Path) -> bool:
    """A source, or a file that says how to build."""
    return (
        path.is_file() and not path.name.startswith(".") and (path.suffix in SUFFIXES or is_build_file(path))
    )


def source_files(directory: Path) -> list[Path]:
    return sorted(filter(is_code, directory.iterdir()))


def code_of(text: str) -> str:
    """Without comments, and with empty strings."""
    return re.sub(COMMENT_OR_STRING, lambda match: '""' if match[0][0] == '"' else " ", text)


def read_code(path: Path) -> str:
    return code_of(path.read_text(errors="replace"))


def all_sources(tree: Path) -> list[Path]:
    return sorted(path for path in tree.rglob("*") if path.suffix in SUFFIXES and path.is_file())


def project_folder(tree: Path) -> Path:
    """The one that holds all sources and Makefiles, below any folders that only wrap it."""
    files = filter(is_code, tree.rglob("*"))
    return Path(os.path.commonpath([path.parent for path in files] or [tree]))


def all_code(tree: Path) -> str:
    """All of its sources, without comments and strings."""
    return "\n".join(map(read_code, all_sources(tree)))


def entry_points(text: str) -> set[str]:
    """The kernels that it defines, and main."""
    return {match[1] or match[2] for match in re.finditer(rf"{KERNEL}|\b(main){DEFINED}", code_of(text))}


def blanked(text: str, pattern: str) -> str:
    """With spaces in place of each match, so that the rest stays where it is."""
    return re.sub(pattern, lambda match: re.sub(r"[^\n]", " ", match[0]), text)


def closing(code: str, opening: int) -> int:
    """The place of the bracket that closes the one at `opening`, or the end."""
    depth = 0
    for bracket in re.compile("[{}]" if code[opening] == "{" else "[()]").finditer(code, opening):
        depth += 1 if bracket[0] == code[opening] else -1
        if not depth:
            return bracket.start()
    return len(code)


def device_functions(code: str) -> Iterator[tuple[str, range]]:
    """The qualifier of each, and the places of its body."""
    for match in re.finditer(r"(__global__|__device__)[^;{}]*\)[\w\s]*\{", code):
        yield match[1], range(match.end(), closing(code, match.end() - 1))


def kernels_digest(tree: Path) -> str:
    """The same for hand-ins whose device code differs only in spacing and comments. Empty for a starter."""
    bodies: dict[str, set[str]] = {"__global__": set(), "__device__": set()}
    for code in map(read_code, all_sources(tree)):
        for qualifier, body in device_functions(code):
            bodies[qualifier].add("".join(code[body.start : body.stop].split()))
    if not any(bodies["__global__"]):
        return ""
    return hashlib.sha256(ascii(sorted(set.union(*bodies.values()))).encode()).hexdigest()


def copy_code(source: Path, target: Path) -> None:
    """Sources and Makefiles, also those in folders, but not a starter's tools."""
    for path in source_files(source):
        (target / path.name).write_bytes(path.read_bytes())
    for folder in filter(Path.is_dir, source.iterdir()):
        if not (folder.is_symlink() or folder.name.startswith(".") or is_tools(folder) or _is_cmakes(folder)):
            (target / folder.name).mkdir()
            copy_code(folder, target / folder.name)


def _is_cmakes(folder: Path) -> bool:
    return folder.name == "CMakeFiles" or (folder / "CMakeCache.txt").is_file()


def is_tools(folder: Path) -> bool:
    return (folder / TOOLS_MARK).is_file()


def digest(parts: Iterable[bytes]) -> str:
    whole = hashlib.sha256()
    for part in parts:
        whole.update(part)
    return whole.hexdigest()[:8]
