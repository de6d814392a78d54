"""Grounds for catalogues that are imported without one. Lengths are in Blender units."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh, Object
from mathutils.geometry import delaunay_2d_cdt

from ...common.blender import bulk
from ...common.maths.arrays import Floats
from ..formats import globe
from ..making import collection_for

_MAX_TERRAIN_VERTICES = 200_000
# A face to each degree keeps the mesh within 0.01 % of the true sphere.
_RINGS, _SEGMENTS = 180, 360


def sphere(name: str, radius: float) -> Object:
    """A body with UVs for an equirectangular map: north up, and longitude 0 in the middle."""
    v, u = np.mgrid[: _RINGS + 1, : _SEGMENTS + 1]
    uvs = np.column_stack([u.ravel() / _SEGMENTS, v.ravel() / _RINGS])
    grid = np.arange(u.size).reshape(u.shape)
    # Two triangles to a cell, but only one where the cell narrows to a pole.
    lower = np.stack([grid[1:-1, :-1], grid[1:-1, 1:], grid[2:, 1:]], axis=-1)
    upper = np.stack([grid[:-2, :-1], grid[1:-1, 1:], grid[1:-1, :-1]], axis=-1)
    corners = np.concatenate([lower, upper]).reshape(-1, 3)
    # The map's left and right edges share their vertices, and each pole is one vertex.
    shared = grid.copy()
    shared[:, -1], shared[0], shared[-1] = grid[:, 0], grid[0, 0], grid[-1, 0]
    used, faces = np.unique(shared.ravel()[corners], return_inverse=True)
    points = globe.directions((uvs[used, 1] - 0.5) * np.pi, (uvs[used, 0] - 0.5) * 2 * np.pi)
    mesh = bpy.data.meshes.new(name)
    bulk.fill_mesh(mesh, points * radius, faces.reshape(-1, 3))
    layer: Any = mesh.uv_layers.new(name="UVMap")
    bulk.write(layer.uv, "vector", uvs[corners])
    mesh.shade_smooth()
    return _linked(name, mesh, np.zeros(3))


def under(name: str, places: Floats, diameters: Floats) -> Object:
    """A plane under places (n, 2). Places with heights get a sphere or a terrain through them."""
    points = np.column_stack([places, np.zeros(len(places))])[:, :3]
    if body := globe.fitted_sphere(points, 0.03):
        obj = sphere(name, body[1])
        obj.location = body[0].tolist()
        return obj
    low = (points[:, :2] - diameters[:, None]).min(axis=0)
    high = (points[:, :2] + diameters[:, None]).max(axis=0)
    middle = np.array([*(low + high) / 2, np.median(points[:, 2])])
    half = np.maximum((high - low) / 2, 0.01 * (high - low).max())
    vertices = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * (*half, 0)
    faces: Any = [(0, 1, 2, 3)]
    if np.ptp(points[:, 2]) > 1e-6 * half.max():
        some = points[:: len(points) // _MAX_TERRAIN_VERTICES + 1] - middle
        vertices = np.vstack([vertices, some])
        flat = (vertices[:, :2] / half.max()).tolist()
        _, _, faces, sources, _, _ = delaunay_2d_cdt(flat, [], [], 0, 1e-7)
        vertices = vertices[[source[0] for source in sources]]
    mesh = bpy.data.meshes.new(name)
    bulk.fill_mesh(mesh, vertices, np.array(faces))
    return _linked(name, mesh, middle)


def _linked(name: str, mesh: Mesh, location: Floats) -> Object:
    obj = bpy.data.objects.new(name, mesh)
    obj.location = location.tolist()
    collection_for().objects.link(obj)
    return obj
