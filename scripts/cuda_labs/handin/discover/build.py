"""Finds the command that builds a hand-in: its Makefile, its CMakeLists.txt, or nvcc on its sources."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from ..archives import BadHandin, some
from ..building import Build
from ..handin import Handin
from ..makefiles import PATH_TO_NVCC
from ..program import Program
from ..recipe import Recipe, Values
from ..sources import CMAKE_LISTS, CPP_SUFFIXES, MAKEFILES, entry_points

COMPILED = (".cu", ".c", *CPP_SUFFIXES)


def find_build(program: Program, flags: Sequence[str] = (), values: Values | None = None) -> Program:
    """`flags` are what the course gives nvcc. If no command works, it raises the first one's error."""
    handin = program.handin
    if not handin.cuda_files:
        handin.comments.review.append("no .cu file was found: is the work somewhere else?")
        raise BadHandin("has no *.cu file", is_certain=True)
    own = [program.recipe.build] if program.recipe.build else list(_own_commands(handin))
    bare = [] if program.recipe.build else list(_nvcc_commands(handin, flags))
    errors: list[BadHandin] = []
    for command in own + bare:
        candidate = program.using(Recipe(build=command))
        try:
            build = candidate.build(values or {})
        except BadHandin as error:
            errors.append(error)
            continue
        if own and command in bare:
            its_own = "Makefile" if handin.makefile else CMAKE_LISTS
            handin.comments.notes.append(f"built without its {its_own}, by which it {errors[0]}")
            handin.comments.doubts.append(f"it was built without its {its_own}")
        if not program.recipe.build:
            _look_for_other_programs(candidate, build, by_its_own=command in own)
        note_second_opinion(handin, build)
        return candidate
    if bare and len(_mains(handin)) > 1:
        handin.comments.review.append("it holds several programs")
    raise errors[0]


def note_second_opinion(handin: Handin, build: Build) -> None:
    """The course's toolkit may be older than ours, and accept it."""
    for compilation in build.compilations:
        if compilation.nvcc_rejects_the_code:
            handin.comments.notes.append(f"the nvcc here rejects it: {compilation.nvcc_error[:160]}")
            handin.comments.review.append("the nvcc here rejects it")


def source_of(handin: Handin, name: str, others: Collection[str]) -> str:
    """NAME.cu, for a build command. A student may add their name to it, and a platform a number.

    It is certainly missing only if each file there is has one of the `others` names.
    """
    named = [path for path in handin.cuda_files if name.lower() in path.stem.lower()]
    if not named:
        taken = [
            path for path in handin.cuda_files if any(other.lower() in path.stem.lower() for other in others)
        ]
        raise BadHandin(f"has no {name}.cu file", is_certain=bool(taken) and taken == handin.cuda_files)
    return _word(min(named, key=lambda path: path.stem != name), handin)


def _own_commands(handin: Handin) -> Iterator[str]:
    if handin.makefile:
        text = re.sub(PATH_TO_NVCC, "nvcc", handin.makefile.read_text(errors="replace"))
        yield shlex.join(["make", *_nvcc_with_options(text), *_target_that_builds(handin.name, text)])
    if lists := handin.file_above_the_code(CMAKE_LISTS):
        top = shlex.quote(os.path.relpath(lists.parent, handin.folder))
        yield f"cmake -S {top} -B build && cmake --build build"


def _nvcc_with_options(makefile: str) -> list[str]:
    """Our own CUDA=nvcc and NVCC=nvcc must not drop the options in `NVCC = nvcc -DFAST`."""
    found = re.findall(r"(?m)^(CUDA|NVCC) *[:?]?=[ \t]*(nvcc [^#\\\r\n\0]{1,999})", makefile)
    return [f"{name}={value.strip()}" for name, value in found if value.strip() != "nvcc"]


def _target_that_builds(program: str, makefile: str) -> list[str]:
    """`all` may build many variants, and fail on one that nobody needs."""
    rules = dict(re.findall(r"(?m)^([\w.-]+)[ \t]*:(?!=).*\n((?:[\t#].*\n?|\s*\n)*)", makefile))
    if program in rules:
        return [program]
    links_it = rf"(?m)^\t.*-o +{re.escape(program)}(?!\S)"
    return [target for target, commands in rules.items() if re.search(links_it, commands)][:1]


def _nvcc_commands(handin: Handin, flags: Sequence[str]) -> Iterator[str]:
    """One file that has a main, with all that have none. If that fails, the others may be drafts."""
    mains = _mains(handin)
    helpers = [path for path in _units(handin) if path not in mains]
    headers = {path.parent for path in handin.files if path.suffix in (".h", ".cuh", ".hpp")} - {
        handin.folder
    }
    options = [f"-I{_word(folder, handin)}" for folder in sorted(headers)] + list(flags)

    def command(sources: list[Path], *first: str) -> str:
        words = ["nvcc", *first, *(_word(path, handin) for path in sources), *options]
        return " ".join([*words, "-o", shlex.quote(handin.name)])

    everything = mains[:1] + helpers
    yield command(everything)
    if any(
        path.suffix != ".cu" for path in everything
    ):  # C that is called as if it were C++, or holds a launch
        yield command(everything, "-x", "cu")
    if mains and helpers:
        yield command(mains[:1])


def _units(handin: Handin) -> list[Path]:
    """The files that a compiler is given: those that no other includes."""
    sources = [path for path in handin.files if path.suffix in COMPILED]
    texts = "\n".join(path.read_text(errors="replace") for path in sources)
    included = {Path(name).name for name in re.findall(r'(?m)^\s*#\s*include\s*"(.*?)"', texts)}
    return [path for path in sources if path.name not in included]


def _mains(handin: Handin) -> list[Path]:
    """The likeliest first: the course's name, CUDA, and the use of shared memory."""
    texts = {path: path.read_text(errors="replace") for path in _units(handin)}
    mains = [path for path, text in texts.items() if "main" in entry_points(text)]
    return sorted(
        mains,
        key=lambda path: (path.stem != handin.name, path.suffix != ".cu", "__shared__" not in texts[path]),
    )


def _look_for_other_programs(program: Program, build: Build, by_its_own: bool) -> None:
    """Where the student's Makefile chose one of several, the others matter only if that one fails."""
    handin, on_the_cpu = program.handin, program.machine.device == "cpu"  # only there are compilations logged
    compiled = {Path(one.source).name for one in build.compilations}
    programs = [path for path in _mains(handin) if path.suffix == ".cu"]
    left_out = [path.name for path in programs if path.name not in compiled]
    rivals = [path for path in handin.files if path.name in MAKEFILES and handin.folder not in path.parents]
    comments = handin.comments
    if any(rival.parent in path.parents for rival in rivals for path in handin.cuda_files):
        comments.notes.append(f"has several Makefiles; built in {handin.folder.name}/")
        comments.review.append("it holds several programs")
    elif build.others and build.executable.name != handin.name:
        comments.notes.append(
            f"ran {build.executable.name}, not {some([path.name for path in build.others])}"
        )
        comments.review.append("it holds several programs")
    elif len(programs) > 1 and not by_its_own:
        comments.notes.append(f"built {programs[0].name}, not {some([path.name for path in programs[1:]])}")
        comments.review.append("it holds several programs")
    elif left_out and on_the_cpu:
        comments.doubts.append(f"its build leaves out {some(left_out)}")


def _word(path: Path, handin: Handin) -> str:
    """For the shell in the build's folder, where no name may pass for an option."""
    relative = os.path.relpath(path, handin.folder)
    return shlex.quote(f"./{relative}" if relative.startswith("-") else relative)
