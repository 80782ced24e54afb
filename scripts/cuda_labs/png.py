"""PNG files, with the standard library alone."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Sequence

Colour = tuple[int, int, int]


def encode_png(rows: Sequence[bytes | bytearray], palette: Sequence[Colour] | None = None) -> bytes:
    """A row holds R, G and B for each pixel or, with a palette, one index for each."""
    width = len(rows[0]) // (1 if palette else 3)
    chunks = [(b"IHDR", struct.pack(">IIBBBBB", width, len(rows), 8, 3 if palette else 2, 0, 0, 0))]
    if palette:
        chunks.append((b"PLTE", bytes(part for colour in palette for part in colour)))
    chunks += [(b"IDAT", zlib.compress(b"".join(b"\0" + row for row in rows))), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in chunks
    )
