"""Blender's data as lists, numbers and strings, whose `repr` can be hashed into a fingerprint.

Fingerprints are saved in files, so the same data must keep giving the same values.
"""

from collections.abc import Callable, Container
from typing import Any

from bpy.types import ID, bpy_struct

# Gives the plain value that stands for a reference to a data-block.
Identify = Callable[[ID], object]


def of(value: Any, identify: Identify, depth: int = 0) -> object:
    """A property's value. Structs are read to `depth` levels, and deeper ones count as None."""
    if isinstance(value, ID):
        return identify(value)
    if isinstance(value, bpy_struct):
        return of_properties(value, identify, depth - 1) if depth else None
    if isinstance(value, set):
        return sorted(value)
    if hasattr(value, "__len__") and not isinstance(value, str | tuple):
        return [of(item, identify, depth) for item in value]
    return value


def of_properties(
    struct: Any, identify: Identify, depth: int = 0, skipped: Container[str] = ()
) -> list[object]:
    """The value of each of a struct's properties, except the skipped ones."""
    names = (prop.identifier for prop in struct.bl_rna.properties)
    return [
        of(getattr(struct, name), identify, depth)
        for name in names
        if name != "rna_type" and name not in skipped
    ]
