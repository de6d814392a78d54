"""Steers a rig by what Blender's own tools do to its camera.

G, R, Lock Camera to View and the like write the camera's own transform, which the constraints
override. So each change of that transform is turned into a change of the rig's settings.
"""

from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, FCurve, Object, Scene
from mathutils import Matrix, Vector

from ..common.blender import arguments, current, curves, state
from ..common.blender.changes import Changes
from . import keying, posing
from .rig import anchoring, drivers, subject
from .settings import settings_of

_TRANSFORM = {"location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale"}


@dataclass
class _Drag:
    """How things stood as a drag began, in case it is cancelled."""

    operator: int
    transform: Matrix
    pose: dict[str, Any]
    had_keys: set[str]
    # The settings that auto-keying has keyed since.
    keyed: set[str] = field(default_factory=set)


# By the camera's `session_uid`.
_drags: state.Slot[dict[int, _Drag]] = state.Slot(dict)


def is_own_transform(curve: FCurve) -> bool:
    return curve.data_path in _TRANSFORM and not curve.mute


def remember(camera: Object) -> None:
    """Take the camera's own transform as it is for no change."""
    if _remembered(camera) != camera.matrix_basis:
        values = np.array(camera.matrix_basis).ravel().tolist()
        arguments.assign(settings_of(camera), {"own_transform": values})


def follow(camera: Object, scene: Scene, depsgraph: Depsgraph, changes: Changes) -> None:
    before, now = _remembered(camera), camera.matrix_basis.copy()
    if before != now:
        remember(camera)
        if before.determinant() and now.determinant() and _can_steer(camera, scene, changes):
            _steer(camera, scene, depsgraph, before, now)
    if camera.session_uid in _drags() and not _transforming():
        del _drags()[camera.session_uid]
    if "ACTION" in changes.types or camera.session_uid in changes.touched:
        _take_over_keys(camera, scene)


def catch_up(camera: Object, scene: Scene) -> None:
    """Follow an edit that Blender has not announced, such as one that undo has brought back."""
    if _remembered(camera) != camera.matrix_basis or _new_curves(camera, scene):
        uids = {obj.session_uid for obj in (camera, *subject.targets(camera))}
        follow(camera, scene, current.depsgraph_of(scene), Changes(uids, transform=uids))


def _remembered(camera: Object) -> Matrix:
    return Matrix(np.reshape(settings_of(camera).own_transform, (4, 4)).tolist())


def _can_steer(camera: Object, scene: Scene, changes: Changes) -> bool:
    is_whole = {drivers.ANGLES, drivers.ROLL, drivers.BACK_AWAY} <= set(camera.constraints.keys())
    if not (is_whole and anchoring.anchors(camera)):
        return False
    if len(_new_curves(camera, scene)) < sum(map(is_own_transform, curves.every(camera))):
        return False  # its own transform is animated, and changes with no edit
    # A camera that is moved along with its subject follows that already. After an undo it is
    # not known what has moved, so the selection has to bear it out.
    moved = [obj for obj in subject.targets(camera) if obj.session_uid in changes.transform]
    return not (camera.select_get() and any(map(_is_selected, moved)))


def _is_selected(obj: Object | None) -> bool:
    """Whether an object, or one that it is parented to, is selected."""
    return obj is not None and (obj.select_get() or _is_selected(obj.parent))


def _steer(camera: Object, scene: Scene, depsgraph: Depsgraph, before: Matrix, now: Matrix) -> None:
    pose, drag = keying.pose_of(camera), _drags().get(camera.session_uid)
    if drag and now == drag.transform:
        _go_back(camera, drag)
        return
    if (operator := _transforming()) and (not drag or drag.operator != operator):
        keyed = keying.keyed_on(camera, scene.frame_current)
        drag = _drags()[camera.session_uid] = _Drag(operator, before, pose, keyed)
    placed = now
    if camera.parent:
        placed = camera.parent.matrix_world @ camera.matrix_parent_inverse @ now
    # G and R take the constraints for a parent, so their change is one in the camera's own axes.
    shown = camera.evaluated_get(depsgraph).matrix_world
    stepped = shown @ before.inverted() @ now
    is_kept = np.allclose(np.array(placed), np.array(shown), atol=1e-6)  # as by Visual Transform
    is_step = operator or not (is_kept or _is_a_view(placed) or _is_new_pose(before, now))
    posing.move_camera(camera, stepped if is_step else placed, depsgraph)
    keyed_now = keying.auto_key(camera, scene, pose)
    if drag:
        drag.keyed.update(keyed_now)


def _go_back(camera: Object, drag: _Drag) -> None:
    settings = settings_of(camera)
    for name, value in drag.pose.items():
        setattr(settings, name, value)
    for name in drag.keyed:
        (settings.keyframe_insert if name in drag.had_keys else settings.keyframe_delete)(name)
    drag.keyed.clear()


def _transforming() -> int:
    """The address of the G, R or gizmo drag that is under way, or 0."""
    windows = current.window_manager().windows
    running = (operator for window in windows for operator in window.modal_operators)
    return next((it.as_pointer() for it in running if it.bl_idname.startswith("TRANSFORM_OT")), 0)


def _is_a_view(pose: Matrix) -> bool:
    """Whether a viewport has given the camera its own pose, as when one is locked or aligned."""
    for screen in bpy.data.screens:
        for area in screen.areas:
            view: Any = getattr(area.spaces.active, "region_3d", None)
            if view is None:
                continue
            eye = view.view_location + view.view_rotation @ Vector((0, 0, view.view_distance))
            is_there = (eye - pose.translation).length < 1e-4 * (eye.length + view.view_distance)
            if is_there and abs(view.view_rotation.dot(pose.to_quaternion())) > 1 - 1e-5:
                return True
    return False


def _is_new_pose(before: Matrix, now: Matrix) -> bool:
    """Whether both place and rotation were set, and not by an R about another pivot."""
    done = current.window_manager().operators
    if done and done[-1].bl_idname in {"TRANSFORM_OT_rotate", "TRANSFORM_OT_trackball"}:
        return False
    moved = (now.translation - before.translation).length > 1e-5 * before.translation.length
    return moved and now.to_3x3() != before.to_3x3()


def _new_curves(camera: Object, scene: Scene) -> list[Any]:
    """The curves of the camera's own transform whose only key is on this frame."""
    return [
        curve
        for curve in curves.of_action(camera)
        if is_own_transform(curve) and len(curve.keyframe_points) == 1
        if curve.keyframe_points[0].co.x == scene.frame_current
    ]


def _take_over_keys(camera: Object, scene: Scene) -> None:
    """Key the rig's settings where the I key or auto-keying has keyed the camera's transform."""
    if new := _new_curves(camera, scene):
        for name in keying.POSE:
            settings_of(camera).keyframe_insert(name)
        for listed in curves.lists_of(camera):
            for curve in [curve for curve in listed if curve in new]:
                listed.remove(curve)
