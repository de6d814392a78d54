"""Craters that a change of the ground's faces dropped or pushed away, as they were before it.

The faces may well come back: a modifier is switched on again, a cutter moves on, or Edit mode's own
undo restores them. So each rebinding starts by putting these craters where they were.
"""

import numpy as np
from bpy.types import Object

from ...common.maths.arrays import Ints
from ..model.crater_arrays import CraterArrays
from . import records

_KEY = "strays"  # saved in files


def read(obj: Object) -> CraterArrays:
    return CraterArrays.from_bytes(records.get(obj, _KEY, b""))


def exist(obj: Object) -> bool:
    return bool(records.get(obj, _KEY))


def write(obj: Object, displaced: CraterArrays) -> None:
    records.put(obj, **{_KEY: displaced.to_bytes()})


def keep_only(obj: Object, ids: Ints) -> None:
    if len(displaced := read(obj)):
        write(obj, displaced[np.isin(displaced.ids, ids)])


def discard(obj: Object, ids: Ints) -> None:
    displaced = read(obj)
    write(obj, displaced[~np.isin(displaced.ids, ids)])


def restored(obj: Object, craters: CraterArrays) -> CraterArrays:
    """The craters, with the displaced ones back in their old places and bound to no triangle."""
    displaced = read(obj)
    if not len(displaced):
        return craters
    displaced.triangles[:] = -1
    _, rows, moved = np.intersect1d(craters.ids, displaced.ids, return_indices=True)
    craters.positions[rows], craters.triangles[rows] = displaced.positions[moved], -1
    craters.colours[rows, 1:3] = displaced.colours[moved, 1:3]
    # A placed crater is never dropped, so one that is missing was erased.
    dropped = displaced[~np.isin(displaced.ids, craters.ids) & ~displaced.placed]
    every = CraterArrays.joined([craters, dropped])
    ages = np.where(every.placed, np.iinfo(np.intc).max, every.ids)
    return every[np.argsort(ages, kind="stable")]
