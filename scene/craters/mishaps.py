"""Takes back what a command did to a set that was selected along with its ground."""

from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.arrays import Floats, transform_points
from ...core.crater_arrays import CraterArrays
from .. import bulk, roles
from ..render import craters as render
from . import records, store

_MOST_RESCUES = 8

# By the set's `session_uid`: its world matrix when it was last seen.
_matrices: dict[int, Floats] = {}
# By `_state`: the craters from before a command, and any transform that it applied to them. Its
# undo step holds the harm and not the mending, so these outlast an undo.
_rescues: dict[tuple[int, int], tuple[CraterArrays, Floats]] = {}


def notice(obj: Object, *, is_rewritten: bool) -> None:
    """Call on each edit, ahead of `store.notice_edit`."""
    uid, matrix = obj.session_uid, store.matrix_of(obj)
    before, _matrices[uid] = _matrices.get(uid, matrix), matrix
    if not (is_rewritten and obj.mode == "OBJECT" and store.last_known(obj)):
        return
    has_moved = not np.array_equal(before, matrix) and np.linalg.det(matrix)
    if has_moved or render.is_converted(obj):
        known = CraterArrays.joined(store.last_known(obj))
        applied = np.eye(4) if render.is_converted(obj) else np.linalg.solve(matrix, before)
        if _is_harmed(obj, known, applied):
            _rescues[_state(obj)] = known, applied
            for oldest in list(_rescues)[:-_MOST_RESCUES]:
                del _rescues[oldest]


def mend(obj: Object) -> Floats:
    """Put the craters back as they were, and give the matrix that leads from there to here."""
    rescue = _rescues.get(_state(obj))
    if not (rescue and _is_harmed(obj, *rescue)):
        return np.eye(4)
    mesh: Any = obj.data
    mesh.clear_geometry()
    mesh.materials.clear()
    store.write(obj, rescue[0].copied())
    return rescue[1]


def forget() -> None:
    _matrices.clear()


def _state(obj: Object) -> tuple[int, int]:
    return obj.session_uid, records.get(obj, "writes", 0)


def _is_harmed(obj: Object, known: CraterArrays, applied: Floats) -> bool:
    """By Convert to Mesh, or by Apply Transform, which moves the vertices and nothing else."""
    if render.is_converted(obj):
        return True
    now = bulk.positions(obj.data)
    if len(now) != len(known) or np.array_equal(now, known.positions):
        return False
    misses = transform_points(applied, known.positions) - now
    return bool(np.abs(misses).max() <= 1e-4 * np.abs(now).max())


def restore_parent(obj: Object) -> None:
    """Undo the set's share of Parent or Clear Parent on all, and of Make Instances Real."""
    last = render.last_ground(obj)
    if last is None or last == obj.parent or not last.users_collection:
        return
    if roles.may_change(obj) and (ground := _ground_for(obj, last)):
        obj.parent, obj.parent_type = ground, "OBJECT"
        obj.matrix_parent_inverse = obj.matrix_basis = Matrix.Identity(4)


def _ground_for(obj: Object, last: Object) -> Object | None:
    if set(last.users_scene) & set(obj.users_scene):
        return last if last.parent == obj.parent else None
    twins = (
        other
        for collection in obj.users_collection
        for other in collection.objects
        if other.data == last.data and other.parent == obj.parent
        if np.allclose(np.array(other.matrix_world), np.array(obj.matrix_world))
    )
    return next(twins, None)
