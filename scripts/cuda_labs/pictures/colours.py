"""The palettes."""

from __future__ import annotations

from ..png import Colour


def _ramp(stops: list[Colour], steps: int) -> list[Colour]:
    """Colours in equal steps from the first stop, through the others, to the last."""
    colours = []
    for step in range(steps):
        place = step * (len(stops) - 1) / (steps - 1)
        before = min(int(place), len(stops) - 2)
        red, green, blue = (
            round(a + (b - a) * (place - before)) for a, b in zip(*stops[before : before + 2])
        )
        colours.append((red, green, blue))
    return colours


# Dead, then the shades of a pixel with ever more live cells. The faintest still stands out.
LIFE = [(13, 20, 36), *_ramp([(30, 110, 130), (150, 255, 190)], 15)]
ALL_LIVE = len(LIFE) - 1

# Ever lighter from cold to hot, so that it reads in grey too. Green is for values that are not finite.
HOTTEST, NOT_FINITE = 254, 255
HEAT = [
    *_ramp([(8, 12, 48), (48, 48, 150), (170, 50, 130), (245, 125, 50), (255, 240, 160)], HOTTEST + 1),
    (0, 255, 0),
]

# A GIF has at most 256 colours, so a frame in one gets six levels of each channel.
CUBE = [(51 * red, 51 * green, 51 * blue) for red in range(6) for green in range(6) for blue in range(6)]


def in_cube(row: bytes) -> bytes:
    """R, G and B for each pixel become the index of the nearest colour of CUBE."""
    levels = row.translate(_NEAREST_LEVEL)
    return bytes(36 * r + 6 * g + b for r, g, b in zip(levels[0::3], levels[1::3], levels[2::3]))


_NEAREST_LEVEL = bytes(round(value / 51) for value in range(256))
