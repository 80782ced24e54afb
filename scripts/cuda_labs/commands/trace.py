"""Name the thread that wrote an element, and list what it read, with no GPU.

It builds the program for the CPU and runs it once, under `cuda-labs check`, whose findings come first.
It then lists one thread's loads and stores in order, each with its line, array, index and value. That is the
last thread to write --element, or the one that --block and --thread name. docs/trace.md says more.

Exit status: 0 no errors; 1 errors found; 2 it does not build, it could not be watched, or a wrong command
line; 3 it needs a real GPU or a smaller input; 4 the program failed, or launched no kernel.
"""

from __future__ import annotations

import argparse
import re
from pathlib import Path

from ..errors import Failure, UsageError, note
from ..options import cuda_index
from ..trace.page import write_page
from ..trace.question import Element, Question, Thread
from ..trace.reading import read_trace
from ..trace.telling import tell
from ..watched import command as watched

FAILURE_STATUS = watched.NOT_CHECKED
NO_TRACE: dict[str, object] = {"kernel": None, "launch": None, "block": None, "thread": None, "accesses": []}


def spell_out(words: list[str]) -> list[str]:
    return watched.spell_out(
        words, own=("--kernel", "--launch", "--element", "--block", "--thread", "--json", "--html")
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--kernel", default="", metavar="NAME", help="by default, the first that fits")
    parser.add_argument("--launch", type=_launch, default=1, metavar="K", help="of that kernel, from 1")
    parser.add_argument("--element", type=_element, help="as in 'out[300]', 'tile[2][3]' or 'p[5].x'")
    parser.add_argument("--block", type=cuda_index, metavar="X,Y,Z", help="Y and Z may be left out")
    parser.add_argument("--thread", type=cuda_index, metavar="X,Y,Z", help="in that block")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also draw the launch there, as a page")
    watched.add_arguments(parser)
    parser.usage = (
        "cuda-labs trace [--kernel NAME] [--launch K] (--element 'out[300]' | --block X,Y,Z --thread X,Y,Z)\n"
        "                       [--json FILE] [--html FILE] [nvcc's options] SOURCE... [-- ARGUMENTS]"
    )


def run(arguments: argparse.Namespace) -> int:
    def save(run: watched.Run) -> None:
        watched.write_json(arguments.json, **NO_TRACE)
        write_page(arguments.html, run)

    question = Question(_target(arguments), arguments.kernel, arguments.launch, page=bool(arguments.html))
    flag = "--check=trace,traffic" if arguments.html else "--check=trace"
    done = watched.watch("cuda-labs trace", arguments, flag, save, variables=question.variables)
    save(done)
    if not done.log or not done.log.launched or done.log.gap:
        return done.status
    try:
        trace = read_trace(done.log, question)
    except Failure as error:
        note(f"cuda-labs trace: {error}")
        return done.status or FAILURE_STATUS
    watched.write_json(arguments.json, **trace.as_json())
    print(f"\n{tell(trace)}")
    if trace.others:
        print(f"\n--kernel NAME traces another that fits: {', '.join(trace.others)}.")
    write_page(arguments.html, done, [trace.of], trace)
    return done.status


def _target(arguments: argparse.Namespace) -> Element | Thread:
    if arguments.element and arguments.thread:
        raise UsageError("give --element or --thread, not both")
    if arguments.element:
        return Element(arguments.element, arguments.block)
    if not arguments.block or not arguments.thread:
        raise UsageError("give --element, or both --block and --thread")
    return Thread(arguments.block, arguments.thread)


def _launch(word: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,14}", word):
        raise argparse.ArgumentTypeError(f"{word!r} is no launch: a kernel's first is 1")
    return int(word)


def _element(word: str) -> str:
    text = re.sub(r"^\*(.*)", r"\1[0]", "".join(word.split()).replace("->", "[0]."))
    if not re.fullmatch(r"[^\W\d]\w*(\[-?[0-9]{1,15}\]|\.\w+)*", text):
        raise argparse.ArgumentTypeError(f"{word!r} is not an element such as 'out[300]', with plain numbers")
    return text
