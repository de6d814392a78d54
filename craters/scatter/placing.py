"""Adding and erasing single craters. Places and sizes are in world space."""

import math

import numpy as np
from bpy.types import Object

from ...common.maths.arrays import Floats, Ints
from ..model import random_numbers
from ..model.crater_arrays import ALWAYS, FIRST_PLACED_ID, CraterArrays, refuse_too_many
from ..storage import records, store
from ..storage.ground import Ground
from . import scattering

MAX_ERASED = 100_000


def add(
    obj: Object,
    ground: Ground,
    bindings: tuple[Ints, Floats],
    diameters: Floats,
    *,
    rotations: Floats | None = None,
    births: Floats | None = None,
    wear: Floats | None = None,
    ids: Ints | None = None,
) -> None:
    new = CraterArrays.blank(len(bindings[0]))
    refuse_too_many(store.count(obj) + len(new), "adding these")
    if not len(new):
        return
    # The counter wraps so that ids fit 32 bits.
    start = records.get(obj, "added", 0) % (FIRST_PLACED_ID // 2)
    if rotations is None:
        rotations = random_numbers.uniform(0, start, len(new), stream=2)[0] * math.tau
    new.triangles[:], new.weights[:] = bindings
    new.bind(ground.mesh, np.broadcast_to(rotations, len(new)))
    new.colours[:, 3] = 0 if wear is None else wear
    new.diameters[:] = diameters / ground.scale
    new.births[:] = ALWAYS if births is None else births
    new.ids[:] = FIRST_PLACED_ID + start + np.arange(len(new)) if ids is None else ids
    new.placed[:] = True
    records.put(obj, added=start + len(new))
    store.append(obj, new)


def erase(obj: Object, ground: Ground, centres: Floats, radii: Floats) -> int:
    """Remove the craters whose centres are in these spheres, and scatter none there again."""
    earlier = records.erased(obj)
    if len(earlier) + len(centres) > MAX_ERASED:
        raise ValueError(
            f"locations: a set keeps at most {MAX_ERASED:,} erased spots. Use a vertex group"
        )
    if not len(centres):
        return 0
    bindings = ground.finder.nearest(ground.to_local(centres))
    radii = np.broadcast_to(radii / ground.scale, len(centres))
    spots = np.column_stack([ground.mesh.at(*bindings)[0], radii, *bindings])
    craters = store.read(obj)
    gone = scattering.inside(craters, spots, ground)
    records.put(obj, erased=np.vstack([earlier, spots]))
    if gone.any():
        store.write(obj, craters[~gone])
    return int(gone.sum())
