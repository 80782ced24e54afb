"""Life's run-length format. The rule is passed over, since a picture does not depend on it."""

from __future__ import annotations

import re
from array import array
from operator import add

from .content import FARTHEST, Board, Size, Unreadable

HEADER = re.compile(r"^[ \t]*x[ \t]*=.*", re.MULTILINE)
BARE_RUNS = re.compile(r"[\dbo$\s]*[bo$]\s*(!|\Z)")
COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)


def is_rle(head: str) -> bool:
    body = COMMENT.sub("", head).lstrip()
    return bool(HEADER.match(body) or BARE_RUNS.match(body))


def read_rle(text: str) -> Board:
    header = HEADER.search(text)
    stated = re.search(r":\s*[Pp]([1-9]\d{0,9})(?:,\s*([1-9]\d{0,9}))?\s*$", header[0] if header else "")
    plane = Size(int(stated[1]), int(stated[2] or stated[1])) if stated else None
    position = re.search(r"^[ \t]*#CXRLE.*Pos=(-?\d{1,10}),(-?\d{1,10})\b", text, re.MULTILINE)

    xs, ys, lengths = _read_runs(HEADER.sub("", COMMENT.sub("", text), count=1).partition("!")[0])
    if not xs:
        return Board(xs, ys, lengths, Size(0, 0), plane)
    if plane and position:  # Golly counts from the middle of a bounded plane
        right, down = plane.x // 2 + int(position[1]), plane.y // 2 + int(position[2])
    else:
        right, down = -min(xs), -ys[0]
    xs, ys = array("q", (x + right for x in xs)), array("q", (y + down for y in ys))
    if min(xs) < 0 or ys[0] < 0:
        raise Unreadable(f"has a position that puts cells off its board of {plane}")
    reach = Size(max(map(add, xs, lengths)), ys[-1] + 1)
    return Board(xs, ys, lengths, reach, plane, floating=not (plane and position))


def _read_runs(body: str) -> tuple[array[int], array[int], array[int]]:
    xs, ys, lengths = array("q"), array("q"), array("q")
    x = y = 0
    for run in re.finditer(r"([0-9]{0,12})(.)", re.sub(r"\s+", "", body)):
        tag, length = run[2], int(run[1] or 1) or 1
        if tag == "$":
            x, y = 0, y + length
        elif tag in "b.":
            x += length
        elif tag in "oAxyz":
            xs.append(x)
            ys.append(y)
            lengths.append(length)
            x += length
        else:
            raise Unreadable(f"has {run[0]!r} in row {y + 1} of its RLE, not a run of b, o or $")
        if x > FARTHEST or y > FARTHEST:
            raise Unreadable(f"has the run {run[0]!r}, which goes beyond any board")
    return xs, ys, lengths
