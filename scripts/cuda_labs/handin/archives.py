"""Packs archives, and copies the plain files out of one or a directory. None can reach outside the copy."""

from __future__ import annotations

import errno
import io
import lzma
import os
import shutil
import stat
import tarfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from ..child import MIB

MOST_BYTES, MOST_ENTRIES, DEEPEST, LONGEST_LINK = 1024 * MIB, 10_000, 32, 4096
SUFFIXES = (".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar", ".zip", ".gz")
RESULTS_MARK = ".cuda-labs-grades"  # in a directory of our results, which may lie among the hand-ins
TOOLS_MARK = "starter.mk"  # in a starter's folder of our tools, which a student may hand in with the rest
CLUTTER = {"__MACOSX", ".DS_Store", ".git"}
# zipfile raises RuntimeError for a password, and its subclass NotImplementedError for an unknown compression.
DAMAGE = (
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
    ValueError,
)


class BadHandin(Exception):
    """It cannot be unpacked or built. The message is a note of one line; `detail` is for the student."""

    def __init__(self, message: str, detail: str = "", is_certain: bool = False) -> None:
        super().__init__(message)
        self.detail = detail
        self.is_certain = is_certain  # that the student's code is at fault, and not this machine or a guess


@dataclass(frozen=True)
class Entry:
    """Anything but a directory."""

    name: str
    size: int
    mode: int
    open: Callable[[], IO[bytes] | None]
    link: str = ""  # where a link leads, from its own folder

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)


def is_archive(path: Path, on_disk: bool = True) -> bool:
    named = path.name.lower().endswith(SUFFIXES) and not path.name.startswith("._")
    return named and (not on_disk or path.is_file())


def is_clutter(name: str) -> bool:
    return bool(CLUTTER.intersection(Path(name).parts)) or Path(name).name.startswith("._")


def without_suffix(name: str) -> str:
    return next((name[: -len(suffix)] for suffix in SUFFIXES if name.lower().endswith(suffix)), name) or name


def entries(source: Path) -> Iterator[Entry]:
    """Goes by content, since a .tar.gz is often a plain tar or a zip."""
    if source.is_dir():
        yield from _directory_entries(source)
    elif source.suffix == ".cu":
        yield Entry(source.name, source.stat().st_size, stat.S_IFREG, partial(_open, source))
    elif _is_tar(source):
        with tarfile.open(source) as tar:
            for member in tar:
                if not member.isdir():
                    mode = stat.S_IMODE(member.mode) | (stat.S_IFREG if member.isfile() else stat.S_IFLNK)
                    link = member.linkname
                    if member.islnk():  # a hard link names its file from the top of the archive
                        link = os.path.relpath(f"/{link}", os.path.dirname(f"/{member.name}"))
                    yield Entry(member.name, member.size, mode, partial(tar.extractfile, member), link)
    elif zipfile.is_zipfile(source):
        with zipfile.ZipFile(source) as archive:
            for info in archive.infolist():
                name, mode = info.filename.replace("\\", "/"), info.external_attr >> 16
                if not name.endswith("/"):
                    mode |= 0 if stat.S_IFMT(mode) else stat.S_IFREG
                    is_link = stat.S_ISLNK(mode) and info.file_size < LONGEST_LINK
                    link = os.fsdecode(archive.read(info)) if is_link else ""
                    yield Entry(name, info.file_size, mode, partial(archive.open, info), link)
    else:
        raise BadHandin(f"{source.name} is not a tar or zip archive")


def _is_tar(path: Path) -> bool:
    """Zeros read as an empty tar, but may stand before a zip."""
    with path.open("rb") as file:
        starts_with_zeros = not any(file.read(tarfile.BLOCKSIZE))
    return tarfile.is_tarfile(path) and not (starts_with_zeros and zipfile.is_zipfile(path))


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _directory_entries(top: Path) -> Iterator[Entry]:
    for folder, folders, files in os.walk(top):
        folders[:] = sorted(
            name for name in set(folders) - CLUTTER if not os.path.exists(Path(folder, name, RESULTS_MARK))
        )
        for path in (Path(folder, name) for name in sorted(files + folders)):
            status = path.lstat()
            if not stat.S_ISDIR(status.st_mode):
                link = (
                    os.path.relpath(os.path.realpath(path), os.path.realpath(folder))
                    if path.is_symlink()
                    else ""
                )
                name = str(path.relative_to(top))
                yield Entry(name, status.st_size, status.st_mode, partial(_open, path), link)


