"""Where our objects appear: in the scene itself, and through collection instances."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ..maths.arrays import Floats
from . import roles


class Placement(NamedTuple):
    obj: Object
    # The instance in the scene that shows it, whose visibility counts in place of its own.
    instancer: Object | None
    # This, times the evaluated matrix of `obj` or of its neighbours, leads to world space.
    offset: Floats


def of(role: roles.Role, depsgraph: Depsgraph, scene: Scene) -> list[Placement]:
    placements = []
    for *instancers, obj in roles.paths(scene):
        if roles.role_of(obj) == role:
            offset = offset_of(
                instancers, lambda it: np.array(it.evaluated_get(depsgraph).matrix_world)
            )
            placements.append(Placement(obj, instancers[0] if instancers else None, offset))
    return placements


def offset_of(instancers: Sequence[Object], matrix_of: Callable[[Object], Floats]) -> Floats:
    """Through nested collection instances. `matrix_of` may give one matrix for each frame."""
    offset: Floats = np.eye(4)
    for instancer in instancers:
        shift = np.eye(4)
        if collection := instancer.instance_collection:
            shift[:3, 3] -= np.array(collection.instance_offset)
        offset = offset @ matrix_of(instancer) @ shift
    return offset
