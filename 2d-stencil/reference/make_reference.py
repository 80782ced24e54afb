"""Remakes the inputs in data/stencil and the expected outputs beside this file, with NumPy alone."""

from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
DATA = HERE.parents[1] / "data" / "stencil"


def advance(plate: np.ndarray, steps: int) -> np.ndarray:
    for _ in range(steps):
        up, down = np.roll(plate, 1, axis=0), np.roll(plate, -1, axis=0)
        left, right = np.roll(plate, 1, axis=1), np.roll(plate, -1, axis=1)
        plate = (plate + up + down + left + right) * 0.2
    return plate


def sample(columns: int, rows: int) -> np.ndarray:
    """A zone starts at the first cell at or past its quarter mark."""
    plate = np.full((rows, columns), 72.0)
    for quarter, temperature in ((0, 212.0), (2, 32.0)):
        zone = slice((quarter * rows + 3) // 4, ((quarter + 1) * rows + 3) // 4)
        plate[zone, zone if columns == rows else slice(None)] = temperature
    return plate


def asymmetric() -> np.ndarray:
    """No mirror, turn or shift maps it onto itself, and its zones touch the edges."""
    y, x = np.indices((45, 77))
    plate = (x * x + 7 * x * y + 31 * y) % 199 / 10 + 60
    plate[:6, 58:] = 451.0
    plate[27:, :9] = -140.5
    plate[20, 15:50] = 1000.0
    return plate


def split_mix(value: int) -> int:
    value = (value + 0x9E3779B97F4A7C15) % 2**64
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    value = (value ^ value >> 27) * 0x94D049BB133111EB % 2**64
    return value ^ value >> 31


def random(columns: int, rows: int, seed: int) -> np.ndarray:
    bits = [
        [split_mix(split_mix(split_mix(seed) ^ x) ^ y) >> 11 for x in range(columns)] for y in range(rows)
    ]
    return 32 + 180 * (np.array(bits, dtype=np.float64) / 2**53)


def write_input(name: str, plate: np.ndarray) -> np.ndarray:
    """Returns what a program reads back from the file."""
    path = DATA / f"{name}-input.csv"
    np.savetxt(path, plate, fmt="%.1f", delimiter=",")
    return np.loadtxt(path, delimiter=",")


def write_output(name: str, plate: np.ndarray, steps: int) -> None:
    np.savetxt(HERE / f"{name}-output.csv", advance(plate, steps), fmt="%.3f", delimiter=",")


def main() -> None:
    DATA.mkdir(parents=True, exist_ok=True)
    for columns, rows in ((32, 32), (64, 128), (128, 256), (512, 512)):
        name = f"{columns}x{rows}"
        write_output(name, write_input(name, sample(columns, rows)), 100)
    plate = write_input("77x45", asymmetric())
    write_output("77x45", plate, 100)
    write_output("77x45-corner", plate[:30, :19], 7)
    write_output("random-37x21", random(37, 21, seed=5), 3)
    write_output("sample-13x13", sample(13, 13), 2)


if __name__ == "__main__":
    main()
