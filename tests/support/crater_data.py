"""What the tests of crater sets' data share."""

import math

import bpy
import numpy as np

from bl_ext.user_default.perilune.craters.storage import store
from support import scenes


def grid(size=10, cells=20):
    return scenes.add("grid", size=size, x_subdivisions=cells, y_subdivisions=cells)


def snapshot(craters):
    return list(store.read(craters.object).columns())


def same(first, second):
    return all(np.array_equal(a, b) for a, b in zip(first, second, strict=True))


def distances_to(ground, points):
    """From points in world space to the ground, by Blender's own search."""
    bpy.context.view_layer.update()
    matrix = np.array(ground.matrix_world)
    local = (np.asarray(points) - matrix[:3, 3]) @ np.linalg.inv(matrix[:3, :3]).T
    nearest = np.array([ground.closest_point_on_mesh(point)[1] for point in local])
    return np.linalg.norm((nearest - local) @ matrix[:3, :3].T, axis=1)


def raise_a_hill(ground):
    for vertex in ground.data.vertices:
        vertex.co.z = 3 * math.exp(-vertex.co.length_squared / 6)
