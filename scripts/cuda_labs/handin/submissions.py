"""One student's files, wherever they lie."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from .archives import BadHandin, is_archive, some, unpack

MOST_INNER_ARCHIVES = 8


class BadDownload(BadHandin):
    """A student's files cannot be taken out of the class's, which says nothing about them."""


@dataclass(frozen=True)
class Person:
    name: str
    id: str = ""
    email: str = ""


@dataclass(frozen=True)
class Submission:
    name: str
    source: Path
    # If `source` holds a whole class: this student's names in it, each with its name in the copy.
    files: tuple[tuple[str, str], ...] | None = None
    service: str = ""  # the one that exported it
    people: tuple[Person, ...] = ()
    notes: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()  # about the download, as reasons for review
    folder: str = ""  # a name for its results that is safe and unique
    identity: str = ""  # by which the gradebook knows it from one run to the next

    @property
    def id(self) -> str:
        return " & ".join(person.id for person in self.people if person.id)

    @property
    def email(self) -> str:
        return " & ".join(person.email for person in self.people if person.email)

    @property
    def archive(self) -> str:
        """The name that the student gave it, if there is one archive."""
        if self.files is None:
            return self.source.name if is_archive(self.source) else ""
        names = [name for _, name in self.files]
        return names[0] if len(names) == 1 and is_archive(Path(names[0]), on_disk=False) else ""

    def unpack(self, target: Path) -> list[str]:
        """Also opens the archives inside it, until there is source code. Returns notes."""
        try:
            notes = unpack(self.source, target, None if self.files is None else dict(self.files))
        except BadHandin as error:
            if self.files is None:
                raise
            raise BadDownload(str(error)) from None
        if self.service == "Canvas":
            _drop_upload_numbers(target)
        for _ in range(2):
            if any(target.rglob("*.cu")):
                break
            archives = sorted(filter(is_archive, target.rglob("*")))
            for inner in archives[:MOST_INNER_ARCHIVES]:
                notes += unpack(inner, inner.with_name(f"{inner.name}.files"))
                inner.unlink()
            if closed := [path.name for path in archives[MOST_INNER_ARCHIVES:]]:
                notes.append(f"not opened: {some(closed)}")
        return notes


def _drop_upload_numbers(folder: Path) -> None:
    """Canvas calls the second upload of a Makefile Makefile-1, and of kernel.h kernel-1.h."""
    texts = b"".join(path.read_bytes() for path in folder.iterdir() if path.stat().st_size < 1 << 20)
    for path in sorted(folder.iterdir()):
        plain = path.with_name(re.sub(r"(?<=.)-\d{1,2}(?=(\.\w+)?$)", "", path.name))
        if not plain.exists() and bytes(Path(path.name)) not in texts:
            path.rename(plain)


def file_digests(tree: Path) -> dict[str, str]:
    """The SHA-256 of each file, by its name."""
    files = sorted(filter(Path.is_file, tree.rglob("*")))
    return {str(path.relative_to(tree)): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}