def unpack(source: Path, target: Path, only: Mapping[str, str] | None = None) -> list[str]:
    """Copies everything, or `only` these names to new ones. Returns notes on what it left out."""
    refused: list[str] = []
    links: dict[str, str] = {}
    room, left = MOST_BYTES, MOST_ENTRIES
    target.mkdir(parents=True, exist_ok=True)
    try:
        for entry in entries(source):
            if only is not None and entry.name not in only:
                continue
            name = entry.name if only is None else only[entry.name]
            parts = Path(name).parts
            room, left = room - entry.size, left - 1
            if room < 0 or left < 0:
                raise BadHandin(f"holds more than {MOST_BYTES // MIB} MiB or {MOST_ENTRIES:,} files")
            if name.startswith("/") or ".." in parts or not 0 < len(parts) <= DEEPEST:
                refused.append(name)
            elif entry.link:
                links[name] = entry.link
            elif not entry.is_file:
                refused.append(name)
            elif not is_clutter(name):
                _copy(entry, target / name)
        refused += _copy_linked_files(links, target, room)
    except DAMAGE as error:
        raise BadHandin(f"{source.name} is damaged ({error})") from None
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):  # our trouble, and not the student's
            raise
        raise BadHandin(f"{source.name} cannot be unpacked ({error.strerror or error})") from None
    for mark in list(target.rglob(TOOLS_MARK)):
        if mark.parent != target:
            shutil.rmtree(mark.parent, ignore_errors=True)
            refused = [name for name in refused if mark.parent not in (target / name).parents]
    return [f"left out, as a link or a path that leads outside: {some(refused)}"] if refused else []


def _copy_linked_files(links: Mapping[str, str], target: Path, room: int) -> list[str]:
    """A link to a file inside becomes a copy of it. Returns the other links."""
    refused = []
    for name, link in links.items():
        inside = os.path.normpath(os.path.join(os.path.dirname(name), link))
        file = target / inside
        is_inside = not os.path.isabs(inside) and ".." not in Path(inside).parts
        if is_inside and file.is_file() and file.stat().st_size <= room and not (target / name).exists():
            room -= file.stat().st_size
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, target / name)
        else:
            refused.append(name)
    return refused


def _copy(entry: Entry, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    source = entry.open()
    assert source is not None
    with source, path.open("wb") as copy:
        while chunk := source.read(MIB):
            copy.write(chunk)
    path.chmod(0o755 if entry.mode & 0o100 else 0o644)


def pack(archive: str, directory: str, files: Mapping[str, bytes]) -> bytes:
    """The archive holds nothing of this machine: no owner, and the same modes everywhere."""
    content, now = io.BytesIO(), int(time.time())
    members = {f"{directory}/{name}" if directory else name: data for name, data in files.items()}
    if archive.endswith(".zip"):
        with zipfile.ZipFile(content, "w") as zipped:
            for name, data in members.items():
                entry = zipfile.ZipInfo(name, time.localtime(now)[:6])
                entry.external_attr = (stat.S_IFREG | _mode(data)) << 16
                zipped.writestr(entry, data, zipfile.ZIP_DEFLATED)
        return content.getvalue()
    with tarfile.open(fileobj=content, mode="w:gz" if archive.endswith(".gz") else "w") as tar:
        if directory:
            member = tarfile.TarInfo(directory)
            member.type, member.mode, member.mtime = tarfile.DIRTYPE, 0o755, now
            tar.addfile(member)
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode, member.mtime = len(data), _mode(data), now
            tar.addfile(member, io.BytesIO(data))
    return content.getvalue()


def _mode(data: bytes) -> int:
    return 0o755 if data.startswith(b"#!") else 0o644


def some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
