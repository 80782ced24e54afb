"""Remake the boards in data/life and their references. NumPy computes them, and Golly must agree."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
DATA = HERE.parents[1] / "data" / "life"
GENERATIONS = 100

Cells = set[tuple[int, int]]

GLIDER = ".#. ..# ###"
R_PENTOMINO = ".## ##. .#."
ACORN = ".#..... ...#... ##..###"
SPACESHIP = ".#..# #.... #...# ####."


def place(picture: str, x: int, y: int) -> Cells:
    """The picture's words are its rows; a row is a y, as in Golly."""
    rows = enumerate(picture.split())
    return {(x + dx, y + dy) for dy, row in rows for dx, mark in enumerate(row) if mark == "#"}


def split_mix(value: int) -> int:
    value = (value + 0x9E3779B97F4A7C15) % 2**64
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    value = (value ^ value >> 27) * 0x94D049BB133111EB % 2**64
    return value ^ value >> 31


def soup(seed: int, xs: range, ys: range) -> Cells:
    """That part of the board random:SEED."""
    return {
        (x, y) for x in xs for y in ys if split_mix(split_mix(split_mix(seed) ^ x) ^ y // 64) >> y % 64 & 1
    }


def corners_and_middle(seed: int, side: int) -> Cells:
    low, high, middle = range(24), range(side - 30, side), range(side // 2 - 25, side // 2 + 15)
    parts = (low, low), (low, high), (high, middle), (middle, middle), (high, high)
    return {cell for xs, ys in parts for cell in soup(seed, xs, ys)}


def evolve_with_numpy(cells: Cells, width: int, height: int) -> Cells:
    board = np.zeros((width, height), dtype=np.int8)
    board[tuple(zip(*cells))] = 1
    for _ in range(GENERATIONS):
        padded = np.pad(board, 1)
        around = sum(padded[i : i + width, j : j + height] for i in range(3) for j in range(3)) - board
        board = ((around == 3) | ((around == 2) & (board == 1))).astype(np.int8)
    return {(int(x), int(y)) for x, y in np.argwhere(board)}


def golly_agrees(start: Cells, end: Cells, width: int, height: int) -> bool:
    """Golly writes no position, so compare its RLE of `start` evolved with its RLE of `end` as it is."""

    def run(cells: Cells, generations: int) -> str:
        rows = ("".join("bo"[(x, y) in cells] for x in range(width)) for y in range(height))
        header = f"x = {width}, y = {height}, rule = B3/S23:P{width},{height}\n"
        with tempfile.TemporaryDirectory() as scratch:
            source, result = Path(scratch, "in.rle"), Path(scratch, "out.rle")
            source.write_text(header + "$\n".join(rows) + "!\n")
            command = ["bgolly", "-q", "-q", "-m", str(generations), "-o", str(result), str(source)]
            subprocess.run(command, check=True, capture_output=True)
            return result.read_text()

    return run(start, GENERATIONS) == run(end, 0)


def write(path: Path, cells: Cells) -> None:
    path.write_text("".join(f"{x},{y}\n" for x, y in sorted(cells)))


def write_reference(name: str, cells: Cells, width: int, height: int) -> None:
    end = evolve_with_numpy(cells, width, height)
    if not golly_agrees(cells, end, width, height):
        raise SystemExit(f"NumPy and Golly disagree on {name}")
    write(HERE / f"{name}.{GENERATIONS}.csv", end)


def main() -> None:
    boards = {
        (22, 22): place(GLIDER, 1, 3) | place(R_PENTOMINO, 14, 5),
        (32, 32): place(ACORN, 18, 9) | place(SPACESHIP, 8, 26),
        (256, 256): corners_and_middle(1, 256) | place(SPACESHIP, 30, 100),
        (512, 512): corners_and_middle(2, 512) | place(ACORN, 100, 300) | place(GLIDER, 495, 60),
        (1024, 1024): corners_and_middle(3, 1024) | place(R_PENTOMINO, 700, 127),
        (37, 150): soup(4, range(37), range(150)),
    }
    DATA.mkdir(parents=True, exist_ok=True)
    for (width, height), cells in boards.items():
        write(DATA / f"board.{width}x{height}.data", cells)
        write_reference(f"board.{width}x{height}", cells, width, height)
    write_reference("random-7.131x70", soup(7, range(131), range(70)), 131, 70)


if __name__ == "__main__":
    main()
