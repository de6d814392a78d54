"""Reads the header of an elevation model, whichever format it has."""

import math
import re
import struct
from pathlib import Path
from typing import BinaryIO

from . import geotiff, sidecar, tiff
from .elevation import Header

RAW_SUFFIXES = ".r16", ".raw"
# Blender's loader takes 16 bytes a pixel, and reading them from it as many again.
MAX_PIXELS = 1 << 27
_PNG, _EXR = b"\x89PNG\r\n\x1a\n", b"v/1\x01"
_LONGEST_EXR_HEADER = 1 << 20


def read_header(path: Path) -> Header:
    if not path.is_file():
        raise ValueError("there is no such file")
    beside = sidecar.read(path)
    with path.open("rb") as file:
        try:
            is_raw = path.suffix.lower() in RAW_SUFFIXES
            header = _raw(path.stat().st_size, beside) if is_raw else _by_signature(file)
        except struct.error:
            raise ValueError("its header is cut short or damaged") from None
    size = f"{header.width:,} × {header.height:,} pixels"
    if min(header.width, header.height) < 2:
        raise ValueError(f"it has {size}, and a ground needs at least 2 × 2")
    if header.width * header.height > MAX_PIXELS:
        raise ValueError(
            f"it has {size}, and the limit is {MAX_PIXELS:,} in all. "
            "Crop or shrink it first, as with gdal_translate -outsize"
        )
    if beside:
        beside.complete(header)
    return header


def _by_signature(file: BinaryIO) -> Header:
    start = file.read(8)
    if start[:4] in tiff.SIGNATURES:
        return geotiff.read_header(file)
    if start == _PNG:
        width, height, bits = struct.unpack(">8xIIB", file.read(17))
        return Header(width, height, 65535 if bits == 16 else 255)
    if start[:4] == _EXR:
        return _exr(file.read(_LONGEST_EXR_HEADER))
    raise ValueError(
        "it is not a TIFF, EXR or PNG file. Convert it to GeoTIFF, as with QGIS or gdal_translate"
    )


def _exr(start: bytes) -> Header:
    window, channels = (
        start.partition(name)[2] for name in (b"dataWindow\0box2i\0", b"channels\0chlist\0")
    )
    left, top, right, bottom = struct.unpack_from("<4x4i", window)
    (length,) = struct.unpack_from("<I", channels)
    names = re.findall(rb"([^\0]{1,255})\0.{16}", channels[4 : 4 + length], re.DOTALL)
    # For any other channel, Blender's loader may give whatever was in memory.
    if not {name.rpartition(b".")[2].upper() for name in names} & {b"R", b"G", b"B", b"Y", b"V"}:
        raise ValueError("Blender cannot read its channels. Save the heights as Y, or as RGB")
    return Header(right - left + 1, bottom - top + 1, to_height=(1, 0))


def _raw(length: int, beside: sidecar.Sidecar | None) -> Header:
    side = math.isqrt(length // 2)
    for width, height in (*([beside.pixels] if beside else ()), (side, side)):
        if width * height * 2 == length:
            return Header(width, height, 65535)
    raise ValueError(f"its {length:,} bytes are not a square of 16-bit samples")
