"""The tags of a TIFF or BigTIFF file's first image. Blender's loader does not pass them on."""

import os
import struct
from typing import Any, BinaryIO

import numpy as np

SIGNATURES = b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"
_TEXT = 2
# NumPy's names for TIFF's types. No tag that matters here is of another.
_TYPES = {1: "u1", _TEXT: "u1", 3: "u2", 4: "u4", 8: "i2", 9: "i4", 11: "f4", 12: "f8", 16: "u8"}
_MOST_TAGS, _MOST_VALUES = 4096, 1 << 22


class Tags:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self.file_length = file, file.seek(0, os.SEEK_END)
        start = self._bytes(0, 4)
        self._order = "<" if start.startswith(b"II") else ">"
        is_big = b"+" in start
        self._pointer, counter = ("Q", "Q") if is_big else ("I", "H")
        (first,) = self._unpack(self._pointer, 8 if is_big else 4)
        (count,) = self._unpack(counter, first)
        entry = struct.Struct(self._order + ("HHQ8s" if is_big else "HHI4s"))
        table = self._bytes(first + struct.calcsize(counter), min(count, _MOST_TAGS) * entry.size)
        self._entries = {tag: rest for tag, *rest in entry.iter_unpack(table)}

    def numbers(self, tag: int) -> Any:
        """As floats. There are none for a tag that is absent."""
        with np.errstate(invalid="ignore"):
            return self._values(tag).astype(np.float64)

    def integer(self, tag: int, default: int = 0) -> int:
        values = self._values(tag)
        return int(values[0]) if len(values) and values.dtype.kind != "f" else default

    def text(self, tag: int) -> str:
        return self._values(tag).tobytes().decode(errors="replace").strip("\0 ")

    def _values(self, tag: int) -> Any:
        kind, count, data = self._entries.get(tag, (0, 0, b""))
        if kind not in _TYPES:
            return np.empty(0)
        if count > _MOST_VALUES:
            raise ValueError(f"it is damaged: its tag {tag} claims {count:,} values")
        dtype = np.dtype(self._order + _TYPES[kind])
        if count * dtype.itemsize > len(data):
            (offset,) = struct.unpack(self._order + self._pointer, data)
            data = self._bytes(offset, count * dtype.itemsize)
        return np.frombuffer(data, dtype, count)

    def _unpack(self, code: str, offset: int) -> tuple[Any, ...]:
        return struct.unpack(self._order + code, self._bytes(offset, struct.calcsize(code)))

    def _bytes(self, offset: int, length: int) -> bytes:
        if offset + length > self.file_length:
            raise ValueError("its header is cut short or damaged")
        self._file.seek(offset)
        return self._file.read(length)
