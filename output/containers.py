"""Detects truncated image, sound and video files.

Blender's PNG and video writers report success on a full disk, so their files have to be checked.
"""

import os
import struct
from typing import BinaryIO

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


def is_whole(file: BinaryIO, suffix: str) -> bool:
    """Whether the file has all that its headers promise. The suffix names its format."""
    size = file.seek(0, os.SEEK_END)
    try:
        return _CHECKS[suffix.lower()](file, size)
    except struct.error:  # it ends within a header
        return False


def _read(file: BinaryIO, offset: int, layout: str) -> tuple[int, ...]:
    file.seek(offset)
    return struct.unpack(layout, file.read(struct.calcsize(layout)))


def _png(file: BinaryIO, size: int) -> bool:
    offset, kind = len(PNG_SIGNATURE), 0
    while kind != int.from_bytes(b"IEND"):
        length, kind = _read(file, offset, ">II")
        offset += length + 12
    return offset <= size


def _jpeg(file: BinaryIO, size: int) -> bool:
    return _read(file, max(size - 2, 0), ">H") == (0xFFD9,)


def _mp4(file: BinaryIO, size: int) -> bool:
    """The boxes fill the file, and the index, which is written last, is among them."""
    offset, kinds = 0, set()
    while offset < size:
        length, kind = _read(file, offset, ">II")
        if length == 1:
            (length,) = _read(file, offset + 8, ">Q")
        if not length:
            return False
        offset += length
        kinds.add(kind)
    return offset == size and int.from_bytes(b"moov") in kinds


def _matroska(file: BinaryIO, size: int) -> bool:
    """A header and a segment fill the file. The segment's length is written last."""
    offset = 0
    for _ in range(2):
        # A four-byte ID, then a length whose leading zeros count its further bytes.
        (field,) = _read(file, offset + 4, ">Q")
        width = min(65 - field.bit_length(), 8)
        offset += 4 + width + (field >> 8 * (8 - width)) % (1 << 7 * width)
    return offset == size


def _wave(file: BinaryIO, size: int) -> bool:
    """The length is written last, and is all ones until then."""
    return _read(file, 4, "<I") == (size - 8,)


_CHECKS = {
    ".wav": _wave,
    ".png": _png,
    **dict.fromkeys((".jpg", ".jpeg"), _jpeg),
    **dict.fromkeys((".mp4", ".mov"), _mp4),
    **dict.fromkeys((".mkv", ".webm"), _matroska),
}
