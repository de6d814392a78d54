"""Grounds for catalogues that are imported without one. Lengths are in Blender units."""

from typing import Any

import bpy
import bmesh
import numpy as np
from bpy.types import Mesh, Object
from mathutils.geometry import delaunay_2d_cdt

from ...common.blender import bulk
from ...common.maths.arrays import Floats
from ..formats import globe
from ..making import collection_for

_MAX_TERRAIN_VERTICES = 200_000


def sphere(name: str, radius: float) -> Object:
    mesh, shape = bpy.data.meshes.new(name), bmesh.new()
    bmesh.ops.create_icosphere(shape, subdivisions=7, radius=radius)
    shape.to_mesh(mesh)
    shape.free()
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
