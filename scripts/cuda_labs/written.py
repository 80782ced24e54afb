"""Which files of a directory are as we wrote them, and from whose code. Only those may be written over."""

from __future__ import annotations

import hashlib
import itertools
import json
import os
from pathlib import Path

from .errors import note
from .files import write_whole

RECORD = ".cuda-labs-written"
OURS, OWN = "our code", "SRC"


def origin_of(path: Path) -> str | None:
    """OURS or OWN; or None, if we did not write it or it has changed since."""
    return _record(path).get(_entry(path.name, path.read_bytes()))


def last_written_as(path: Path, content: bytes) -> bool:
    """Whether this is what we last wrote there, whatever has become of it since."""
    return _entry(path.name, content) in _record(path)


def replace_file(path: Path, content: bytes, origin: str) -> None:
    """Any other file of that name is kept under a new one."""
    if path.is_file() and path.read_bytes() != content and (was := origin_of(path)) != origin:
        why = f"was made from {was}" if was else "was changed, or came from elsewhere"
        note(f"The old {path} {why}. It is kept as {set_aside(path)}.")
    write_whole(path, content)
    if path.is_file():
        others = {entry: was for entry, was in _record(path).items() if entry.partition(" ")[2] != path.name}
        write_whole(
            path.with_name(RECORD), json.dumps({**others, _entry(path.name, content): origin}, indent=1)
        )


def set_aside(path: Path) -> Path:
    """Renames sweep.csv to sweep.1.csv, or sweep.2.csv."""
    suffix = ".tar.gz" if path.name.endswith(".tar.gz") else path.suffix
    names = (path.with_name(f"{path.name.removesuffix(suffix)}.{n}{suffix}") for n in itertools.count(1))
    return path.rename(next(name for name in names if not os.path.lexists(name)))


def _entry(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()[:16]} {name}"


def _record(path: Path) -> dict[str, str]:
    try:
        return dict(json.loads(path.with_name(RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
