"""Finds the subject's reflections in mirrors, for Fit Subject to include."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...common.blender import roles, sampling
from ...common.blender.reflectors import Reflectors
from ...common.maths.arrays import Bools, Floats, bounds, transform_points, unit
from ..maths import framing
from ..rig import subject

# A small mirror shows only a part of the subject, so points inside it are reflected too.
_SHELLS = np.array((1, 0.75, 0.5, 0.25))[:, None, None]


class Mirror(NamedTuple):
    """A mirror on one frame."""

    # In world space: a unit normal and an offset.
    plane: Floats
    # From world space to the object's, and the box round the reflecting faces there.
    to_local: Floats
    box: Floats

    def images(self, points: Floats) -> Floats:
        """The reflections of a subject with this outline."""
        middle = framing.middle(points)
        points = (middle + _SHELLS * (points - middle)).reshape(-1, 3)
        return points - 2 * self._heights(points)[:, None] * self.plane[:3]

    def shows(self, images: Floats, eyes: Floats) -> Bools:
        """Whether each of the eyes (k, n, 3) sees its one of the images (n, 3) in the mirror."""
        before, behind = self._heights(eyes), self._heights(images)
        crosses = before * behind < 0
        shares = before / np.where(crosses, before - behind, 1)
        places = transform_points(self.to_local, eyes + shares[..., None] * (images - eyes))
        return crosses & ((places >= self.box[0]) & (places <= self.box[1])).all(axis=-1)

    def _heights(self, points: Floats) -> Floats:
        return points @ self.plane[:3] + self.plane[3]


def mirrors(scene: Scene, frames: Sequence[float], but: Sequence[Object]) -> list[list[Mirror]]:
    """For each frame, the mirrors that render. Their faces are read on the first."""
    objects = [
        obj for obj in subject.rendered(roles.find("MIRROR", scene), scene) if obj not in but
    ]
    if not objects:
        return [[] for _ in frames]
    found: list[list[Mirror]] = []

    def setup(stage: sampling.Stage) -> sampling.Reader:
        depsgraph = stage.evaluate()
        flats = []
        for obj in objects:
            if faces := Reflectors.faces(obj, depsgraph):
                box = bounds(faces.corners.reshape(-1, 3))
                padding = 1e-3 * np.ptp(box, axis=0).max() * np.array([[-1], [1]])
                flats.append((obj, faces.plane, box + padding))

        def read() -> None:
            found.append([])
            for obj, plane, box in flats:
                if not (evaluated := obj.evaluated_get(depsgraph)).hide_render:
                    to_local = np.array(evaluated.matrix_world.inverted_safe(), dtype=np.float64)
                    world = plane @ to_local
                    world /= world[:3] @ unit(world[:3])
                    found[-1].append(Mirror(world, to_local, box))

        return read

    sampling.run(sampling.visit(scene, objects, frames, setup, at_once=True))
    return found
