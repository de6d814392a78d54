"""Turns a rig into a plain camera with a key on every frame."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ..common.blender import curves, roles, sampling
from ..common.blender.rig_paths import reads_rig
from ..common.maths.arrays import unit
from . import controls
from .maths import rotations
from .rig import optics, solved
from .settings import frame_range
from .solve.solver import MOST_FRAMES

_TYPES = ("PERSP", "ORTHO")


def bake(camera: Object, scene: Scene) -> Object:
    start, end = frame_range(camera)
    # The rig goes on tracking outside its own range.
    if max(end, scene.frame_end) - min(start, scene.frame_start) < MOST_FRAMES:
        start, end = min(start, scene.frame_start), max(end, scene.frame_end)
    frames = np.arange(start, end + 1)
    source = controls.data_of(camera)
    paths = [curve.data_path for curve in curves.drivers(source) if reads_rig(curve)]
    varies = _optics_vary(camera)
    poses = sampling.Poses(len(frames))
    rows: list[list[Any]] = []

    def setup(stage: sampling.Stage) -> sampling.Reader:
        rig = camera.evaluated_get(stage.evaluate())
        read_pose = poses.reader(rig)

        def read_optics() -> None:
            values = map(controls.data_of(rig).path_resolve, paths)
            rows.append([_TYPES.index(item) if item in _TYPES else item for item in values])

        def read_both() -> None:
            read_pose()
            read_optics()

        if not varies:
            read_optics()
        return read_both if varies else read_pose

    sampling.run(sampling.visit(scene, [camera], frames.tolist(), setup, at_once=True))
    matrices = poses.matrices()
    turned = unit(matrices[:, :3, :3].transpose(0, 2, 1)).transpose(0, 2, 1)

    data = optics.plain_copy(source)
    baked = bpy.data.objects.new(f"{camera.name} Baked", data)
    data.name, baked.rotation_mode = baked.name, "QUATERNION"
    collections = list(filter(roles.may_change, camera.users_collection))
    for collection in collections or [scene.collection]:
        collection.objects.link(baked)
    channels = {
        "location": matrices[:, :3, 3],
        "rotation_quaternion": rotations.to_quaternions(turned),
    }
    for path, values in channels.items():
        setattr(baked, path, values[0])
        for index, column in enumerate(values.T):
            curves.set_keys(baked, path, index, np.column_stack((frames, column)))
    for path, column in zip(paths, np.array(rows, dtype=np.float64).T, strict=True):
        owner, _, name = path.rpartition(".")
        first = _TYPES[int(column[0])] if name == "type" else column[0]
        setattr(data.path_resolve(owner) if owner else data, name, first)
        if np.ptp(column):
            interpolation = curves.CONSTANT if path == "type" else curves.LINEAR
            curves.set_keys(data, path, 0, np.column_stack((frames, column)), interpolation)
    return baked


def _optics_vary(camera: Object) -> bool:
    data = controls.data_of(camera)
    return (
        solved.has(camera, "pull")
        or solved.has(camera, "zoom")
        or any(curves.keyed(data))
        or not all(map(reads_rig, curves.drivers(data)))
        or any(controls.is_animated(camera, n) for n in ("distance", "ortho_blend", "dolly_zoom"))
    )
