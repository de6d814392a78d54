"""Makes sets follow a ground that is duplicated, joined into another mesh, deleted or imported.

Blender records a command's undo step before it tells us of it. So all of this works from the state
that the command leaves, and is done again after a redo.
"""

from collections.abc import Container
from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Object, Scene
from mathutils import Matrix

from ..common.blender import bulk, jobs, roles, state, undo_guard
from ..common.maths.arrays import Floats
from ..common.nodes import owned
from .handle import CraterSet
from .scatter import scattering
from .storage import collection_sync, joins, links, pickers, selection, separation, store

# These go by `session_uid`, which outlasts undo and is not used again in another file.
# The sets that have been seen on a ground. No other is deleted for want of one.
_seen: state.Slot[set[int]] = state.Slot(set, outlasts_undo=True)
# The sets from other files that have yet to be seen in a collection.
_imported: state.Slot[set[int]] = state.Slot(set, outlasts_undo=True)
# The grounds' last world matrices. One changes in a Join that also takes the ground's parent.
_matrices: state.Slot[dict[int, Floats]] = state.Slot(dict, outlasts_undo=True)


def on_edit(scene: Scene, reshaped: Container[int], *, is_regrouped: bool) -> None:
    sets = list(filter(roles.may_change, roles.cached("CRATERS", scene)))
    if is_regrouped or any(store.ground_of(it) not in (None, links.ground_of(it)) for it in sets):
        catch_up(scene, reshaped)
    for obj in sets:
        if ground := store.ground_of(obj):
            _matrices()[ground.session_uid] = store.matrix_of(ground)


def on_import(imported: set[ID]) -> None:
    sets = [it for it in imported if isinstance(it, Object) and roles.role_of(it) == "CRATERS"]
    for obj in sets:
        selection.lock(obj)
        _imported().add(obj.session_uid)
    if sets:
        finish_later()


def finish_later() -> None:
    jobs.request(_finish, "Crater sets", _finish, jobs.Need.ALL)


def leave_picked_collections_later() -> None:
    if bpy.data.collections and _sets():
        work = leave_picked_collections
        jobs.request(work, "Crater sets", work, jobs.Need.ALL)


def leave_picked_collections() -> None:
    """Of all sets, because a collection of assets is often in no scene."""
    for obj in _sets():
        ground = store.living_ground(obj)
        if ground and obj.mode != "EDIT" and pickers.picked_among(obj):
            collection_sync.follow(ground, obj)
            roles.forget()


def catch_up(scene: Scene, reshaped: Container[int] = ()) -> None:
    """Do what the next redraw needs. Deleting waits, because a handler of updates may not do it."""
    sets, in_scene = _sets(), set(scene.objects)
    for obj in sets:
        selection.lock(obj)
        if (ground := store.ground_of(obj)) and obj in in_scene and ground in in_scene:
            _seen().add(obj.session_uid)
            _imported().discard(obj.session_uid)
        if ground and not links.are_linked(obj, ground) and obj.users_collection:
            links.link(obj, ground)
            undo_guard.count_update()
    for ground in links.grounds():
        if ground in in_scene and roles.may_change(ground):
            _copy_missing_sets(ground, sets)
    left_behind = [it for it in sets if it in in_scene and links.ground_of(it) not in in_scene]
    if left_behind:
        _follow_joins(left_behind, _join_candidates(scene, reshaped))
    if left_behind or not in_scene.issuperset(sets):
        finish_later()


def _sets() -> list[Object]:
    return list(filter(roles.may_change, roles.find("CRATERS")))


def _copy_missing_sets(ground: Object, sets: list[Object]) -> None:
    listed = links.sets_of(ground)
    own = [obj for obj in listed if links.ground_of(obj) == ground and not _is_made_real(obj)]
    if len(own) == links.count(ground):
        return
    links.point_at(ground, own)
    undo_guard.count_update()
    # A duplicate with a set of its own was copied along with it, by Blender or by a script.
    for source in listed if ground.type == "MESH" and not own else ():
        if obj := _made_real_beside(ground, source, sets):
            obj.matrix_parent_inverse = obj.matrix_basis = Matrix.Identity(4)
        elif roles.role_of(source) == "CRATERS" and store.ground_of(source):
            obj = _copy(source, ground)
        else:
            continue
        _move(obj, ground, np.eye(4))
        _seen().add(obj.session_uid)
        roles.forget()


