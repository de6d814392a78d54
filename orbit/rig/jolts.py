"""How hard crater impacts jolt the camera on each frame, kept as the curve of a driver."""

import math
import zlib
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...common.blender import births, curves, jobs, sampling, scratch
from ...common.blender.rig_paths import SOLVED
from ...common.maths.arrays import Floats
from .. import controls
from ..settings import frame_range
from .definition import driven_path, new_driver

_NAME = f"{SOLVED}jolt"
PATH = f'["{_NAME}"]'
# A jolt falls to 1/e in this time, and is over after five times as long.
_DECAY_SECONDS = 0.22
_MOST_FRAMES = 250


def impacts(camera: Object, scene: Scene) -> list[births.Births]:
    """The craters that jolt this camera."""
    return births.between(scene, *frame_range(camera)) if controls.in_use(camera, "jolt") else []


def checksums(found: list[births.Births]) -> list[int]:
    return [zlib.crc32(column.tobytes()) for craters in found for column in craters[1:]]


def is_curve(path: str) -> bool:
    return path == driven_path(PATH)


def has(camera: Object) -> bool:
    return bool(camera.animation_data and camera.animation_data.drivers.find(driven_path(PATH)))


def solve(camera: Object, scene: Scene, *, at_once: bool) -> jobs.Steps:
    """Each impact counts by how large its crater is from the camera. The hardest gives 1.

    The rig needs `drivers.sync` afterwards.
    """
    found = impacts(camera, scene)
    if not found:
        _clear(camera)
        return
    first = int(min(craters.frames.min() for craters in found))
    last = int(max(craters.frames.max() for craters in found))
    frames = np.unique(np.concatenate([craters.frames for craters in found]))
    frames = frames[np.array(sampling.spread(0, len(frames) - 1, _MOST_FRAMES), dtype=int)]
    posed = [camera, *(craters.ground for craters in found)]
    poses = [sampling.Poses(len(frames)) for _ in posed]

    def setup(stage: sampling.Stage) -> sampling.Reader:
        depsgraph = stage.evaluate()
        pairs = zip(poses, posed, strict=True)
        readers = [pose.reader(obj.evaluated_get(depsgraph)) for pose, obj in pairs]

        def read() -> None:
            for reader in readers:
                reader()

        return read

    yield from sampling.visit(scene, [], frames.tolist(), setup, at_once=at_once, posed=posed)
    eyes, energy = poses[0].matrices()[:, :3, 3], np.zeros(last + 1 - first)
    for craters, pose in zip(found, poses[1:], strict=True):
        # Sizes are compared with distances, so both may be in the ground's space.
        to_ground = np.linalg.pinv(pose.matrices())
        local = np.einsum("nij,nj->ni", to_ground[:, :3, :3], eyes) + to_ground[:, :3, 3]
        gaps = craters.positions - local[frames.searchsorted(craters.frames)]
        sizes = craters.diameters / np.hypot(np.linalg.norm(gaps, axis=1), craters.diameters)
        energy += np.bincount((craters.frames - first).astype(int), sizes**2, len(energy))
    decay = _DECAY_SECONDS * scene.render.fps / scene.render.fps_base
    strengths = np.sqrt(np.convolve(energy, np.exp(-2 * np.arange(math.ceil(5 * decay)) / decay)))
    _store(camera, first - 1, np.pad(strengths / strengths.max(), 1))


def _store(camera: Object, first: int, values: Floats) -> None:
    _clear(camera)
    camera[_NAME] = 0.0
    with scratch.writing_drivers():
        curve = new_driver(camera, driven_path(PATH), 0)
        curve.driver.expression = "frame"
    needed = np.flatnonzero(np.convolve(values, np.ones(3), "same"))  # not the quiet stretches
    curves.fill(curve, np.column_stack((first + needed, values[needed])))
    curve.extrapolation = "CONSTANT"
    camera.update_tag()


def _clear(camera: Object) -> None:
    animation: Any = camera.animation_data
    if has(camera):
        animation.drivers.remove(animation.drivers.find(driven_path(PATH)))
    if _NAME in camera.keys():
        del camera[_NAME]
