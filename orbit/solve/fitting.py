"""Finds the distance that keeps the subject in the picture over the whole shot."""

import numpy as np
from bpy.types import Object, Scene

from ...common import progress
from ...common.blender import sampling
from ...common.maths.arrays import Floats
from .. import controls
from ..maths import cuts, framing, rotations, smoothing
from ..rig import optics, shake, subject
from ..settings import frame_range, settings_of
from . import motion_samples, reflections

_MOST_FRAMES = 250
# A deforming subject is read on fewer frames, the more vertices it has.
_VERTEX_BUDGET = 5_000_000
_SIDES = rotations.about_z(np.linspace(0, 2 * np.pi, 24, endpoint=False))


def distance(camera: Object, scene: Scene, *, from_all_sides: bool) -> float:
    tracked = subject.groups(camera)
    parts = subject.parts(subject.targets(camera), scene)
    frames = _frames(camera, parts)
    with progress.part(0, 0.3):
        samples = sampling.run(motion_samples.motion(camera, scene, frames, at_once=True))
    with progress.part(0.3, 1):
        shapes = sampling.run(motion_samples.shapes(scene, tracked, frames, at_once=True))
    settings, shift = settings_of(camera), optics.shift(controls.data_of(camera), scene)
    mirrors = reflections.mirrors(scene, frames, parts) if settings.fit_reflection else None
    centres = samples.centres
    if len(tracked[0]) > 1:
        middles = np.array([framing.middle(shape[0].outline) for shape in shapes])
        centres = centres + motion_samples.group_shift(camera, samples, middles)
    rate = scene.render.fps / scene.render.fps_base * len(frames) / (frames[-1] + 1 - frames[0])
    lags = _lags(centres, shapes[0][0].size, settings.damping * rate)
    ever_renders = [any(shape.renders for shape in column) for column in zip(*shapes, strict=True)]
    needed, reach = 0.0, shake.reach(camera)
    for row, shape in enumerate(shapes):
        blend = min(max(samples.blends[row], 0), 1)
        if 0.01 < blend < 0.99:
            continue  # on the way from one target to the other, neither has to be in view
        if ever_renders[round(blend)] and not shape[round(blend)].renders:
            continue
        aims = samples.aims[row : row + 1]
        if from_all_sides:
            aims = samples.followed[row] @ _SIDES @ samples.followed[row].T @ aims
        outline = shape[round(blend)].outline
        # Hand-held wobble may use up the margin, but no more.
        wobble = min((1 + shake.SHIFT) * reach / samples.tangents[row].min(), 0.5)
        margin = max(settings.margin, wobble / (1 - wobble))
        lens = samples.tangents[row], samples.places[row], shift, margin
        back = aims @ (*(-2 * samples.places[row] * samples.tangents[row]), 1)
        for centre in (centres[row], centres[row] + lags[row])[: 1 + bool(settings.damping)]:
            direct = framing.fitting_distances(outline - centre, aims, *lens).max()
            needed = max(needed, float(direct))
            for mirror in mirrors[row] if mirrors else ():
                images = mirror.images(outline)
                distances = framing.fitting_distances(images - centre, aims, *lens).clip(direct)
                is_shown = mirror.shows(images, centre + distances[..., None] * back[:, None])
                needed = max(needed, float(distances.max(where=is_shown, initial=0)))
    least, most = controls.CONTROLS["distance"].limits
    return min(needed, most) if needed > least else controls.read(camera, "distance")


def _lags(centres: Floats, size: float, sigma: float) -> Floats:
    takes = cuts.takes(len(centres), np.flatnonzero(cuts.jumps(centres, size)), loops=False)
    lags = [smoothing.residual_lag(centres[rows], sigma, loops) for rows, loops in takes]
    return cuts.joined(takes, lags, len(centres))


def _frames(camera: Object, parts: list[Object]) -> list[float]:
    work = sum(
        100 + (0 if subject.is_rigid(obj) else len(getattr(obj.data, "vertices", ())))
        for obj in parts
    )
    most = min(_MOST_FRAMES, max(_VERTEX_BUDGET // max(work, 1), 12))
    return sampling.spread(*frame_range(camera), most)
