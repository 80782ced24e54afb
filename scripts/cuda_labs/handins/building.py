"""Builds an unpacked hand-in from its sources, with its own Makefile."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from ..assignment import ROOT, Assignment
from ..child import run_child
from ..errors import Failure
from .archives import BadHandin, some
from .machine import Machine

BUILD_SECONDS = 300
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
BINARY_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"!<arch>")  # Linux, macOS, libraries
CPP_SUFFIXES = (".cpp", ".cc", ".cxx")
NEEDS_GPU = re.compile(r"^nvcc-cpu: needs a real GPU: (.*)", re.MULTILINE)
MAY_NEED_GPU = re.compile(r"^nvcc-cpu: warning: (.* may rely on a warp running in step)", re.MULTILINE)


class NeedsGpu(Exception):
    """The host executor lacks something that the code uses, so its result there would mean nothing."""


def write_own_handin(assignment: Assignment, scratch: Path) -> Path:
    """The directory of our hand-in's sources. Nothing is written outside `scratch`."""
    installed = ROOT / "build" / "release" / assignment.name / "handin"
    if installed.is_dir() and not (assignment.directory / "Makefile").exists():
        # Not copytree: the copy of a read-only installation could not be built in.
        (scratch / "handin").mkdir(parents=True)
        for path in installed.iterdir():
            (scratch / "handin" / path.name).write_bytes(path.read_bytes())
        return scratch / "handin"
    command = ["make", "-s", "handin", "NVCC=none", f"BIN={scratch}"]
    done = run_child(command, cwd=assignment.directory, env={"MAKEFLAGS": None})
    if done.problem:
        raise Failure(f"`make handin` in {assignment.directory} {done.problem}:\n{done.tail()}")
    return scratch / "handin"


@dataclass
class Builder:
    """`tree` is a copy that may be changed, and its parent is the student's to write in."""

    tree: Path
    machine: Machine
    notes: list[str] = field(default_factory=list)
    doubt: str = ""  # why a failure on the CPU might not be one on a GPU

    def __post_init__(self) -> None:
        shipped = [path for path in self.files() if _is_binary(path)]
        for path in shipped:
            path.unlink()
        if shipped:
            self.notes.append(f"shipped {some([path.name for path in shipped])}: built afresh")

    def files(self) -> list[Path]:
        return sorted(filter(Path.is_file, self.tree.rglob("*")), key=lambda path: (len(path.parts), path))

    def build(self, program: str, source: str = "*.cu", target: str = "", bare: bool = False) -> Path:
        """The executable. `program` and `source` are the proper names, but others will do.

        With `bare`, or without a Makefile, nvcc is given the one source.
        """
        sources = [path for path in self.files() if path.suffix == ".cu"]
        sources = [path for path in sources if path.match(source)] or (sources if "*" in source else [])
        if not sources:
            raise BadHandin(f"has no {source} file")
        makefiles = [path for path in self.files() if path.name in MAKEFILES and not bare]
        makefile = next(
            (path for path in makefiles if any(path.parent in cu.parents for cu in sources)), None
        )
        if makefile:
            folder = makefile.parent
            self.follow_renamed_sources(makefile)
            command = [
                "make",
                *self.machine.make_variables,
                *_nvcc_variables(makefile),
                *filter(None, [target]),
            ]
            others = {path.parent for path in makefiles if folder not in path.parents}
            if others:
                self.note(f"has several Makefiles; built {makefile.relative_to(self.tree)}")
        else:
            folder = sources[0].parent
            command = ["nvcc", f"./{sources[0].name}", "-o", program]
            if len(sources) > 1:
                self.note(f"has no Makefile, and several sources; built {sources[0].name}")

        # An earlier program of the right name would be up to date, whatever it is.
        if (folder / program).is_file():
            (folder / program).unlink()
        before = set(self.files())
        self.run(command, folder)
        made = [path for path in self.files() if path not in before and os.access(path, os.X_OK)]
        made = [path for path in made if path.name == program] or made
        if not made:
            raise BadHandin("builds no executable")
        if made[0].name != program:
            self.note(f"builds {made[0].name}, not {program}")
        return made[0]

    def run(self, command: list[str], folder: Path) -> None:
        done = self.machine.run(command, folder, self.tree.parent, BUILD_SECONDS)
        log = done.stdout + done.stderr
        if done.problem and (lack := NEEDS_GPU.search(log)):
            raise NeedsGpu(lack[1])
        if done.problem:
            errors = [
                line.strip()
                for line in log.splitlines()
                if re.search(r"\berror\b|\*\*\*|undefined ref|cannot find -l", line)
            ]
            reason = errors[0][:160] if errors else f"{command[0]} {done.problem}"
            shown = [line[:400] for line in done.stderr.splitlines()[:30]]
            raise BadHandin(f"does not build: {reason}", "\n".join(shown) or done.tail())
        if doubt := MAY_NEED_GPU.search(log):
            self.doubt = doubt[1]

    def follow_renamed_sources(self, makefile: Path) -> None:
        """One year's driver.cc is the next year's driver.cpp, and a hand-in may mix the two."""
        wanted = set(re.findall(r"[\w-]+\.(?:cpp|cc|cxx)\b", makefile.read_text(errors="replace")))
        for path in (makefile.with_name(name) for name in sorted(wanted)):
            present = [other for other in map(path.with_suffix, CPP_SUFFIXES) if other.is_file()]
            if present and not path.exists() and present[0].name not in wanted:
                present[0].rename(path)
                self.note(f"its Makefile calls {present[0].name} {path.name}")

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


def _nvcc_variables(makefile: Path) -> list[str]:
    """Whatever the Makefile calls nvcc, and wherever it expects it, it gets the one on the PATH."""
    found = re.findall(
        r"^(\w+) *[:?]?=[ \t]*(?:\S*/)?(nvcc\b(?![./-])[^#\\\r\n\0]{0,999})",
        makefile.read_text(errors="replace"),
        re.MULTILINE,
    )
    return [f"{name}={value}" for name, value in found]


def _is_binary(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix == ".o" or file.read(8).startswith(BINARY_STARTS)
