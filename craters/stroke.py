"""One stroke of the crater brush, in world space."""

import math
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ..common.maths.arrays import Floats, unit
from ..common.maths.view import View
from . import making
from .handle import CraterSet
from .model import billboard, random_numbers
from .scatter.sizes import SizeLaw
from .storage import ground as grounds
from .storage import records, store

# Painted craters' diameters, as shares of the ring's, and the exponent of their sizes.
_PAINTED = SizeLaw.power(0.07, 0.5, 2)


class Hit(NamedTuple):
    """A point of the ground under the cursor, and the length of a pixel there."""

    location: Floats
    normal: Floats
    pixel: float


class Stroke:
    def __init__(self, active: Object) -> None:
        self._set = store.set_for(active)
        self._ground = store.editable_ground(self._set) if self._set else active
        making.checked_ground(self._ground)
        self.has_changed = False

    def hits(self, view: View, pixels: Floats) -> list[Hit]:
        """The ground under each of these pixels that has any."""
        ground = grounds.of(self._ground)
        is_hit, triangles, weights = ground.cast(*view.pixel_rays(pixels))
        points, normals = ground.mesh.at(triangles, weights)
        points = ground.to_world(points)
        origins, directions = view.pixel_rays(pixels[is_hit] + (1, 0))
        lengths = np.linalg.norm(np.cross(points - origins, unit(directions)), axis=1)
        normals = billboard.transform_normals(ground.matrix, normals)
        return list(map(Hit, points, normals, lengths.tolist()))

    def place(self, hit: Hit, radius: float) -> None:
        """One crater, of a radius in pixels."""
        self._craters().add(hit.location, 2 * radius * hit.pixel)
        self.has_changed = True

    def paint(self, hits: list[Hit], radius: float, count: int) -> None:
        """This many small craters around each hit."""
        craters = self._craters()
        centres, normals, pixels = (np.repeat(it, count, axis=0) for it in zip(*hits, strict=True))
        start = records.get(craters.object, "added", 0)
        outward, angle, size, wear = random_numbers.uniform(0, start, len(centres), 4, stream=4)
        directions = billboard.decode(billboard.encode(normals, angle * math.tau))[:, :, 0]
        radii = radius * pixels
        locations = centres + directions * (radii * np.sqrt(outward))[:, None]
        # Those that fall beyond the ground's edge would pile up along it.
        ground, down = grounds.of(self._ground), normals * radii[:, None]
        on = ground.cast(locations + down, -down)[0]
        diameters = 2 * radii * _PAINTED.diameters(1 - size)
        craters.add(locations[on], diameters[on], wear=0.7 * wear[on])
        self.has_changed = True

    def erase(self, hits: list[Hit], radius: float) -> None:
        if self._set:
            centres, _, pixels = zip(*hits, strict=True)
            CraterSet(self._set).erase(centres, radius * np.array(pixels))
            self.has_changed = True

    def _craters(self) -> CraterSet:
        self._set = self._set or making.craters(self._ground).object
        return CraterSet(self._set)
