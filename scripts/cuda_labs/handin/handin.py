"""One student's unpacked files, and what a grader should know about them."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from .archives import some
from .constants import Constants
from .sources import CPP_SUFFIXES, MAKEFILES, all_code, is_code

BINARY_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"!<arch>")  # Linux, macOS, libraries


@dataclass
class Comments:
    """Each is a few words."""

    notes: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # they cost nothing and cast no doubt
    review: list[str] = field(default_factory=list)  # a person must look, whatever the score
    doubts: list[str] = field(default_factory=list)  # a person must look if points are lost


@dataclass(eq=False)
class Handin:
    """`tree` is our own copy. Its parent is the one directory that builds and runs may write in."""

    tree: Path
    name: str  # of the program, as the course has it
    comments: Comments = field(default_factory=Comments)

    @property
    def home(self) -> Path:
        return self.tree.parent

    @cached_property
    def files(self) -> list[Path]:
        """The sources and the files that say how to build, from the top down."""
        return sorted(filter(is_code, self.tree.rglob("*")), key=lambda path: (len(path.parts), path))

    @cached_property
    def cuda_files(self) -> list[Path]:
        return [path for path in self.files if path.suffix == ".cu"]

    @cached_property
    def code(self) -> str:
        """All of its sources, without comments and strings."""
        return all_code(self.tree)

    @cached_property
    def constants(self) -> Constants:
        return Constants({str(path.relative_to(self.tree)): path.read_bytes() for path in self.files})

    @cached_property
    def makefile(self) -> Path | None:
        return self.file_above_the_code(*MAKEFILES)

    @cached_property
    def folder(self) -> Path:
        """Where the recipe's build command runs."""
        return next((path.parent for path in (self.makefile, *self.cuda_files) if path), self.tree)

    def file_above_the_code(self, *names: str) -> Path | None:
        """The topmost of that name in a folder that holds a .cu file, at any depth."""
        named = (path for path in self.files if path.name in names)
        return next(
            (path for path in named if any(path.parent in cu.parents for cu in self.cuda_files)), None
        )


def open_handin(tree: Path, name: str, provided: Mapping[str, Path]) -> Handin:
    """Clears away what was built elsewhere, and adds the files that the course provides."""
    for cache in list(tree.rglob("CMakeCache.txt")):
        for generated in ("CMakeCache.txt", "Makefile", "cmake_install.cmake"):
            cache.with_name(generated).unlink(missing_ok=True)
    for folder in list(tree.rglob("CMakeFiles")):
        shutil.rmtree(folder, ignore_errors=True)
    shipped = sorted(filter(_is_binary, tree.rglob("*")))
    for path in shipped:
        path.unlink()

    folder = Handin(tree, name).folder
    for place, source in provided.items():
        _provide(tree, folder / place, source)
    handin = Handin(tree, name)
    if shipped:
        handin.comments.remarks.append(f"shipped {some([path.name for path in shipped])}: built afresh")
    return handin


def _provide(tree: Path, usual: Path, source: Path) -> None:
    """In place of each copy of its own, wherever that lies. One year's driver.cc is the next's driver.cpp."""
    names = {usual.name}
    if usual.suffix in CPP_SUFFIXES:
        names = {usual.with_suffix(suffix).name for suffix in CPP_SUFFIXES}
    elif usual.name in MAKEFILES:
        names = set(MAKEFILES)
    own = [path for path in tree.rglob("*") if path.name in names and path.is_file()]
    for path in own or [usual]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(source.read_bytes())
        if os.access(source, os.X_OK):
            path.chmod(0o755)


def _is_binary(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return path.suffix == ".o" or file.read(8).startswith(BINARY_STARTS)
