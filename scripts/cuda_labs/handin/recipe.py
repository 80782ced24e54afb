"""help.txt in a student's folder of results: what the grader gives a hand-in that cannot do without."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from ..errors import Failure
from ..text import read_text

HELP = "help.txt"


@dataclass(frozen=True)
class Help:
    build: str = ""  # a command for the shell
    arguments: str | None = None
    stdin: str | None = None


NO_HELP = Help()


def read_help(folder: Path) -> Help:
    path = folder / HELP
    given: dict[str, list[str]] = {}
    for number, line in enumerate(read_text(path).splitlines() if path.is_file() else [], 1):
        if match := re.fullmatch(r"(?i)\s*(build|arguments|stdin)\s*:\s*(.*?)\s*", line):
            given.setdefault(match[1].lower(), []).append(match[2])
        elif line.strip()[:1] not in ("", "#"):
            raise Failure(f"{path}:{number}: a line must start with build:, arguments: or stdin:")
    arguments = " ".join(given["arguments"]) if "arguments" in given else None
    try:
        shlex.split(arguments or "")
    except ValueError as error:
        raise Failure(f"{path}: arguments: {error}") from None
    stdin = "".join(f"{line}\n" for line in given["stdin"]) if "stdin" in given else None
    return Help(" && ".join(given.get("build", [])), arguments, stdin)
