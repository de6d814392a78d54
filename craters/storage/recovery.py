"""Craters that a change of the ground's faces dropped or pushed away, as they were before it.

The faces may well come back: a modifier is switched on again, a cutter moves on, or Edit mode's own
undo restores them. So each re-seating starts by putting these craters where they were.
"""

import numpy as np
from bpy.types import Object

from ...common.maths.arrays import Ints
from ..model.crater_arrays import CraterArrays
from . import records


def read(obj: Object) -> CraterArrays:
    return CraterArrays.from_bytes(records.get(obj, "strays", b""))


def exist(obj: Object) -> bool:
    return bool(records.get(obj, "strays"))


def write(obj: Object, strays: CraterArrays) -> None:
    records.put(obj, strays=strays.to_bytes())


def keep_only(obj: Object, ids: Ints) -> None:
    if len(strays := read(obj)):
        write(obj, strays[np.isin(strays.ids, ids)])


def forget(obj: Object, ids: Ints) -> None:
    strays = read(obj)
    write(obj, strays[~np.isin(strays.ids, ids)])


def brought_back(obj: Object, craters: CraterArrays) -> CraterArrays:
    """The craters with the strays in their old places, and on no triangle."""
    strays = read(obj)
    if not len(strays):
        return craters
    strays.triangles[:] = -1
    _, rows, moved = np.intersect1d(craters.ids, strays.ids, return_indices=True)
    craters.positions[rows], craters.triangles[rows] = strays.positions[moved], -1
    craters.colours[rows, 1:3] = strays.colours[moved, 1:3]
    # A placed crater is never dropped, so one that is missing was erased.
    dropped = strays[~np.isin(strays.ids, craters.ids) & ~strays.placed]
    every = CraterArrays.joined([craters, dropped])
    ages = np.where(every.placed, np.iinfo(np.intc).max, every.ids)
    return every[np.argsort(ages, kind="stable")]