def _is_made_real(obj: Any) -> bool:
    """Make Instances Real copies a set without its parent, and with a shared mesh."""
    return not store.ground_of(obj) and obj.data.users > 1


def _made_real_beside(ground: Object, source: Object, sets: list[Object]) -> Object | None:
    twins = (obj for obj in sets if obj.data == source.data and _is_made_real(obj))
    place = store.matrix_of(ground)
    return next((it for it in twins if np.allclose(store.matrix_of(it), place, atol=1e-5)), None)


def _copy(source: Any, ground: Object) -> Object:
    obj = source.copy()
    obj.data = source.data.copy()
    selection.lock(obj)
    if source.hide_get():
        obj.hide_viewport = True  # the copy is in no view layer yet, so its eye cannot be closed
    # Separate copies the object too, but gives the copy only some of the faces.
    if not np.array_equal(bulk.positions(source.parent.data), bulk.positions(ground.data)):
        separation.note(source, obj)
    return obj


def _join_candidates(scene: Scene, reshaped: Container[int]) -> list[Object]:
    """Join changes its target's mesh. It leaves that active and selected, as a redo does too."""
    active = [
        obj
        for layer in scene.view_layers
        if (obj := layer.objects.active) and obj.select_get(view_layer=layer)
    ]
    changed = (obj for obj in scene.objects if obj in active or obj.session_uid in reshaped)
    return [obj for obj in changed if obj.type == "MESH" and roles.role_of(obj) != "CRATERS"]


def _follow_joins(sets: list[Object], candidates: list[Object]) -> None:
    targets = {}
    for ground in set(filter(None, map(store.ground_of, sets))):
        now = store.matrix_of(ground)
        matrices = now, _matrices().get(ground.session_uid, now)
        targets[ground] = joins.target_of(ground, matrices, candidates)
    for obj in sets:
        if obj.parent and (found := targets.get(obj.parent)):
            uid = obj.parent.session_uid
            jobs.request((_release, uid), "Crater sets", partial(_release, uid), jobs.Need.ALL)
            _move(obj, *found)


def _move(obj: Object, ground: Object, matrix: Floats) -> None:
    offset = Matrix(matrix.tolist()) @ obj.matrix_parent_inverse
    obj.parent = ground
    obj.matrix_parent_inverse = offset  # surface binding moves this into the craters
    collection_sync.place_beside(ground, obj)
    links.link(obj, ground)
    undo_guard.count_update()
    scattering.follow_ground_later(obj)


def _finish() -> None:
    for scene in bpy.data.scenes:
        catch_up(scene)
    in_scenes = {obj for scene in bpy.data.scenes for obj in scene.objects}
    for obj in roles.find("CRATERS"):
        ground = store.ground_of(obj)
        if obj.session_uid in _imported() and ground in in_scenes and not obj.users_collection:
            assert ground
            collection_sync.place_beside(ground, obj)
            roles.forget()
        elif roles.may_change(obj) and obj.mode == "OBJECT":
            _remove_if_deleted(obj, in_scenes)


def _remove_if_deleted(obj: Object, in_scenes: set[Object]) -> None:
    """Remove a set that was deleted, or whose ground was. Their pointers keep each other alive."""

    def is_deleted(it: Object | None) -> bool:
        return it is None or (it not in in_scenes and collection_sync.is_deleted(it))

    ground = links.ground_of(obj)
    if is_deleted(ground):
        is_due = obj.session_uid in _seen() and not (ground and ground.use_fake_user)
    else:
        is_due = is_deleted(obj) and not obj.use_fake_user and obj.session_uid not in _imported()
    if is_due:
        uid = ground.session_uid if ground else 0
        CraterSet(obj).remove()
        _release(uid)


def _release(uid: int) -> None:
    """Finish deleting a ground, unless one of the user's data-blocks points at it."""
    for ground in [obj for obj in bpy.data.objects if obj.session_uid == uid]:
        if ground.users_collection or ground.use_fake_user or links.sets_of(ground):
            return
        users = bpy.data.user_map(subset=[ground])[ground] - {ground}
        if all(map(owned.kind_of, users)):
            bpy.data.objects.remove(ground)
