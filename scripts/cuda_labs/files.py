"""Reading users' files, writing a file whole or not at all, and scratch space."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .errors import Failure

LONGEST_STREAM = 128 << 20


def read_input(name: str, most: int = LONGEST_STREAM) -> bytes:
    """A file may have any size. A pipe or a device may never end, so it gets `most` bytes."""
    with open(0 if name == "-" else name, "rb", closefd=name != "-") as file:
        if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            return file.read()
        data = file.read(most + 1)
    if len(data) > most:
        raise Failure(
            f"{'standard input' if name == '-' else name} goes on beyond {most >> 20} MB:"
            " if it does end, save it as a file first"
        )
    return data


@contextlib.contextmanager
def scratch_directory() -> Iterator[Path]:
    """Its path is one word to make and to the shell."""
    plain = re.fullmatch(r"[\w./-]+", tempfile.gettempdir())
    with tempfile.TemporaryDirectory(prefix="cuda-labs-", dir=None if plain else "/tmp") as name:
        yield Path(name)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Lends a path to write to, which takes the place of `path` only if the block ends well.

    A link is followed, and a device or a pipe is written in place.
    """
    check_writable(path)
    if path.exists() and not path.is_file():
        yield path
        return
    target = path.resolve()
    draft = target.with_name(f".draft-{os.urandom(6).hex()}{target.suffix[:16]}")
    try:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
    except OSError as error:
        raise Failure(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode(errors="backslashreplace") if isinstance(content, str) else content)


def check_writable(path: Path) -> None:
    """For use before long work, so that a mistyped output fails at once."""
    folder = path.resolve().parent
    if path.is_dir():
        reason = "it is a directory"
    elif path.exists() and not os.access(path, os.W_OK):
        reason = "permission denied"
    elif path.exists() and not path.is_file():
        return
    elif not folder.is_dir():
        reason = f"there is no directory {path.parent}"
    elif not os.access(folder, os.W_OK | os.X_OK):
        reason = f"no permission to write in {folder}"
    else:
        return
    raise Failure(f"cannot write {path}: {reason}")
