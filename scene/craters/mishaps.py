"""Takes back what a command did to a set that was selected along with its ground."""

from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.arrays import Floats, transform_points
from ...core.crater_arrays import CraterArrays
from .. import bulk, roles
from ..render import craters as render
from . import store

# All by the set's `session_uid`. Its world matrix when it was last seen:
_matrices: dict[int, Floats] = {}
# Its craters from before Apply Transform, and the matrix that was applied:
_transformed: dict[int, tuple[CraterArrays, Floats]] = {}
# Its craters from before Convert to Mesh. These outlast an undo, for Redo converts it again.
_converted: dict[int, CraterArrays] = {}


def notice(obj: Object, *, is_rewritten: bool) -> None:
    """Call on each edit, ahead of `store.notice_edit`."""
    uid, matrix = obj.session_uid, store.matrix_of(obj)
    before, _matrices[uid] = _matrices.get(uid, matrix), matrix
    if not (is_rewritten and obj.mode == "OBJECT" and store.last_known(obj)):
        return
    if _is_converted(obj):
        _converted[uid] = CraterArrays.joined(store.last_known(obj))
    elif not np.array_equal(before, matrix) and np.linalg.det(matrix):
        known, now = CraterArrays.joined(store.last_known(obj)), bulk.positions(obj.data)
        applied = np.linalg.solve(matrix, before)
        moved = transform_points(applied, known.positions)
        has_moved = len(now) == len(known) and not np.array_equal(now, known.positions)
        if has_moved and np.abs(moved - now).max() <= 1e-4 * np.abs(now).max():
            _transformed[uid] = known, applied


def mend(obj: Object) -> Floats:
    """Put the craters back as they were, and give the matrix that leads from there to here."""
    mesh: Any = obj.data
    if _is_converted(obj) and obj.session_uid in _converted:
        mesh.clear_geometry()
        mesh.materials.clear()
        store.write(obj, _converted[obj.session_uid].copied())
    known, applied = _transformed.pop(obj.session_uid, (None, np.eye(4)))
    if known:
        store.write(obj, known)
    return applied


def forget() -> None:
    _matrices.clear()
    _transformed.clear()


def _is_converted(obj: Object) -> bool:
    return render.is_applied(obj) and not store.is_intact(obj)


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
