"""What a set remembers besides its craters. It is saved with the mesh, so undo keeps it in step."""

from typing import Any

import numpy as np
from bpy.types import Object

from ...common.maths.arrays import Floats

_KEY = "perilune"


def get(obj: Object, name: str, default: Any = None) -> Any:
    mesh: Any = obj.data
    return mesh.get(_KEY, {}).get(name, default)


def put(obj: Object, **values: Any) -> None:
    mesh: Any = obj.data
    if _KEY not in mesh:
        mesh[_KEY] = {}
    for name, value in values.items():
        mesh[_KEY].pop(name, None)
        mesh[_KEY][name] = value.ravel().tolist() if isinstance(value, np.ndarray) else value


def rows(obj: Object, name: str, width: int) -> Floats:
    return np.array(get(obj, name, ()), dtype=np.float64).reshape(-1, width)


def erased(obj: Object) -> Floats:
    """Where no crater is scattered: rows of x, y, z, radius, and a triangle with two weights."""
    return rows(obj, "erased", 7)


def notes(obj: Object) -> list[str]:
    """Messages for the user."""
    lines = [*get(obj, "notes", "").splitlines(), get(obj, "problem", "")]
    return [line[0].upper() + line[1:] for line in lines if line]
