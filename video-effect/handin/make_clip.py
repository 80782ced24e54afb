"""Writes the sweep's stand-in for the course's video: stripes of colour that drift sideways.

usage: make_clip.py WIDTH HEIGHT FRAMES FILE

The sweep checks frame 1. The course's driver dumps that one for FRAME 31501, which is beyond the end
of a clip and leaves 1 when divided by its batch: 63 frames at 1920x1080, and 1500 in the quick sweep.
"""

import sys
from pathlib import Path

from make_cases import write_clip


def main(width: int, height: int, count: int, path: Path) -> None:
    stripes = bytes(x * speed % 256 for x in range(width + height + 4 * count) for speed in (1, 2, 5))
    frames = [
        b"".join(stripes[3 * start : 3 * (start + width)] for start in range(4 * frame, 4 * frame + height))
        for frame in range(count)
    ]
    write_clip(path, frames, width, height)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4]))
