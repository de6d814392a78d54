"""Finds the distance that keeps the subject in the picture over the whole shot."""

import numpy as np
from bpy.types import Object, Scene

from ...common import progress
from ...common.blender import sampling
from .. import controls
from ..maths import framing, rotations, smoothing
from ..rig import optics, subject
from ..settings import frame_range, settings_of
from . import motion_samples

_MOST_FRAMES = 250
# A deforming subject is read on fewer frames, the more vertices it has.
_VERTEX_BUDGET = 5_000_000
_SIDES = rotations.about_z(np.linspace(0, 2 * np.pi, 24, endpoint=False))


def distance(camera: Object, scene: Scene, *, from_all_sides: bool) -> float:
    tracked = subject.groups(camera)
    frames = _frames(camera, subject.parts(subject.targets(camera), scene))
    with progress.part(0, 0.3):
        samples = sampling.run(motion_samples.motion(camera, scene, frames, at_once=True))
    with progress.part(0.3, 1):
        shapes = sampling.run(motion_samples.outlines(scene, tracked, frames, at_once=True))
    settings, shift = settings_of(camera), optics.shift(controls.data_of(camera), scene)
    centres = samples.centres
    if len(tracked[0]) > 1:
        middles = np.array([framing.middle(outlines[0]) for outlines in shapes])
        centres = centres + motion_samples.group_shift(camera, samples, middles)
    rate = scene.render.fps / scene.render.fps_base * len(frames) / (frames[-1] + 1 - frames[0])
    lags = smoothing.residual_lag(centres, settings.damping * rate, loops=False)
    needed = 0.0
    for row, outlines in enumerate(shapes):
        blend = min(max(samples.blends[row], 0), 1)
        if 0.01 < blend < 0.99:
            continue  # on the way from one target to the other, neither has to be in view
        aims = samples.aims[row : row + 1]
        if from_all_sides:
            aims = samples.followed[row] @ _SIDES @ samples.followed[row].T @ aims
        points = outlines[round(blend)] - centres[row]
        if settings.damping:
            points = np.concatenate((points, points - lags[row]))
        lens = samples.tangents[row], samples.places[row], shift
        needed = max(needed, framing.fitting_distance(points, aims, *lens, settings.margin))
    least, most = controls.CONTROLS["distance"].limits
    return min(needed, most) if needed > least else controls.read(camera, "distance")


def _frames(camera: Object, parts: list[Object]) -> list[float]:
    work = sum(
        100 + (0 if subject.is_rigid(obj) else len(getattr(obj.data, "vertices", ())))
        for obj in parts
    )
    most = min(_MOST_FRAMES, max(_VERTEX_BUDGET // max(work, 1), 12))
    return sampling.spread(*frame_range(camera), most)
