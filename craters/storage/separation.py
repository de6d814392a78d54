"""Divides a set's craters among the parts of a ground that Separate has split.

Each new part gets a whole copy of the set. Each crater is then kept only on the part nearest to it.
"""

import numpy as np
from bpy.types import Object

from ...common.blender import roles
from ...common.maths.arrays import Floats
from ..model.crater_arrays import CraterArrays
from . import ground as grounds
from . import records, recovery, store
from .ground import Ground

# Records: a number that a set shares with its copies until they are divided, and the craters that
# it then gave up.
_FAMILY, _GIVEN_UP = "separation", "given_up"
# A crater lies on a mesh if it is within this share of its diameter from it.
_ON = 1e-3


def note(source: Object, copy: Object) -> None:
    """Have these two sets divided before either is next bound to its ground."""
    for obj in filter(roles.may_change, (source, copy)):
        records.put(obj, **{_FAMILY: source.session_uid})


def divide(obj: Object) -> None:
    """If the set's ground has been separated, leave it and its copies only their own craters."""
    if not (family := records.get(obj, _FAMILY)):
        return
    craters = store.read(obj)
    sets = [it for it in roles.find("CRATERS") if records.get(it, _FAMILY) == family]
    found = [_part(it, craters) for it in sets]
    nearest = np.min([gaps for gaps, _ in found], axis=0)
    # One that lies on the cut goes to a single part. A ground that is still whole keeps them all.
    owners = np.argmin([np.where(is_split, gaps, np.inf) for gaps, is_split in found], axis=0)
    for index, (each, (gaps, is_split)) in enumerate(zip(sets, found, strict=True)):
        records.put(each, **{_FAMILY: 0})
        leaves = (owners != index) | (gaps > nearest + _ON * craters.diameters)
        if is_split and leaves.any() and np.array_equal(store.read(each).ids, craters.ids):
            if each.parent and each.parent.mode == "EDIT":
                _keep_for_undo(each, CraterArrays.joined([_given_up(each), craters[leaves]]))
            recovery.discard(each, craters.ids[leaves])
            store.write(each, craters[~leaves])


def take_back(obj: Object, ground: Ground) -> None:
    """Restore the craters whose faces are back. Edit mode's undo restores the mesh alone."""
    if not records.get(obj, _GIVEN_UP):
        return
    if ground.obj.mode != "EDIT":
        _keep_for_undo(obj, CraterArrays.blank())
    elif records.get(obj, "topology") != ground.mesh.topology:
        given_up = _given_up(obj)
        is_back = _gaps(given_up, ground) <= _ON * given_up.diameters
        if is_back.any():
            craters = CraterArrays.joined([store.read(obj), given_up[is_back]])
            _keep_for_undo(obj, given_up[~is_back])
            store.write(obj, craters[np.lexsort((craters.ids, craters.placed))])


def _part(obj: Object, craters: CraterArrays) -> tuple[Floats, bool]:
    """Each crater's distance from the set's ground, and whether that ground has other faces now."""
    try:
        ground = grounds.of(store.editable_ground(obj))
    except ValueError:  # such as one with no faces left: it gives up what lies on another part
        return 0.02 * craters.diameters, obj.mode != "EDIT"
    return _gaps(craters, ground), records.get(obj, "topology") != ground.mesh.topology


def _gaps(craters: CraterArrays, ground: Ground) -> Floats:
    nearest = ground.mesh.at(*ground.finder.nearest(craters.positions))[0]
    return np.linalg.norm(nearest - craters.positions, axis=1)


def _given_up(obj: Object) -> CraterArrays:
    return CraterArrays.from_bytes(records.get(obj, _GIVEN_UP, b""))


def _keep_for_undo(obj: Object, craters: CraterArrays) -> None:
    records.put(obj, **{_GIVEN_UP: craters.to_bytes()})
