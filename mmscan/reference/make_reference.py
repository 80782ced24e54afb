"""Remake the inputs in data/mmscan and their scans, with NumPy in whole numbers."""

from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

HERE = Path(__file__).resolve().parent
DATA = HERE.parents[1] / "data" / "mmscan"
SIZES = (100, 4), (37, 3), (19, 11), (9, 32), (9, 33)


def make_input(n: int, b: int) -> list[NDArray[np.int64]]:
    """Signed permutations in a sheared basis. Every product is again one, so its numbers stay small."""
    random = np.random.RandomState(n * b)
    identity = np.eye(b, dtype=np.int64)
    shear = np.zeros_like(identity)
    shear[: b // 2, b // 2 :] = random.randint(-2, 3, size=(b // 2, b - b // 2))
    permutations = (identity[random.permutation(b)] * random.choice([-1, 1], size=b) for _ in range(n))
    return [(identity + shear) @ permutation @ (identity - shear) for permutation in permutations]


def write(path: Path, matrices: list[NDArray[np.int64]]) -> None:
    np.savetxt(path, np.vstack(matrices), fmt="%d", delimiter=",")


def main() -> None:
    DATA.mkdir(parents=True, exist_ok=True)
    for n, b in SIZES:
        x = make_input(n, b)
        write(DATA / f"x.{n}x{b}.csv", x)
        write(HERE / f"y.{n}x{b}.csv", list(accumulate(x, np.matmul)))


if __name__ == "__main__":
    main()
