"""Builds an unpacked hand-in from its sources, with its own Makefile."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..assignment import ROOT, Assignment
from ..child import run_child
from ..errors import Failure
from .archives import BadHandin, some
from .machine import Machine
from .sources import CPP_SUFFIXES, MAKEFILES, entry_points, read_code, source_files

BUILD_SECONDS = 300
BINARY_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"!<arch>")  # Linux, macOS, libraries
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
    flags: Sequence[str] = ()  # what the course's Makefile gives nvcc, for a hand-in that has none
    command: str = ""  # the grader's own, for a hand-in that needs one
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

    def build(self, program: str, source: str = "", target: str = "") -> Path:
        """The executable, whatever it is called. `source` names a file that is a program by itself."""
        sources = [path for path in self.files() if path.suffix == ".cu"]
        if source:  # a student may put their name before it, and a platform a number after it
            sources = sorted(
                (path for path in sources if Path(source).stem.lower() in path.stem.lower()),
                key=lambda path: path.name != source,
            )
        if not sources:
            raise BadHandin(f"has no {source or '*.cu'} file")
        if source:
            return self.made(["nvcc", f"./{sources[0].name}", "-o", program], sources[0].parent, program)
        makefiles = [path for path in self.files() if path.name in MAKEFILES]
        makefile = next(
            (path for path in makefiles if any(path.parent in cu.parents for cu in sources)), None
        )
        folder = (makefile or sources[0]).parent
        if self.command:
            return self.made(["bash", "-c", self.command], folder, program)
        if not makefile:
            return self.compile_all(folder, program)
        if any(folder not in path.parents for path in makefiles):
            self.note(f"has several Makefiles; built {makefile.relative_to(self.tree)}")
        try:
            return self.make(makefile, program, target)
        except BadHandin as error:
            if re.search(r"\.(cu|cuh|h)[:(]\d", str(error)):
                raise
            with contextlib.suppress(BadHandin):
                executable = self.compile_all(folder, program)
                self.note(
                    f"built without its Makefile, which {str(error).replace('does not build', 'fails')}"
                )
                return executable
            raise

    def make(self, makefile: Path, program: str, target: str) -> Path:
        self.follow_renamed_sources(makefile)
        text = makefile.read_text(errors="surrogateescape")

        def without_run(line: re.Match[str]) -> str:
            """Some Makefiles go on to run the program, at the course's largest size."""
            return line[0] if (makefile.parent / line[1]).is_file() and line[1] != program else "\t@:"

        text = re.sub(r"(?m)^\t[@ -]*(?:time |nvprof )?\./(\S+).*(?<!\\)$", without_run, text)
        makefile.write_text(text, errors="surrogateescape")
        goal = target or _target_that_builds(program, text)
        command = ["make", *self.machine.make_variables, *_nvcc_variables(makefile), *filter(None, [goal])]
        return self.made(command, makefile.parent, program)

    def compile_all(self, folder: Path, program: str) -> Path:
        """One file that has a main, with all that have none and that no other includes."""
        texts = {
            path.name: path.read_text(errors="replace")
            for path in source_files(folder)
            if path.suffix in (".cu", ".c", *CPP_SUFFIXES)
        }
        included = re.findall(r'(?m)^\s*#\s*include\s*"(?:\./)?(.*)"', "\n".join(texts.values()))
        defines = {name: entry_points(text) for name, text in texts.items() if name not in included}
        mains = sorted(
            (name for name in defines if "main" in defines[name]),
            key=lambda name: (name != f"{program}.cu", name[-3:] != ".cu", "__shared__" not in texts[name]),
        )
        chosen = mains[:1] + [name for name in defines if name not in mains]
        others = [path.name for path in self.files() if path.suffix == ".cu" and folder not in path.parents]
        if unbuilt := [name for name in mains[1:] + others if name.endswith(".cu")]:
            self.note(f"has no Makefile, and several programs; built {some(chosen)}, not {some(unbuilt)}")
        code = "\n".join(read_code(path) for path in source_files(folder) if path.name not in MAKEFILES)
        flags = [flag for flag in self.flags if not _declares(code, flag)]

        def link(names: list[str]) -> Path:
            return self.made(
                ["nvcc", *(f"./{name}" for name in names), *flags, "-o", program], folder, program
            )

        try:
            return link(chosen)
        except BadHandin:
            if mains and chosen[1:]:  # the rest may be drafts
                with contextlib.suppress(BadHandin):
                    return link(mains[:1])
            raise

    def made(self, command: list[str], folder: Path, program: str) -> Path:
        # An earlier program of the right name would be up to date, whatever it is.
        if (folder / program).is_file():
            (folder / program).unlink()
        before = set(self.files())
        done = self.machine.run(command, folder, self.tree.parent, BUILD_SECONDS, building=True)
        log = f"{done.stderr}\n{done.stdout}"
        if done.problem and (lack := NEEDS_GPU.search(log)):
            raise NeedsGpu(lack[1])
        if done.problem:
            shown = [line[:400] for line in done.stderr.splitlines()[:30]]
            reason = _first_error(log) or f"{command[0]} {done.problem}"
            raise BadHandin(f"does not build: {reason}", "\n".join(shown) or done.tail())
        if doubt := MAY_NEED_GPU.search(log):
            self.doubt = doubt[1]
        made = [path for path in self.files() if path not in before and os.access(path, os.X_OK)]
        if not made:
            raise BadHandin("builds no executable")
        return next((path for path in made if path.name == program), made[0])

    def follow_renamed_sources(self, makefile: Path) -> None:
        """One year's driver.cc is the next year's driver.cpp, and a hand-in may mix the two."""
        wanted = set(re.findall(r"[\w-]+\.(?:cpp|cc|cxx)\b", makefile.read_text(errors="replace")))
        for path in (makefile.with_name(name) for name in sorted(wanted)):
            present = [other for other in map(path.with_suffix, CPP_SUFFIXES) if other.is_file()]
            if present and not path.exists() and present[0].name not in wanted:
                present[0].rename(path)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


def _first_error(log: str) -> str:
    """The compiler's or the linker's says more than make's."""
    for pattern in (
        r"(?<![-=\w])error\b(?!: ld returned)|undefined ref|multiple def|cannot find -l"
        r"|^nvcc(-cpu:| fatal)(?! warning)",
        r"not found|No such file",
        r"\*\*\*",
    ):
        for line in log.splitlines():
            if re.search(pattern, line):
                return line.strip().removeprefix("./")[:160]
    return ""


def _target_that_builds(program: str, makefile: str) -> str:
    """`all` may build many variants, and fail on one that nobody needs."""
    rules = re.findall(r"(?m)^([\w.-]+)[ \t]*:(?!=).*\n((?:[\t#].*\n?|\s*\n)*)", makefile)
    links = rf"(?m)^\t.*-o +{re.escape(program)}(?!\S)"
    names = [name for name, recipe in rules if re.search(links, recipe)]
    return str(program if program in dict(rules) else next(iter(names), ""))


def _declares(code: str, flag: str) -> bool:
    """Whether a -D flag would clash with the source's own macro or variable."""
    name = re.match(r"-D(\w+)", flag)
    return bool(
        name and re.search(rf"(define|int|long|unsigned|size_t|auto)\s+{name[1]}\b|\b{name[1]}\s*=[^=]", code)
    )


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
