"""Start an assignment of your own: copy its solution, and write a first assignment.json to edit.

Each file that is already in DIR/inputs/ gets a case. docs/assignments.md describes the keys.
"""

from __future__ import annotations

import argparse
import json
import shlex
from pathlib import Path
from typing import Any

from ..errors import Failure, UsageError
from ..files import write_whole
from ..handin.sources import entry_points, is_code
from ..manifest import Files

POINTS = 90  # the gradebook leaves 10 to a write-up
MOST_CASES = 6
PRINTS_A_TIME = r"(?i)\b(time|elapsed)\b"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("directory", type=Path, metavar="DIR")
    add(
        "--solution",
        type=Path,
        nargs="+",
        required=True,
        metavar="SOURCE",
        help="its sources, and its Makefile if it has one; or a directory of them",
    )


def run(arguments: argparse.Namespace) -> int:
    top: Path = arguments.directory
    description = top / "assignment.json"
    if description.exists():
        raise Failure(f"{description} exists already: edit it, or name another directory")
    sources = _read_sources(arguments.solution, top)
    program = _program(sources)
    for name, content in sources.items():
        if (path := top / "solution" / name).exists() and path.read_bytes() != content:
            raise Failure(f"{path} exists already, and differs: move it away, or name it as the solution")

    for name, content in sources.items():
        if not (path := top / "solution" / name).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, content)
    (top / "inputs").mkdir(exist_ok=True)
    write_whole(description, _text(top.resolve().name, program, _cases(top / "inputs")))
    there = shlex.quote(str(top) if "/" in str(top) or str(top) == "." else f"./{top}")
    print(
        f"Wrote {description}. Put the input files into {top / 'inputs'}, and edit the cases,\n"
        "whose arguments and outputs are only a guess. Then try them on the solution itself:\n"
        f"    cuda-labs grade {there} {there}/solution"
    )
    return 0


def _read_sources(paths: list[Path], top: Path) -> Files:
    """A file keeps its name, and a directory's files their places in it."""
    sources: Files = {}
    for path in paths:
        files = {path.name: path}
        if path.is_dir():
            if path.resolve() == top.resolve():
                raise UsageError(f"{path} cannot be its own solution: name the sources in it")
            files = {str(file.relative_to(path)): file for file in sorted(filter(is_code, path.rglob("*")))}
        for name, file in files.items():
            if sources.setdefault(name, file.read_bytes()) != file.read_bytes():
                raise UsageError(f"two of the sources are called {name}: name the directory that holds them")
    return sources


def _program(sources: Files) -> str:
    """It is named after the CUDA source that has a main, or else after the first."""
    cuda = [name for name in sources if name.endswith(".cu")]
    if not cuda:
        raise UsageError("--solution names no .cu file")
    mains = [name for name in cuda if "main" in entry_points(sources[name].decode(errors="replace"))]
    return Path((mains or cuda)[0]).stem


def _cases(inputs: Path) -> list[dict[str, Any]]:
    files = sorted(path.name for path in inputs.glob("[!.]*") if path.is_file())[:MOST_CASES]
    arguments = [shlex.quote(f"inputs/{name}") for name in files] or [""]
    share, over = divmod(POINTS, len(arguments))
    return [
        {
            "name": f"case-{number}",
            "points": share + over if number == 1 else share,
            "arguments": words,
            "outputs": {"stdout": {"ignore": PRINTS_A_TIME}},
        }
        for number, words in enumerate(arguments, 1)
    ]


def _text(title: str, program: str, cases: list[dict[str, Any]]) -> str:
    """A case on each line."""
    lines = ",\n".join(f"      {json.dumps(case, ensure_ascii=False)}" for case in cases)
    grading = {"solution": "solution", "provided": [], "cases": []}
    text = json.dumps({"title": title, "program": program, "grading": grading}, indent=2, ensure_ascii=False)
    return text.replace('"cases": []', f'"cases": [\n{lines}\n    ]') + "\n"
