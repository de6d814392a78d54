"""The craters that appear during a shot, read from the attributes that every set stores."""

from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ..maths.arrays import Floats
from . import bulk, roles


class Births(NamedTuple):
    """Places and sizes are in the space of the ground."""

    ground: Object
    frames: Floats
    positions: Floats
    diameters: Floats


def between(scene: Scene, first: int, last: int) -> list[Births]:
    """For each set that renders, its craters that first show from one frame to another."""
    found = []
    for obj in roles.find("CRATERS", scene):
        mesh: Any = obj.data
        stored = [mesh.attributes.get(name) for name in ("birth", "diameter")]
        is_whole = all(it and (it.data_type, it.domain) == ("FLOAT", "POINT") for it in stored)
        if is_whole and obj.parent and not (obj.hide_render or mesh.is_editmode):
            frames, diameters = (bulk.array(attribute.data, "value") for attribute in stored)
            frames = np.ceil(frames)
            rows = np.flatnonzero((frames >= first) & (frames <= last) & (diameters > 0))
            if len(rows):
                positions = bulk.positions(mesh)[rows]
                found.append(Births(obj.parent, frames[rows], positions, diameters[rows]))
    return found
