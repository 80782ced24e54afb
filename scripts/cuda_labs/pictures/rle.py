"""Life's run-length format. The rule is passed over, since a picture does not depend on it."""

from __future__ import annotations

import re
from array import array
from operator import add

from .content import FARTHEST, Board, Size, Unreadable

COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)


def read_rle(text: str) -> Board:
    parts = re.match(r"\s*([xX][ \t]*=.*)?([^!]*)", COMMENT.sub("", text))
    header, runs = parts.groups("") if parts else ("", "")
    rule = header + "\n" + "".join(re.findall(r"^[ \t]*#r\s.*", text, re.MULTILINE))
    stated = re.search(r":\s*[Pp]([1-9]\d{0,9})(?:,\s*(\d{1,10}))?", rule)
    plane = Size(int(stated[1]), int(stated[2] or stated[1])) if stated else None
    plane = plane if plane and plane.y else None  # 0 is without bounds

    xs, ys, lengths = _read_runs(runs)
    if not xs:
        return Board(xs, ys, lengths, Size(0, 0), plane)
    right, down = _origin(text, header, plane) if plane else (-min(xs), -ys[0])
    xs, ys = array("q", (x + right for x in xs)), array("q", (y + down for y in ys))
    if min(xs) < 0 or ys[0] < 0:
        raise Unreadable(f"has a position that puts cells off its board of {plane}")
    reach = Size(max(map(add, xs, lengths)), ys[-1] + 1)
    return Board(xs, ys, lengths, reach, plane, floating=not plane)


def _origin(text: str, header: str, plane: Size) -> tuple[int, int]:
    """Where Golly puts the file's first cell on its bounded plane, as game-of-life does too."""
    x, y = plane.x // 2, plane.y // 2
    if position := re.search(r"^[ \t]*#CXRLE.*Pos=(-?\d{1,10}),(-?\d{1,10})\b", text, re.MULTILINE):
        return x + int(position[1]), y + int(position[2])
    if not header:
        return x, y
    box = re.match(r"[^=]*=\s*(\d{1,10})\b[^=]*=\s*(\d{1,10})\b", header)
    width, height = (int(box[1]), int(box[2])) if box else (0, 0)
    return (x - width // 2, y - height // 2) if 0 < width <= plane.x and 0 < height <= plane.y else (0, 0)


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
