"""Builds a fresh copy of a hand-in with one command, and says what came of it."""

from __future__ import annotations

import codecs
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..child import Finished
from ..watched.recording import read_plain
from .archives import BadHandin
from .handin import Handin
from .machine import Machine
from .makefiles import fit_build_file
from .sources import is_source

BUILD_SECONDS = 300
BUILT, MACHINE_AT_FAULT, NEEDS_GPU = (
    "0",
    "2",
    "3",
)  # what became of a source; any other status is a mistake in it

# The compilers' own words.
CALLS_HOST = re.compile(r"calling a (constexpr )?__host__ function")
LACKS_A_FILE = re.compile(r"No such file|cannot open source file|file not found")

Edit = Callable[[str, bytes], bytes]  # it is given a file's name and content


class CannotTell(Exception):
    """This machine or our tools failed, which says nothing about the hand-in."""


class NeedsGpu(Exception):
    """The host executor lacks something that the code uses, so its result there would mean nothing."""


@dataclass(frozen=True)
class Compilation:
    """A line of the log that our stand-in for nvcc keeps."""

    source: str
    status: str
    nvcc_status: str  # empty if no real nvcc was asked
    nvcc_error: str
    lack: str  # of the host executor, or of this machine

    @property
    def nvcc_rejects_the_code(self) -> bool:
        """A header that is missing here may be on the course's machine."""
        return self.nvcc_status not in ("", "0") and not LACKS_A_FILE.search(self.nvcc_error)


@dataclass(frozen=True)
class Build:
    executable: Path
    tree: Path  # the copy, with the student's own text in it
    folder: Path  # where the command ran
    others: list[Path]  # further executables that it made
    compilations: list[Compilation]
    messages: str  # of the compilers


def build(
    handin: Handin,
    command: str,
    constants: Mapping[str, int],
    machine: Machine,
    *,
    name: str,
    asks_nvcc: bool,
    edit: Edit | None = None,
) -> Build:
    """The executable is `name`, or else the first. Raises BadHandin, NeedsGpu or CannotTell."""
    place = Path(tempfile.mkdtemp(prefix="build-", dir=handin.home))
    tree, log = place / "handin", place / "compilations"
    shutil.copytree(handin.tree, tree)
    folder = tree / handin.folder.relative_to(handin.tree)
    changed = _change_sources(handin, tree, constants, edit)
    for path in handin.files:
        fit_build_file(tree / path.relative_to(handin.tree), name)
    if (folder / name).is_file():  # it would be up to date, whatever it is
        (folder / name).unlink()

    before = set(tree.rglob("*"))
    variables = {
        **_pointing_at_the_toolkit(machine),
        "CUDA_LABS_BUILD_LOG": str(log),
        "CUDA_LABS_REAL_NVCC": str(machine.real_nvcc) if asks_nvcc and machine.real_nvcc else "",
    }
    done = machine.run(
        ["bash", "-c", command], folder, handin.home, BUILD_SECONDS, env=variables, building=True
    )
    compilations = _read_log(log)
    if done.problem:
        raise _failure(done, compilations)
    if calls := [one.nvcc_error for one in compilations if CALLS_HOST.search(one.nvcc_error)]:
        raise BadHandin(f"does not build with nvcc: {_short(calls[0], 240)}", calls[0], is_certain=True)

    made = sorted(
        filter(_is_program, set(tree.rglob("*")) - before), key=lambda path: (path.name != name, path)
    )
    if not made:
        raise BadHandin("builds no executable")
    for file in changed:  # a finding quotes its line
        (tree / file).unlink(missing_ok=True)
        shutil.copyfile(handin.tree / file, tree / file)
    return Build(made[0], tree, folder, made[1:], compilations, done.stderr)


def _change_sources(handin: Handin, tree: Path, constants: Mapping[str, int], edit: Edit | None) -> list[str]:
    """A constant that no file defines becomes a macro, as with -D. Returns the files that differ now."""
    missing = [name for name in constants if not name.isdecimal() and not handin.constants.defines(name)]
    macros = "".join(f"#ifndef {name}\n#define {name} {constants[name]}\n#endif\n" for name in missing)
    changed = []
    for file, text in handin.constants.changed(constants).items():
        if edit:
            text = edit(Path(file).name, text)
        if macros and is_source(file):
            text = f"{macros}#line 1\n".encode() + text.removeprefix(codecs.BOM_UTF8)
        if text != (tree / file).read_bytes():
            (tree / file).write_bytes(text)
            changed.append(file)
    return changed


def _pointing_at_the_toolkit(machine: Machine) -> dict[str, str]:
    """For make and for CMake. They go through the environment, so that a recipe holds on any machine."""
    root = dict(word.split("=", 1) for word in machine.make_variables)["CUDA_ROOT"]
    return {
        "MAKEFLAGS": " ".join(["--", *(word.replace(" ", "\\ ") for word in machine.make_variables)]),
        "CUDACXX": f"{root}/bin/nvcc",
        "CUDAARCHS": "80",  # CMake wants one, and our nvcc drops it for this machine's
        "CUDAToolkit_ROOT": root,
        "CUDA_BIN_PATH": root,
        "CMAKE_POLICY_VERSION_MINIMUM": "3.5",
    }


def _is_program(path: Path) -> bool:
    is_cmakes = "CMakeFiles" in path.parts
    return path.is_file() and os.access(path, os.X_OK) and path.suffix != ".so" and not is_cmakes


def _read_log(path: Path) -> list[Compilation]:
    lines = [line.split("\t") for line in read_plain(path).decode(errors="replace").splitlines()]
    return [Compilation(*line) for line in lines if len(line) == 5]


def _failure(done: Finished, compilations: list[Compilation]) -> Exception:
    """The student's code is certainly at fault only if a real nvcc rejects it too."""
    reason = _first_error(f"{done.stderr}\n{done.stdout}") or f"its build {done.problem}"
    detail = "\n".join(line[:400] for line in done.stderr.splitlines()[:30]) or done.tail()
    failed = next((one for one in compilations if one.status != BUILT), None)
    if failed and failed.status == MACHINE_AT_FAULT:
        return CannotTell(failed.lack)
    if failed and failed.status == NEEDS_GPU:
        return NeedsGpu(_short(failed.lack, 240))
    if failed and failed.nvcc_rejects_the_code:
        if failed.lack:  # nvcc-cpu did not get as far as the mistake
            reason, detail = _short(failed.nvcc_error), failed.nvcc_error
        return BadHandin(f"does not build: {reason}", detail, is_certain=True)
    return BadHandin(f"does not build: {reason}", detail)


def _first_error(log: str) -> str:
    """The compiler's or the linker's says more than make's."""
    for pattern in (
        r"(?<![-=\w])error\b(?!: ld returned)|undefined ref|multiple def|cannot find -l"
        r"|^nvcc(-cpu:| fatal)(?! warning)|^CMake Error",
        r"not found|No such file",
        r"\*\*\*",
    ):
        for line in log.splitlines():
            if re.search(pattern, line):
                return _short(line)
    return ""


def _short(line: str, length: int = 160) -> str:
    """Without the paths, which are those of our scratch directory."""
    return re.sub(r"(?<![^\s(])/\S*/|^\./", "", line.strip())[:length]
