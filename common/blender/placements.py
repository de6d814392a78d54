"""Where our objects appear: in the scene itself, and through collection instances."""

from typing import NamedTuple

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ..maths.arrays import Floats
from . import roles


class Placement(NamedTuple):
    obj: Object
    # The instance in the scene that shows it, whose visibility counts in place of its own.
    instancer: Object | None
    # The instances' transform. Multiplied by `obj`'s evaluated matrix, it gives the world matrix.
    offset: Floats


def of(role: roles.Role, depsgraph: Depsgraph, scene: Scene) -> list[Placement]:
    placements = []
    for *instancers, obj in roles.paths(scene):
        if roles.role_of(obj) == role:
            offset: Floats = np.eye(4)
            for instancer in instancers:
                offset = offset @ _offset(instancer.evaluated_get(depsgraph))
            placements.append(Placement(obj, instancers[0] if instancers else None, offset))
    return placements


def _offset(instancer: Object) -> Floats:
    matrix = np.array(instancer.matrix_world, dtype=np.float64)
    if collection := instancer.instance_collection:
        matrix[:3, 3] -= matrix[:3, :3] @ np.array(collection.instance_offset)
    return matrix
