"""How to get what the tools need. scripts/setup knows the packages, by the names that are passed here."""

from __future__ import annotations

import shlex
import shutil
import sys
from pathlib import Path

from .assignment import SCRIPTS
from .child import run_child
from .errors import Failure

WRONG_SETTING = 2  # an exit status of scripts/where


def find_nvcc() -> Path | None:
    """NVIDIA's own, and not nvcc-cpu under its name. Raises Failure if NVCC names no program."""
    done = run_child([SCRIPTS / "where", "nvcc"])
    if done.status == WRONG_SETTING:
        raise Failure(done.stderr.strip())
    if done.problem:
        return None
    nvcc = Path(done.stdout.strip()).absolute()
    return None if run_child([nvcc, "--version"]).stdout.startswith("nvcc-cpu") else nvcc


def command_for(name: str) -> str:
    """The one that suits this machine."""
    return run_child([SCRIPTS / "setup", "--command", name]).stdout.strip()


def command_for_library(name: str) -> str:
    """A Python library must go where this very Python looks."""
    if Path(sys.prefix, "pipx_metadata.json").is_file():
        return f"pipx inject cuda-labs {name}"
    if sys.prefix == "/usr" and shutil.which("apt-get"):
        return command_for(name)
    return shlex.join([sys.executable, "-m", "pip", "install", name])


def advice(command: str) -> str:
    """The end of a message about something that is missing."""
    tools = "cuda-labs" if shutil.which("cuda-labs") else shlex.quote(str(SCRIPTS / "cuda-labs"))
    return f"To get it: {command}\nFor all that this machine lacks: {tools} doctor"
