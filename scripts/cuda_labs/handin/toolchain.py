"""The places and the variables that a build needs, wherever a module or conda has put the compilers."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from ..child import run_child
from ..errors import Failure
from ..needs import advice, command_for

EXTRA_VARIABLE = "CUDA_LABS_TOOLCHAIN"  # the user's own list of further directories
PROGRAMS = ("bash", "make", "cmake", "ninja", "pkg-config", "awk", "cc", "gcc", "g++", "c++", "ar", "objcopy")
COMPILERS_HELPERS = ("cc1plus", "as", "ld")
# A prefix may be somebody's own directory, as with ~/bin/g++, so only these parts of it are taken.
PARTS_OF_PREFIX = (
    *("bin", "lib", "lib64", "libexec", "include", "share/cmake*"),
    *("targets", "nvvm", "*-linux-gnu"),  # CUDA's, and the system root of conda's compilers
)
SEARCH_PATHS = (
    *("LD_LIBRARY_PATH", "LIBRARY_PATH", "COMPILER_PATH", "PKG_CONFIG_PATH"),
    *("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"),
)
OTHER_VARIABLES = re.compile(
    r"PATH|CC|CXX|AR|(C|CPP|CXX|LD)FLAGS|LD_RUN_PATH|GCC_EXEC_PREFIX|CMAKE_PREFIX_PATH"
    r"|CONDA_(PREFIX|BUILD_SYSROOT)|NVCC(_CCBIN|_PREPEND_FLAGS|_APPEND_FLAGS)?"
    r"|CUDA_(HOME|PATH|VISIBLE_DEVICES|DEVICE_ORDER|LABS_HOST_THREADS)"
)


def compiler() -> list[str]:
    return shlex.split(os.environ.get("CXX") or "c++")


def compile_program(source: Path, program: Path) -> None:
    """For a source of ours, so that a failure is this machine's."""
    if not shutil.which(compiler()[0]):
        raise Failure(f"no C++ compiler: there is no {compiler()[0]}. {advice(command_for('compiler'))}")
    done = run_child([*compiler(), source, "-o", program])
    if done.problem:
        raise Failure(
            f"the C++ compiler does not work: {shlex.join(compiler())} {done.problem}\n{done.tail()}"
        )


def is_needed(variable: str) -> bool:
    return variable in SEARCH_PATHS or bool(OTHER_VARIABLES.fullmatch(variable))


def places(others: Sequence[Path | None], libraries: Sequence[Path]) -> list[Path]:
    """The usual programs and `others`, their prefixes, and all that they and `libraries` load."""
    helpers = [run_child([*compiler(), f"-print-prog-name={name}"]).stdout for name in COMPILERS_HELPERS]
    names = [*compiler(), *PROGRAMS, *map(str.strip, helpers), *(str(path) for path in others if path)]
    programs = [Path(path).absolute() for path in map(shutil.which, names) if path]
    found = [*programs, *_loaded_by([*programs, *libraries]), *_listed_in([EXTRA_VARIABLE])]
    for program in programs:
        for folder in {program.parent, program.resolve().parent}:
            if folder.name == "bin":
                found += [path for part in PARTS_OF_PREFIX for path in folder.parent.glob(part)]
    return found


@cache
def real_cmake() -> Path | None:
    """The `cmake` of pip or of a version manager is a script that needs much else, in front of this one."""
    done = run_child(["cmake", "-P", Path(__file__).with_name("where.cmake")])
    return Path(done.stderr.strip()) if not done.problem and os.path.isfile(done.stderr.strip()) else None


def searched() -> list[Path]:
    """Where the modules that are loaded have their headers and libraries."""
    return _listed_in(SEARCH_PATHS)


def _listed_in(variables: Iterable[str]) -> list[Path]:
    entries = (entry for name in variables for entry in os.environ.get(name, "").split(os.pathsep))
    return [Path(entry) for entry in entries if os.path.isabs(entry)]


def _loaded_by(files: Sequence[Path]) -> list[Path]:
    """Spack gives each library a prefix of its own, which no variable names."""
    foreign = [path for path in files if path.resolve().parts[1:3] not in (("usr", "bin"), ("usr", "lib"))]
    listing = run_child(["ldd", *foreign]).stdout if foreign else ""
    return [Path(name).parent for name in re.findall(r"=> (/.*) \(0x", listing)]
