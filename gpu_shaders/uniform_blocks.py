"""Packs values by name into the layout of a uniform block's GLSL struct."""

import math
import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import declarations, source

_FIELD = re.compile(r"(\w+) (\w+)(?:\[(\d+)\])?")
# Each type's shape, and its alignment in floats.
_TYPES = {
    "float": ((), 1),
    "vec2": ((2,), 2),
    "vec3": ((3,), 4),
    "vec4": ((4,), 4),
    "mat4": ((4, 4), 4),
}


class _Field(NamedTuple):
    place: slice
    shape: tuple[int, ...]
    is_matrix: bool


def pack(file: str, values: Mapping[str, ArrayLike]) -> NDArray[np.float32]:
    """The contents of the one uniform block that a GLSL file declares.

    Every field needs a value of its exact shape. A matrix is given by rows, as NumPy multiplies it.
    """
    fields, size = _layout(file)
    if values.keys() != fields.keys():
        missing, unknown = sorted(fields.keys() - values), sorted(values.keys() - fields)
        raise ValueError(f"the block of {file}: missing fields {missing}, unknown fields {unknown}")
    block = np.zeros(size, dtype=np.float32)
    for name, (place, shape, is_matrix) in fields.items():
        value = np.asarray(values[name])
        if value.shape != shape:
            raise ValueError(f"{name} in {file} has shape {shape}, not {value.shape}")
        block[place] = value.ravel("F" if is_matrix else "C")
    return block


@cache
def _layout(file: str) -> tuple[dict[str, _Field], int]:
    """By the rules of std140. A struct that Metal would lay out otherwise is refused."""
    declared = declarations.parse(source.read(file))
    (block,) = declared.blocks
    fields, end, metal_end = {}, 0, 0
    for text in map(str.strip, declared.structs[block.type].split(";")[:-1]):
        match = _FIELD.fullmatch(text)
        if not match or match[1] not in _TYPES or (match[3] and match[1] != "vec4"):
            raise ValueError(f"{text} in {file}: use one of {', '.join(_TYPES)} or a vec4 array")
        kind, name, count = match.groups()
        shape, alignment = _TYPES[kind]
        shape = (int(count), *shape) if count else shape
        start = _rounded_up(end, alignment)
        if start < metal_end:
            raise ValueError(f"{text} in {file} cannot follow a vec3, which Metal pads to 16 bytes")
        end = start + math.prod(shape)
        metal_end = _rounded_up(end, alignment)
        fields[name] = _Field(slice(start, end), shape, kind == "mat4")
    return fields, _rounded_up(end, 4)


def _rounded_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple
