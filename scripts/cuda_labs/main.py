"""Finds the command, runs it, and turns its errors into a message and an exit status."""

import argparse
import importlib
import os
import pkgutil
import signal
import sys
from types import ModuleType

from . import commands
from .assignment import DOCS, ROOT
from .errors import Failure, UsageError, note


def main(words: list[str]) -> int:
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    if words[:1] == ["--version"]:
        print(version("cuda-labs"))
        return 0
    if words[:1] in (["--help"], ["-h"]):
        print(overview(names))
        return 0
    if not words or words[0] not in names:
        note(f"cuda-labs: {f'no command {words[0]!r}' if words else 'name a command'}\n{overview(names)}")
        return 2
    return run_command(words[0], words[1:])


def load(name: str) -> ModuleType:
    return importlib.import_module(f"{commands.__name__}.{name}")


def version(name: str) -> str:
    return f"{name} (CUDA Labs) {(ROOT / 'VERSION').read_text().strip()}"


def overview(names: list[str]) -> str:
    lines = [f"  {name:12}{(load(name).__doc__ or name).splitlines()[0]}" for name in names]
    return "\n".join(["usage: cuda-labs COMMAND [--help] ...", "", *lines, "", f"The manual is in {DOCS}."])


def run_command(name: str, words: list[str]) -> int:
    command = load(name)
    parser = argparse.ArgumentParser(
        prog=name,
        description=(command.__doc__ or "").replace("docs/", f"{DOCS}/"),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=version(name))
    command.add_arguments(parser)
    arguments = parser.parse_intermixed_args(getattr(command, "spell_out", list)(words))

    # Slurm ends a job with SIGTERM. As an exception, it ends children and removes scratch files too.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    # A file's name need not be valid in the terminal's encoding.
    getattr(sys.stdout, "reconfigure", dict)(errors="backslashreplace")
    try:
        status: int = command.run(arguments)
        sys.stdout.flush()
        return status
    except UsageError as error:
        note(f"{name}: {error}\n{parser.format_usage().rstrip()}")
        return 2
    except KeyboardInterrupt:
        note(f"{name}: interrupted")
        return 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except Failure as error:
        note(f"{name}: {error}")
    except OSError as error:
        note(f"{name}: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}")
    except MemoryError:
        note(f"{name}: out of memory")
    return int(getattr(command, "FAILURE_STATUS", 1))
