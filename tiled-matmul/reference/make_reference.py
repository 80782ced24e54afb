"""Remakes data/matmul and the expected products. Needs NumPy, and shares no code with the programs."""

from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
DATA = HERE.parents[1] / "data" / "matmul"


def built_in(n: int) -> tuple[np.ndarray, np.ndarray]:
    states = np.array([1325 * pow(3125, step, 6553) % 6553 for step in range(1, n * n + 1)], dtype=np.float64)
    return np.fmod(states - 1000, 6553).reshape(n, n), (states % 251).reshape(n, n)


def signed_fractions(n: int, seed: int) -> np.ndarray:
    """Multiples of 2^-16 between -8 and 8."""
    return np.random.RandomState(seed).randint(-(2**19), 2**19, (n, n)) / 2.0**16


def float_sums(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The inputs have so few bits that each step is exact in double. Rounding it to float is then an fmaf."""
    sums = np.zeros_like(a)
    for k in range(len(a)):
        sums = (sums + np.outer(a[:, k], b[k])).astype(np.float32).astype(np.float64)
    return sums


def save(path: Path, matrix: np.ndarray) -> None:
    np.savetxt(path, matrix.astype(np.float32), fmt="%.9g", delimiter=",")


def main() -> None:
    DATA.mkdir(parents=True, exist_ok=True)
    for n in 8, 50:
        save(HERE / f"built-in.{n}.csv", float_sums(*built_in(n)))
    a, b = signed_fractions(37, 1), signed_fractions(37, 2)
    save(DATA / "a.37x37.csv", a)
    save(DATA / "b.37x37.csv", b)
    save(HERE / "product.37x37.csv", float_sums(a, b))
    save(HERE / "product-in-double.37x37.csv", a @ b)


if __name__ == "__main__":
    main()
