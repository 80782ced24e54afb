"""Animated GIF files, with the standard library alone."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator, Sequence

from ..png import Colour
from .content import Size

LOOP_FOR_EVER = b"\x21\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
LEAVE_IN_PLACE = 1 << 2  # the next picture is drawn over this one
MOST_CODES = 4096


def encode_gif(
    pictures: Iterable[list[bytes]], size: Size, palette: Sequence[Colour], hundredths: int
) -> Iterator[bytes]:
    """Yields the file piece by piece. A picture is rows of palette indices, and stays for `hundredths`."""
    depth = max(2, (len(palette) - 1).bit_length())
    colours = bytes(part for colour in palette for part in colour).ljust(3 << depth, b"\0")
    yield b"GIF89a" + struct.pack("<HHBBB", *size, 0xF0 | (depth - 1), 0, 0) + colours + LOOP_FOR_EVER

    before: list[bytes] = []
    for rows in pictures:
        left, top, right, bottom = _changed_box(before, rows) if before else (0, 0, *size)
        codes = _compress(b"".join(row[left:right] for row in rows[top:bottom]), depth)
        blocks = (codes[start : start + 255] for start in range(0, len(codes), 255))
        yield struct.pack("<3sBHBB", b"\x21\xf9\x04", LEAVE_IN_PLACE, hundredths, 0, 0)
        yield struct.pack("<cHHHHBB", b",", left, top, right - left, bottom - top, 0, depth)
        yield b"".join(bytes([len(block)]) + block for block in blocks) + b"\0"
        before = rows
    yield b";"


def _changed_box(before: list[bytes], rows: list[bytes]) -> tuple[int, int, int, int]:
    """Left, top, right and bottom. It is one pixel if nothing changed, since a picture cannot be empty."""
    changed = [y for y, row in enumerate(rows) if row != before[y]]
    if not changed:
        return 0, 0, 1, 1
    differences = 0
    for y in changed:
        differences |= int.from_bytes(rows[y], "big") ^ int.from_bytes(before[y], "big")
    columns = differences.to_bytes(len(rows[0]), "big")
    return len(columns) - len(columns.lstrip(b"\0")), changed[0], len(columns.rstrip(b"\0")), changed[-1] + 1


def _compress(pixels: bytes, depth: int) -> bytes:
    """Packs the codes from the low bit up."""
    packed = bytearray()
    pending = filled = 0
    for code, width in _lzw_codes(pixels, depth):
        pending |= code << filled
        filled += width
        while filled >= 8:
            packed.append(pending & 255)
            pending, filled = pending >> 8, filled - 8
    return bytes(packed) + (bytes([pending]) if filled else b"")


def _lzw_codes(pixels: bytes, depth: int) -> Iterator[tuple[int, int]]:
    """Each code with its width, which is that of the newest code given out."""
    clear = 1 << depth
    end = newest = clear + 1
    longer: dict[int, int] = {}  # a known string's code and one more pixel -> the code of both
    yield clear, newest.bit_length()
    string = pixels[0]
    for pixel in pixels[1:]:
        key = string << 8 | pixel
        if known := longer.get(key):
            string = known
            continue
        yield string, newest.bit_length()
        string = pixel
        longer[key] = newest = newest + 1
        if newest == MOST_CODES - 1:
            yield clear, newest.bit_length()
            longer.clear()
            newest = end
    yield string, newest.bit_length()
    yield end, (newest + 1).bit_length()  # a decoder counts one more code after the last string too
