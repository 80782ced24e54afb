"""Say what this machine has and lacks, with the command that mends each lack.

It installs nothing. docs/install.md has other ways to get each part.

Exit status: 0 `check` and `profile` can run; 1 they cannot.
"""

from __future__ import annotations

import argparse
import importlib.util
import os
import platform
import re
import shlex
import shutil
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..assignment import DOCS, SCRIPTS
from ..child import run_child
from ..errors import Failure
from ..handin import bubblewrap
from ..handin.machine import choose_gencode, find_gpu
from ..handin.toolchain import compiler
from ..needs import command_for, command_for_library, find_nvcc

OLDEST_COMPILER = 9  # of GCC and of clang alike


class Lack(Exception):
    def __init__(self, cure: str, trouble: str = "") -> None:
        """`trouble` is for a part that is there, and will not do."""
        self.cure, self.trouble = cure, trouble


@dataclass(frozen=True)
class Part:
    name: str
    purpose: str
    find: Callable[[], str]  # says what it found, or raises Lack
    required: bool = False


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> int:
    stopping = []
    print(f"{platform.system()} on {platform.machine()}, Python {platform.python_version()}")
    for part in _parts():
        try:
            print(f"ok     {part.name:13} {part.purpose:22} {part.find()}")
        except Lack as lack:
            print(f"{'LACKS' if part.required else 'lacks'}  {part.name:13} {part.purpose:22} {lack.cure}")
            if lack.trouble:
                print(textwrap.indent(textwrap.shorten(lack.trouble, 100), " " * 9))
            if part.required:
                stopping.append(part.name)
    if stopping:
        print(f"`check` and `profile` cannot run without: {', '.join(stopping)}.")
    else:
        print("`check` and `profile` can run. Each other part is needed only for what its line says.")
    print(f"Other ways to get a part are in {DOCS / 'install.md'}.")
    return 1 if stopping else 0


def _parts() -> Iterator[Part]:
    yield Part("C++ compiler", "for everything", _compiler, required=True)
    yield Part("awk", "for everything", partial(_program, "awk", "awk"), required=True)
    yield Part("binutils", "for check and profile", partial(_program, "binutils", "addr2line"), required=True)
    yield Part("cache", "for quick builds", _cache)
    yield Part("make", "for starters and grade", partial(_program, "make", "make"))
    yield Part("bubblewrap", "for grade", _bubblewrap)
    yield Part("cmake", "for CMake projects", partial(_program, "cmake", "cmake"))
    yield Part("gdb", "for debug", partial(_program, "gdb", "gdb"))
    yield Part("clangd", "for editors", partial(_program, "clangd", "clangd"))
    yield Part("nvcc", "for a GPU, registers", _nvcc)
    yield Part("GPU", "for real times", _gpu)
    yield Part("Thrust", "for code that uses it", partial(_located, "thrust"))
    yield Part("cuRAND", "for code that uses it", partial(_located, "curand"))
    yield Part("OpenCV", "for code that uses it", partial(_located, "opencv"))
    yield Part("matplotlib", "for reports", partial(_library, "matplotlib"))
    yield Part("IPython", "for notebooks", partial(_library, "IPython"))


def _program(package: str, name: str) -> str:
    if not (path := shutil.which(name)):
        raise Lack(command_for(package))
    return path


def _library(name: str) -> str:
    if not importlib.util.find_spec(name):
        raise Lack(command_for_library(name.lower()))
    return "in this Python"


def _located(name: str) -> str:
    done = run_child([SCRIPTS / "where", name])
    if done.problem:
        raise Lack(command_for(name))
    return done.stdout.splitlines()[0]


def _compiler() -> str:
    name = shlex.join(compiler())
    done = run_child([*compiler(), "-dM", "-E", "-x", "c++", os.devnull])
    if done.problem:
        cure = "unset CXX" if os.environ.get("CXX") else command_for("compiler")
        raise Lack(cure, f"{name} does not run")
    macros = dict(re.findall(r"#define (\w+) (\d+)\n", done.stdout))
    kind, macro = ("clang", "__clang_major__") if "__clang__" in macros else ("GCC", "__GNUC__")
    version = int(macros.get(macro, 0))
    if version < OLDEST_COMPILER:
        raise Lack(
            command_for("compiler"), f"{name} is {kind} {version}, and {OLDEST_COMPILER} is the oldest"
        )
    return f"{name}, {kind} {version}"


def _cache() -> str:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "cuda-labs").absolute()
    nearest = next(path for path in (cache, *cache.parents) if os.path.exists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise Lack("export XDG_CACHE_HOME=$(mktemp -d)", f"cannot write to {nearest}")
    return str(cache)


def _bubblewrap() -> str:
    path = _program("bubblewrap", "bwrap")
    done = bubblewrap.try_out(path)
    if done.problem:
        raise Lack("ask an administrator to allow user namespaces", done.tail(1))
    return path


def _named_nvcc() -> Path | None:
    try:
        return find_nvcc()
    except Failure as error:
        raise Lack("unset NVCC", str(error)) from None


def _nvcc() -> str:
    if not (nvcc := _named_nvcc()):
        raise Lack(command_for("nvcc"))
    done = run_child([nvcc, "-ccbin", compiler()[-1], "-E", "-x", "cu", os.devnull, "-o", os.devnull])
    if done.problem:
        errors = [line for line in done.stderr.splitlines() if "error" in line]
        cure = "export CXX=g++-11, or another that this nvcc takes"
        raise Lack(cure, errors[0].partition("error")[2].lstrip(": #") if errors else done.tail(1))
    return ", ".join([str(nvcc), *re.findall(r"release [\d.]+", run_child([nvcc, "--version"]).stdout)])


def _gpu() -> str:
    if not (gpu := find_gpu()):
        on_cluster = shutil.which("srun")
        raise Lack("srun --gres=gpu:1 --pty bash" if on_cluster else "none here: kernels run on the CPU")
    if nvcc := _named_nvcc():
        try:
            choose_gencode(nvcc, gpu)
        except Failure as error:
            raise Lack("conda install -c conda-forge cuda-nvcc cuda-version=12.9", str(error)) from None
    return f"{gpu.name}, sm_{gpu.capability}"
