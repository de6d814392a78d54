"""Turns a rig into a plain camera with a key on every frame."""

from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Object, Scene

from ...core import rotations
from ...core.arrays import Floats, unit
from . import controls, optics, sampling, solved
from .inputs import keyed_curves, reads_rig

_CONSTANT, _LINEAR = 0, 1
_TYPES = ("PERSP", "ORTHO")


def bake(camera: Object, scene: Scene) -> Object:
    start, end = controls.frame_range(camera)
    frames = range(start, end + 1)
    source: Any = camera.data
    drivers = source.animation_data.drivers if source.animation_data else ()
    paths = [curve.data_path for curve in drivers if reads_rig(curve)]
    varies = _optics_vary(camera)
    poses = sampling.Poses(len(frames))
    rows: list[list[Any]] = []

    def setup(stage: sampling.Stage) -> sampling.Reader:
        rig: Any = camera.evaluated_get(stage.evaluate())
        read_pose = poses.reader(rig)

        def read_optics() -> None:
            values = map(rig.data.path_resolve, paths)
            rows.append([_TYPES.index(item) if item in _TYPES else item for item in values])

        def read_both() -> None:
            read_pose()
            read_optics()

        if not varies:
            read_optics()
        return read_both if varies else read_pose

    sampling.run(sampling.visit(scene, [camera], frames, setup, at_once=True))
    matrices = poses.matrices()
    turned = unit(matrices[:, :3, :3].transpose(0, 2, 1)).transpose(0, 2, 1)

    data = optics.plain_copy(source)
    baked = bpy.data.objects.new(f"{camera.name} Baked", data)
    data.name, baked.rotation_mode = baked.name, "QUATERNION"
    homes = [c for c in camera.users_collection if c.is_editable and not c.override_library]
    for collection in homes or [scene.collection]:
        collection.objects.link(baked)
    channels = {
        "location": matrices[:, :3, 3],
        "rotation_quaternion": rotations.to_quaternions(turned),
    }
    for path, values in channels.items():
        setattr(baked, path, values[0])
        for index, column in enumerate(values.T):
            _key(baked, path, index, start, column)
    for path, column in zip(paths, np.array(rows, dtype=np.float64).T, strict=True):
        owner, _, name = path.rpartition(".")
        first = _TYPES[int(column[0])] if name == "type" else column[0]
        setattr(data.path_resolve(owner) if owner else data, name, first)
        if np.ptp(column):
            _key(data, path, 0, start, column)
    return baked


def _optics_vary(camera: Object) -> bool:
    data: Any = camera.data
    drivers = data.animation_data.drivers if data.animation_data else ()
    return (
        solved.has(camera, "pull")
        or any(keyed_curves(data))
        or not all(map(reads_rig, drivers))
        or any(controls.is_animated(camera, n) for n in ("distance", "ortho_blend", "dolly_zoom"))
    )


def _key(owner: ID, path: str, index: int, start: int, values: Floats) -> None:
    block: Any = owner
    animation = block.animation_data or block.animation_data_create()
    if not animation.action:
        animation.action = bpy.data.actions.new(owner.name)
    points = animation.action.fcurve_ensure_for_datablock(owner, path, index=index).keyframe_points
    points.clear()
    points.add(len(values))
    keys = np.column_stack((start + np.arange(len(values)), values)).astype(np.float32).ravel()
    for name in ("co", "handle_left", "handle_right"):
        points.foreach_set(name, keys)
    interpolation = _CONSTANT if path == "type" else _LINEAR
    points.foreach_set("interpolation", np.full(len(values), interpolation, dtype=np.int32))
