"""A directory of source files: which they are, the constants in them, and whether they have changed."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
CPP_SUFFIXES = (".cpp", ".cc", ".cxx")
SUFFIXES = (".cu", ".cuh", ".c", ".h", ".hpp", *CPP_SUFFIXES)
COMMENT_OR_STRING = rb'//[^\n]*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"'
DEFINED = r"\s*\([^(){};]*\)\s*(?:try\s*)?\{"
KERNEL = rf"__global__[^;{{}}]*?(\w+){DEFINED}"


def source_files(directory: Path) -> list[Path]:
    return [
        path
        for path in sorted(directory.iterdir())
        if path.is_file()
        and not path.name.startswith(".")
        and (path.suffix in SUFFIXES or path.name in MAKEFILES)
    ]


def code_of(text: str) -> str:
    """Without comments, and with empty strings."""
    return re.sub(COMMENT_OR_STRING.decode(), lambda match: '""' if match[0][0] == '"' else " ", text)


def read_code(path: Path) -> str:
    return code_of(path.read_text(errors="replace"))


def all_sources(tree: Path) -> list[Path]:
    return sorted(path for path in tree.rglob("*") if path.suffix in SUFFIXES and path.is_file())


def project_folder(tree: Path) -> Path:
    """The one that holds all sources and Makefiles, below any folders that only wrap it."""
    files = [path for path in tree.rglob("*") if path.suffix in SUFFIXES or path.name in MAKEFILES]
    return Path(os.path.commonpath([path.parent for path in files] or [tree]))


def all_code(tree: Path) -> str:
    """All of its sources, without comments and strings."""
    return "\n".join(map(read_code, all_sources(tree)))


def entry_points(text: str) -> set[str]:
    """The kernels that it defines, and main."""
    return {match[1] or match[2] for match in re.finditer(rf"{KERNEL}|\b(main){DEFINED}", code_of(text))}


def kernels_digest(tree: Path) -> str:
    """The same for hand-ins whose device code differs only in spacing and comments. Empty for a starter."""
    bodies: dict[str, set[str]] = {"__global__": set(), "__device__": set()}
    for code in map(read_code, all_sources(tree)):
        for match in re.finditer(r"(__global__|__device__)[^;{}=]*\)\s*\{", code):
            depth, end = 1, len(code)
            for brace in re.finditer("[{}]", code[match.end() :]):
                depth += 1 if brace[0] == "{" else -1
                if not depth:
                    end = match.end() + brace.start()
                    break
            bodies[match[1]].add("".join(code[match.end() : end].split()))
    if not any(bodies["__global__"]):
        return ""
    return hashlib.sha256(ascii(sorted(set.union(*bodies.values()))).encode()).hexdigest()


def constants(code: str) -> dict[str, int]:
    """Macros, -D options and variables that start as a plain number."""
    start = (
        r"#[ \t]*define[ \t]+(\w+)[ \t]+\(?|\b(?:int|unsigned|long|auto|size_t)\s+(\w+)\s*[={]\s*|-D ?(\w+)="
    )
    found = re.findall(
        rf"(?m)(?:{start}|^(\w+) *[:?]?= *)([1-9]\d*)[uUlL]*\)?(?=[ \t]*(?:[;,}}]|$)|[ \t]+[-$\w.]{{2}})",
        code,
    )
    return {"".join(names): int(value) for *names, value in reversed(found)}


def with_constant(source: bytes, name: str, value: int) -> tuple[bytes, int]:
    """Gives a new value to each definition of an integer constant or a macro, and counts them."""
    word = re.escape(name.encode())
    start = (
        rb"(?:int|unsigned|long|short|auto|size_t|int32_t|const)\s+%s\s*[={]\s*|#[ \t]*define[ \t]+%s[ \t]+"
    )
    pattern = COMMENT_OR_STRING + rb"|(" + start % (word, word) + rb")(?:[^;,})/\r\n(]|\([^)]*\)|/(?![/*]))+"
    count = sum(1 for match in re.finditer(pattern, source) if match[1])
    return re.sub(pattern, lambda match: b"%s%d" % (match[1], value) if match[1] else match[0], source), count


def with_number(source: bytes, names: str, value: int) -> tuple[bytes, int]:
    """The same for each constant or -D option whose name fits a pattern.

    A name such as `n` or `size` is common, so only a plain number from 2 is taken for the constant.
    """
    word = b"(?:%s)" % names.encode()
    start = (
        rb"\b(?:int|unsigned|long|auto|size_t|const)\s+%s\s*[={]\s*|#[ \t]*define[ \t]+%s[ \t]+\(?|-D ?%s="
    )
    number = rb"(?:[2-9]|[1-9]\d+)(?=[uUlL]*\)?[ \t]*(?:[;,}\r\n]|//|/\*|\Z)|[ \t]+[-$\w.]{2})|\$\(\w+\)"
    pattern = COMMENT_OR_STRING + rb"|\bfor\s*\([^;]*|(%s)(?:%s)" % (start % (word, word, word), number)
    count = sum(1 for match in re.finditer(pattern, source) if match[1])
    return re.sub(pattern, lambda match: b"%s%d" % (match[1], value) if match[1] else match[0], source), count


def copy_code(source: Path, target: Path) -> None:
    """Sources and Makefiles, also those in folders, but not a starter's tools."""
    for path in source_files(source):
        (target / path.name).write_bytes(path.read_bytes())
    for folder in source.iterdir():
        if folder.is_dir() and not (folder.is_symlink() or folder.name.startswith(".") or is_tools(folder)):
            (target / folder.name).mkdir()
            copy_code(folder, target / folder.name)


def is_tools(folder: Path) -> bool:
    return (folder / "starter.mk").is_file()


def digest(parts: Iterable[bytes]) -> str:
    whole = hashlib.sha256()
    for part in parts:
        whole.update(part)
    return whole.hexdigest()[:8]


def code_digest(directory: Path, constants: Iterable[str]) -> str:
    """The swept constants do not count: a student sets them to the best values afterwards."""
    texts = [path.read_bytes() for path in source_files(directory) if path.name not in MAKEFILES]
    for name in constants:
        texts = [with_number(with_constant(text, name, 0)[0], name, 0)[0] for text in texts]
    return digest(texts)
