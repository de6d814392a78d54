"""Brings a rig of format 1 up to date, with the same picture on every frame.

Format 1 held Pan in the target's own space, went on turning outside its range, and avoided
obstacles by distance alone.
"""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ..common.blender import arguments, bulk, curves, roles
from ..common.blender.rig_paths import is_rig_path
from ..common.maths.arrays import Floats
from . import controls, handling
from .rig import anchoring, pan
from .rig.definition import RigDefinition, apply_drivers, driven_path, weighted_sum
from .settings import LOCKS, frame_range, settings_of

# Where Pan's old values stay if their animation cannot be converted key by key.
LOCAL_PAN = "orbit_local_pan"
_LOCAL_PATH = f'["{LOCAL_PAN}"]'
_PAN_PATH = controls.path("pan")
_POINTS = ("co", "handle_left", "handle_right")


def is_due(camera: Object) -> bool:
    return roles.format_of(camera) == 1


def upgrade(camera: Object, scene: Scene) -> None:
    settings = settings_of(camera)
    is_in_step = frame_range(camera) == (scene.frame_start, scene.frame_end)
    values = {"hold": False, "use_scene_range": is_in_step}
    if settings.avoid:
        values |= {name: name != "lock_distance" for name in LOCKS}
    arguments.assign(settings, values)
    for locks in ("lock_location", "lock_rotation"):
        setattr(camera, locks, (False, False, False))
    for curve in filter(handling.is_own_transform, curves.of_action(camera)):
        curve.mute = True  # these had no effect, and must not steer the rig now
    controls.ensure(camera)
    if anchoring.anchors(camera):
        pan.measure(camera, scene)
        if not np.allclose(pan.axes(camera), np.eye(3), rtol=0, atol=1e-6):
            matrix = np.linalg.inv(pan.axes(camera))
            _convert_pan(camera, np.where(np.abs(matrix) > 1e-6 * np.abs(matrix).max(), matrix, 0))
    roles.upgrade(camera)


def _convert_pan(camera: Object, matrix: Floats) -> None:
    """Multiply Pan by a matrix, on every frame."""
    old = np.array(controls.read(camera, "pan"))
    _own_actions(camera)
    keyed = {it.array_index: it for it in curves.of_action(camera) if it.data_path == _PAN_PATH}
    every = [curve for curve in _all_curves(camera) if curve.data_path == _PAN_PATH]
    readers = list(_readers(camera))
    if len(every) == len(keyed) and not readers and _can_mix(keyed, matrix):
        _mix_keys(camera, keyed, matrix, old)
    else:
        camera[LOCAL_PAN] = old.tolist()
        controls.describe(camera, LOCAL_PAN, description="Pan, in the target's own space")
        for item in (*every, *readers):
            item.data_path = item.data_path.replace(_PAN_PATH, _LOCAL_PATH)
        for curve in curves.drivers(camera):
            if curve.data_path == _LOCAL_PATH:
                curve.data_path = driven_path(_LOCAL_PATH)
        _drive_pan(camera, matrix, {curve.array_index for curve in every})
    controls.write(camera, "pan", matrix @ old)


def _players(camera: Object) -> list[Any]:
    """What plays an action on the camera: its animation data and NLA strips, muted or not."""
    animation: Any = camera.animation_data
    tracks = animation.nla_tracks if animation else ()
    found = [animation, *(strip for track in tracks for strip in track.strips)]
    return [player for player in found if player and player.action]


def _all_curves(camera: Object) -> list[Any]:
    keyed = [it for player in _players(camera) for it in curves.played_by(player)]
    return [*dict.fromkeys(keyed), *curves.drivers(camera)]


def _own_actions(camera: Object) -> None:
    """Copy the actions with keys on Pan that something else uses too, such as a second rig."""
    for player in _players(camera):
        action = player.action
        is_shared = action.users - action.use_fake_user > 1 or not action.is_editable
        if is_shared and any(it.data_path == _PAN_PATH for it in curves.played_by(player)):
            slot = player.action_slot.identifier
            player.action = action.copy()
            player.action_slot = player.action.slots[slot]


def _readers(camera: Object) -> Iterator[Any]:
    """The variables of the user's drivers that read Pan."""
    users = {camera, *bpy.data.user_map(subset=[camera])[camera]}
    trees = [tree for user in users if (tree := getattr(user, "node_tree", None))]
    for owner in filter(roles.may_change, (*users, *trees)):
        for curve in curves.drivers(owner):
            if not is_rig_path(curve.data_path):
                for variable in curve.driver.variables:
                    target = variable.targets[0]
                    if target.id == camera and target.data_path.startswith(_PAN_PATH):
                        yield target


def _can_mix(keyed: dict[int, Any], matrix: Floats) -> bool:
    """Whether each new channel is exactly the sum of old ones' keys, times their factors."""

    def timing(curve: Any) -> tuple[Any, ...]:
        points = curve.keyframe_points
        frames = [bulk.array(points, name, 2)[:, 0].round(3).tolist() for name in _POINTS]
        return frames, [(it.interpolation, it.easing) for it in points], curve.extrapolation

    for curve in keyed.values():
        kinds = {point.interpolation for point in curve.keyframe_points}
        if curve.modifiers or curve.mute or not kinds or kinds & {"ELASTIC", "BACK"}:
            return False
    rows = [[timing(keyed[index]) for index in keyed if row[index]] for row in matrix]
    return all(other == timings[0] for timings in rows for other in timings)


def _mix_keys(camera: Object, keyed: dict[int, Any], matrix: Floats, old: Floats) -> None:
    for curve in keyed.values():
        curve.data_path = _LOCAL_PATH  # out of the new curves' way
    for index, row in enumerate(matrix):
        if sources := [source for source in keyed if row[source]]:
            like = keyed[sources[0]]
            unkeyed = row @ old - row[sources] @ old[sources]
            curve = curves.ensure(camera, _PAN_PATH, index)
            curve.extrapolation, curve.auto_smoothing = like.extrapolation, like.auto_smoothing
            points = curve.keyframe_points
            points.add(len(like.keyframe_points))
            for name in (
                "interpolation",
                "easing",
                "type",
                "handle_left_type",
                "handle_right_type",
            ):
                values = bulk.array(like.keyframe_points, name, dtype=np.intc)
                # Blender would work out other automatic handles for a sum than for its terms.
                is_free = len(sources) > 1 and name.startswith("handle")
                bulk.write(points, name, values * (not is_free))
            for name in _POINTS:
                places = [bulk.array(keyed[it].keyframe_points, name, 2) for it in sources]
                heights = row[sources] @ np.array(places)[..., 1] + unkeyed
                bulk.write(points, name, np.column_stack((places[0][:, 0], heights)))
    for listed in curves.lists_of(camera):
        for curve in [curve for curve in listed if curve.data_path == _LOCAL_PATH]:
            listed.remove(curve)


def _drive_pan(camera: Object, matrix: Floats, animated: set[int]) -> None:
    definition = RigDefinition()
    local = [definition.read(camera, f"{_LOCAL_PATH}[{index}]") for index in range(3)]
    for index, row in enumerate(matrix):
        if any(row[source] for source in animated):
            definition.drive(_PAN_PATH, weighted_sum(row, local), index)
    apply_drivers(camera, definition, lambda _: False)
