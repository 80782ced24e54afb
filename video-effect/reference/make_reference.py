"""Makes data/video and the references, with NumPy and the ffmpeg command and none of the program's code."""

import subprocess
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
DATA = HERE.parents[1] / "data" / "video"
WIDTH, HEIGHT, FRAMES, RATE = 200, 114, 12, 12
DUMPED = 9

BLUR = [[4, 16, 23, 16, 4], [16, 64, 94, 64, 16], [23, 94, 141, 94, 23]]
EFFECTS = {
    "identity": np.array([[0, 0, 0], [0, 1, 0], [0, 0, 0]]),
    "edge": np.array([[-1, -1, -1], [-1, 8, -1], [-1, -1, -1]]),
    "sharpen": np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]]),
    "blur": np.array(BLUR + BLUR[1::-1]) / 1000,
}
# Light from the upper left. No flip or transposition leaves it the same.
EMBOSS = np.array([[-2, -1.25, 0], [-0.75, 1, 1], [0.1, 0.9, 2]])

LIGHT = np.array([-0.5, 0.8, -0.33]) / np.linalg.norm([-0.5, 0.8, -0.33])
BALL_RADIUS = 0.8
BALL_COLOURS = np.array([[0.9, 0.2, 0.15], [0.95, 0.75, 0.1], [0.15, 0.4, 0.9]])


def distance_to_ball(origins: np.ndarray, rays: np.ndarray, centre: np.ndarray) -> np.ndarray:
    along = ((centre - origins) * rays).sum(-1)
    gap = BALL_RADIUS**2 - (((centre - origins) ** 2).sum(-1) - along**2)
    return np.where((gap > 0) & (along > 0), along - np.sqrt(np.abs(gap)), np.inf)


def draw_frame(phase: float, samples: int = 3) -> np.ndarray:
    """Three balls that bounce on a chequered floor, as RGB bytes."""
    y, x = (np.mgrid[: HEIGHT * samples, : WIDTH * samples] + 0.5) / (HEIGHT * samples)
    rays = np.stack([x - WIDTH / HEIGHT / 2, 0.27 - y, np.full_like(x, 1.25)], -1)
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    eye = np.array([0.3, 2.2, -5.5])
    heights = [BALL_RADIUS + 1.2 * abs(np.sin(np.pi * (phase + i / 3))) for i in range(3)]
    centres = [np.array([2.1 * i - 1.8, heights[i], 0.7 * (i % 2) - 0.2 * i]) for i in range(3)]

    nearest = np.where(rays[..., 1] < 0, eye[1] / np.maximum(-rays[..., 1], 1e-6), 1e6)
    floor = eye + nearest[..., None] * rays
    squares = (np.floor(floor[..., 0] + 2 * phase) + np.floor(floor[..., 2])) % 2
    colour = np.where(squares[..., None] > 0, [0.85, 0.82, 0.74], [0.25, 0.42, 0.36])
    for centre in centres:
        colour[np.isfinite(distance_to_ball(floor, LIGHT, centre))] *= 0.55
    haze = 1 - np.exp(-((nearest[..., None] / 22) ** 2))
    colour = colour * (1 - haze) + haze * ([0.8, 0.88, 0.97] - np.maximum(rays[..., 1:2], 0) * [2, 1.3, 0.3])

    for centre, paint in zip(centres, BALL_COLOURS):
        distance = distance_to_ball(eye, rays, centre)
        hit = distance < nearest
        normals = (eye + distance[hit, None] * rays[hit] - centre) / BALL_RADIUS
        mirrored = rays[hit] - 2 * (rays[hit] * normals).sum(-1, keepdims=True) * normals
        shine = np.maximum(mirrored @ LIGHT, 0)[:, None] ** 30
        colour[hit] = paint * (0.3 + 0.7 * np.maximum(normals @ LIGHT, 0)[:, None]) + shine
        nearest = np.minimum(nearest, distance)
    smooth = np.clip(colour, 0, 1).reshape(HEIGHT, samples, WIDTH, samples, 3).mean((1, 3))
    return np.array(np.rint(255 * smooth), np.uint8)


def fmaf(a: np.ndarray, b: float, c: np.ndarray) -> np.ndarray:
    """a * b + c with one rounding. The product is exact in double. The sum is made odd where it is not exact,
    so that rounding it again to float cannot go the wrong way."""
    product, addend = a.astype(np.float64) * b, c.astype(np.float64)
    total = product + addend
    part = total - product
    error = (product - (total - part)) + (addend - part)
    needs_step = (error != 0) & (total.view(np.int64) % 2 == 0)
    return np.where(needs_step, np.nextafter(total, np.copysign(np.inf, error)), total).astype(np.float32)


def scaled_result(frame: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The convolution times 255, before it becomes bytes."""
    values = frame.astype(np.float32) * (np.float32(1) / np.float32(255))
    half = len(weights) // 2
    height, width = HEIGHT - 2 * half, WIDTH - 2 * half
    sums = np.zeros((height, width, 3), np.float32)
    for (row, column), weight in np.ndenumerate(weights.astype(np.float32)):
        sums = fmaf(values[row : row + height, column : column + width], float(weight), sums)
    return np.pad(sums * np.float32(255), ((half, half), (half, half), (0, 0)))


def encode(pictures: np.ndarray, path: Path, *options: str) -> None:
    size = f"{pictures.shape[2]}x{pictures.shape[1]}"
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", size, "-r", str(RATE), "-i", "-"]
    command = ["ffmpeg", "-v", "error", "-y", *source, *options, "-bitexact", f"file:{path}"]
    subprocess.run(command, input=pictures.tobytes(), check=True)


def main() -> None:
    DATA.mkdir(parents=True, exist_ok=True)
    clip = np.stack([draw_frame(frame / FRAMES) for frame in range(FRAMES)])
    encode(clip, DATA / "bounce.mkv", "-c:v", "ffv1", "-pix_fmt", "bgr0")
    np.savetxt(DATA / "emboss.csv", EMBOSS, "%g", ",")

    results = {name: scaled_result(clip[DUMPED], weights) for name, weights in EFFECTS.items()}
    for name, result in {**results, "emboss": scaled_result(clip[DUMPED], EMBOSS)}.items():
        table = (result[..., ::-1].astype(np.int32) % 256).reshape(HEIGHT, -1)
        np.savetxt(HERE / f"bounce-{name}-{DUMPED}.csv", table, "%d", ",")

    panels = [np.clip(np.rint(result), 0, 255).astype(np.uint8) for result in results.values()]
    picture = np.vstack([np.hstack(panels[:2]), np.hstack(panels[2:])]).repeat(2, 0).repeat(2, 1)
    encode(picture[None], HERE.parent / "effects.png", "-update", "1")


if __name__ == "__main__":
    main()
