"""Writes the grader's clip, its expected frames and their cases into a directory.

usage: make_cases.py DIRECTORY

The course's driver divides by zero on a frame under 83,334 pixels, so the clip is just larger. It allocates
3000 such frames, which fit a 5 GB card while each is under 1 MiB. Of a clip this short it dumps frame
FRAME mod 1500, and only if FRAME is beyond the end: hence the two FRAMEs in assignment.json, 1 and 1501.
The pixels are noise, in which every mistake shows.
"""

import random
import struct
import sys
from array import array
from collections.abc import Sequence
from pathlib import Path

WIDTH, HEIGHT, FRAMES, DUMPED, RATE = 356, 238, 3, 1, 25
BLUR = [[4, 16, 23, 16, 4], [16, 64, 94, 64, 16], [23, 94, 141, 94, 23]]
EFFECTS: dict[str, Sequence[Sequence[float]]] = {
    "identity": [[0, 0, 0], [0, 1, 0], [0, 0, 0]],
    "edge": [[-1, -1, -1], [-1, 8, -1], [-1, -1, -1]],
    "sharpen": [[0, -1, 0], [-1, 5, -1], [0, -1, 0]],
    "blur": [[weight / 1000 for weight in row] for row in BLUR + BLUR[1::-1]],
}


def chunk(name: bytes, *parts: bytes) -> bytes:
    return name + struct.pack("<I", sum(map(len, parts))) + b"".join(parts)


def write_clip(path: Path, frames: Sequence[bytes], width: int, height: int) -> None:
    """An AVI of plain B,G,R rows, top first, which every FFmpeg reads alike. The width is a multiple of 4."""
    size, count = 3 * width * height, len(frames)
    main = struct.pack("<10I16x", 1_000_000 // RATE, size * RATE, 0, 0x10, count, 0, 1, size, width, height)
    stream = struct.pack("<8s12x5Ii4x4H", b"vidsDIB ", 1, RATE, 0, count, size, -1, 0, 0, width, height)
    picture = struct.pack("<IiiHHII16x", 40, width, -height, 1, 24, 0, size)
    streams = chunk(b"LIST", b"strl", chunk(b"strh", stream), chunk(b"strf", picture))
    header = chunk(b"LIST", b"hdrl", chunk(b"avih", main), streams)
    movie = chunk(b"LIST", b"movi", *(chunk(b"00db", frame) for frame in frames))
    index = (struct.pack("<4s3I", b"00db", 0x10, 4 + n * (size + 8), size) for n in range(count))
    path.write_bytes(chunk(b"RIFF", b"AVI ", header, movie, chunk(b"idx1", *index)))


def single(number: float) -> float:
    return array("f", [number])[0]


def expected_csv(frame: bytes, weights: Sequence[Sequence[float]]) -> str:
    """A product of two floats is exact in double, so rounding each sum to float stands in for fmaf."""
    scale = single(1 / 255)
    values = array("f", [byte * scale for byte in frame])
    half, row = len(weights) // 2, 3 * WIDTH
    # One flat run from the first inner pixel to the last. Its sums across the ends of rows are not used.
    length = len(values) - 2 * half * (row + 3)
    sums = array("f", bytes(4 * length))
    for y, taps in enumerate(weights):
        for x, weight in enumerate(map(single, taps)):
            if weight:
                sums = array(
                    "f", [value * weight + total for value, total in zip(values[y * row + 3 * x :], sums)]
                )
    words = [str(int(value) % 256) for value in array("f", [total * 255 for total in sums])]
    side = ["0"] * (3 * half)
    inner = [side + words[start : start + row - 6 * half] + side for start in range(0, length, row)]
    black = [["0"] * row] * half
    return "".join(",".join(line) + "\n" for line in black + inner + black)


def main(folder: Path) -> None:
    frames = [random.Random(seed).randbytes(3 * WIDTH * HEIGHT) for seed in range(FRAMES)]
    write_clip(folder / "clip.avi", frames, WIDTH, HEIGHT)
    rubric = (Path(__file__).resolve().parents[1] / "reference" / "cases.tsv").read_text()
    points = dict(line.split("\t")[:2] for line in rubric.splitlines())
    for name, weights in EFFECTS.items():
        (folder / f"{name}.csv").write_text(expected_csv(frames[DUMPED], weights))
    rows = (f"{name}\t{points[name]}\t{{data}}/clip.avi output.mp4 {name}\t{name}.csv\n" for name in EFFECTS)
    (folder / "cases.tsv").write_text("".join(rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
