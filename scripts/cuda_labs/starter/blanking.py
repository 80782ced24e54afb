"""Takes out of a source the parts that a student writes.

//@@ Add the two vectors.       opens a part, and stays as its hint
c[i] = a[i] + b[i];
//@@                            closes it
"""

from __future__ import annotations

import codecs
import re

from ..errors import Failure

MARK = re.compile(rb"\s*//@@(.*)", re.DOTALL)
NEARLY_A_MARK = re.compile(rb"(//|/\*|#)[/\s]*@@")


def blanked(name: str, source: bytes) -> bytes:
    """A slip in the marks would hand out the solution, so each one is an error."""
    if b"\0" in source:
        raise Failure(f"{name} is not plain text: if it is UTF-16, save it as UTF-8")
    kept, opened_at = [], 0
    for number, line in enumerate(source.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True), 1):
        mark = MARK.match(line)
        if not mark and NEARLY_A_MARK.search(line):
            raise Failure(f"{name}:{number}: a mark is written //@@, and has a line of its own")
        if mark and opened_at and mark[1].strip():
            raise Failure(f"{name}:{number}: the part from line {opened_at} must first end, with a bare //@@")
        if mark and opened_at:
            kept.append(line[len(line.rstrip(b"\r\n")) :])  # an empty line to write in
            opened_at = 0
        elif not opened_at:
            kept.append(line)
            opened_at = number if mark else 0
    if opened_at:
        raise Failure(f"{name}:{opened_at}: this //@@ opens a part that no bare //@@ closes")
    return b"".join(kept)


def has_marks(source: bytes) -> bool:
    return b"//@@" in source
