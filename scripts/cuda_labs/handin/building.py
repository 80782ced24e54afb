"""Builds an unpacked hand-in from its sources, with its own Makefile."""

from __future__ import annotations

import contextlib
import os
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..assignment import ROOT, Assignment
from ..child import run_child
from ..errors import Failure
from .archives import BadHandin, some
from .machine import Machine
from .makefiles import fit_makefile
from .sources import CPP_SUFFIXES, MAKEFILES, entry_points, read_code, source_files

BUILD_SECONDS = 300
BINARY_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"!<arch>")  # Linux, macOS, libraries
SECOND_OPINION = "real nvcc says: "
CALLS_HOST = re.compile(r"calling a (constexpr )?__host__ function")
NEEDS_GPU = re.compile(r"^nvcc-cpu: needs a real GPU: (.*)", re.MULTILINE)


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
    """`tree` is a copy that may be changed, and `home` is the student's to write in."""

    tree: Path
    machine: Machine
    flags: Sequence[str] = ()  # what the course's Makefile gives nvcc, for a hand-in that has none
    command: str = ""  # the grader's own, for a hand-in that needs one
    notes: list[str] = field(default_factory=list)
    asks_nvcc: bool = False  # whether a real nvcc would build it too
    home: Path = field(init=False)

    def __post_init__(self) -> None:
        self.home = self.tree.parent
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
        source = "" if self.command else source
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
            return self.made(["bash", "-c", self.command.replace("{name}", program)], folder, program)
        if not makefile:
            return self.compile_all(folder, program)
        if any(folder not in path.parents for path in makefiles):
            self.note(f"has several Makefiles; built {makefile.relative_to(self.tree)}")
        try:
            words = [*self.machine.make_variables, *fit_makefile(makefile, program, target)]
            return self.made(["make", *words], folder, program)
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
        second = {"CUDA_LABS_REAL_NVCC": str(self.machine.real_nvcc or "") * self.asks_nvcc}
        done = self.machine.run(command, folder, self.home, BUILD_SECONDS, env=second, building=True)
        log = re.sub(f"(?m)^{SECOND_OPINION}.*", "", f"{done.stderr}\n{done.stdout}")
        if done.problem and (lack := NEEDS_GPU.search(log)):
            raise NeedsGpu(lack[1])
        if done.problem:
            shown = [line[:400] for line in done.stderr.splitlines()[:30]]
            reason = _first_error(log) or f"{command[0]} {done.problem}"
            opinions = set(re.findall(rf"(?m)^{SECOND_OPINION}status (\d+)", done.stdout))
            if opinions == {"0"} and re.match(r".*\.cuh?:\d+:\d+: error", reason):
                raise NeedsGpu(f"nvcc accepts it, and nvcc-cpu does not: {reason}")
            raise BadHandin(f"does not build: {reason}", "\n".join(shown) or done.tail())
        rejections = re.findall(rf"(?m)^{SECOND_OPINION}(?:\./)?(.*\(\d+\): error.*)", done.stdout)
        for rejection in rejections:
            if CALLS_HOST.search(rejection):
                raise BadHandin(f"does not build with nvcc: {rejection[:240]}", "\n".join(rejections[:10]))
        if rejections:  # the course's toolkit may be older, and accept it
            self.note(f"the nvcc here rejects it: {rejections[0][:160]}")
        made = [path for path in self.files() if path not in before and os.access(path, os.X_OK)]
        if not made:
            raise BadHandin("builds no executable")
        return next((path for path in made if path.name == program), made[0])

    def put_aside(self, executable: Path) -> Path:
        """Out of the way of another build."""
        return executable.rename(Path(tempfile.mkdtemp(dir=self.home)) / executable.name)

    def again_for(self, machine: Machine) -> Builder:
        """Plain C++ that was built for the same device is kept, since OpenCV's headers take long."""
        for path in self.files():
            from_cpp = path.suffix == ".o" and not path.with_suffix(".cu").exists()
            if _is_binary(path) and not (from_cpp and machine.device == self.machine.device):
                path.unlink()
            elif path.suffix == ".cu":
                path.touch()
        self.machine, self.asks_nvcc = machine, False
        return self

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
                return re.sub(r"(?<![^\s(])/\S*/|^\./", "", line.strip())[:160]  # the paths are our scratch
    return ""


def _declares(code: str, flag: str) -> bool:
    """Whether a -D flag would clash with the source's own macro or variable."""
    name = re.match(r"-D(\w+)", flag)
    return bool(
        name and re.search(rf"(define|int|long|unsigned|size_t|auto)\s+{name[1]}\b|\b{name[1]}\s*=[^=]", code)
    )


def _is_binary(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix == ".o" or file.read(8).startswith(BINARY_STARTS)
