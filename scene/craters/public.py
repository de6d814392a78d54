"""Public names."""

import math
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from numpy.typing import ArrayLike

from ...core import arrays, billboard
from ...core.arrays import Floats
from ...core.crater_arrays import FIRST_PLACED_ID, CraterArrays
from .. import arguments, roles
from . import ground as grounds
from . import scattering, store
from .settings import CraterSettings

__all__ = ["CraterSet", "craters", "scatter"]


class CraterSet:
    def __init__(self, obj: Object) -> None:
        self.object = obj

    def __len__(self) -> int:
        return store.count(self.object)

    @property
    def settings(self) -> Any:
        return store.settings_of(self.object)

    @property
    def locations(self) -> Floats:
        matrix = store.matrix_of(self.object)
        return arrays.transform_points(matrix, store.read(self.object).positions)

    @property
    def diameters(self) -> Floats:
        scale = billboard.mean_scale(store.matrix_of(self.object))
        return store.read(self.object).diameters * scale

    @property
    def rotations(self) -> Floats:
        return store.read(self.object).colours[:, 0] * math.tau

    def add(
        self, locations: ArrayLike, diameters: ArrayLike, rotations: ArrayLike | None = None
    ) -> None:
        assert self.object.parent
        ground = grounds.of(self.object.parent)
        matrix = store.matrix_of(self.object)
        points = arrays.rows("locations", locations, 3)
        new = CraterArrays.blank(len(points))
        seats = ground.nearest(arrays.transform_points(np.linalg.inv(matrix), points))
        new.triangles[:], new.weights[:] = seats
        new.positions[:], normals = ground.surface.at(*seats)
        spins = arrays.numbers("rotations", 0 if rotations is None else rotations)
        new.colours[:, :3] = billboard.encode(normals, spins)
        new.diameters[:] = arrays.numbers("diameters", diameters) / billboard.mean_scale(matrix)
        new.ids[:] = FIRST_PLACED_ID + len(self) + np.arange(len(new))
        store.append(self.object, new)


def craters(ground: Object, **settings: Any) -> CraterSet:
    arguments.existing_object("ground", ground, "MESH")
    values = arguments.checked(CraterSettings, settings)
    obj = bpy.data.objects.new("Craters", bpy.data.meshes.new("Craters"))
    ground.users_collection[0].objects.link(obj)
    obj.parent = ground
    roles.mark(obj, "CRATERS")
    arguments.assign(store.settings_of(obj), values)
    store.write(obj, CraterArrays.blank())
    return CraterSet(obj)


def scatter(ground: Object, **settings: Any) -> CraterSet:
    made = craters(ground, **settings)
    size = math.sqrt(grounds.of(ground).surface.areas.sum())
    size *= billboard.mean_scale(store.matrix_of(ground))
    defaults = {"count": 5000, "diameter": (size * 0.005, size * 0.16)}
    arguments.assign(made.settings, {k: v for k, v in defaults.items() if k not in settings})
    scattering.rescatter(made.object)
    return made
