"""Makes 16-bit PNG files in memory. Blender packs an image of floats only uncompressed."""

import struct
import zlib

import numpy as np

from .maths.arrays import Ints

_COLOUR_TYPES = {1: 0, 4: 6}
_FROM_ABOVE = 2


def encode(samples: Ints) -> bytes:
    """From samples (height, width, 1 or 4 channels) in 0..65535, top row first."""
    height, width, channels = samples.shape
    rows = np.ascontiguousarray(samples, dtype=">u2").view(np.uint8).reshape(height, -1)
    lines = np.full((height, rows.shape[1] + 1), _FROM_ABOVE, dtype=np.uint8)
    lines[0, 1:] = rows[0]
    np.subtract(rows[1:], rows[:-1], out=lines[1:, 1:])
    header = struct.pack(">IIBBBBB", width, height, 16, _COLOUR_TYPES[channels], 0, 0, 0)
    # Differences of smooth samples hold runs, but few longer matches that are worth a search.
    packer = zlib.compressobj(1, strategy=zlib.Z_RLE)
    chunks = b"IHDR" + header, b"IDAT" + packer.compress(lines.data) + packer.flush(), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
