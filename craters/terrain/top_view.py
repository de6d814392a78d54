"""The finished surface of a ground, seen from above."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object
from gpu.types import GPUBatch

from ...common.gpu import gpu_context, gpu_data
from ...common.maths import arrays
from ...common.maths.arrays import Bools, Floats, Ints
from ...common.progress import part
from ..bake import uv_layout
from ..bake.layout import UnwrappedMesh
from ..bake.maps import Baker
from ..model import billboard
from ..model.triangle_mesh import TriangleMesh
from ..storage import relief, store
from ..storage.ground import Ground
from . import displacing, rasterising

# In pixels. The outer samples lie on the ground's edges, and a GPU would leave some of those out.
_OVERHANG = 1 / 64
# Opposite edges match if their heights differ by less than this share of the ground's width.
_MATCHING = 1e-5


class TopView(NamedTuple):
    heights: Floats  # in world space, with the south row first
    bounds: Floats  # (2, 2): the X and Y of the first and the last sample
    notes: list[str]


def of(ground: Ground, sets: list[Object], size: tuple[int, int]) -> TopView:
    """The hills are found exactly, and the relief on them is drawn as in a bake."""
    matrix, mesh, notes = ground.matrix, ground.mesh, list[str]()
    linear, last = matrix[:3, :3], np.array(size) - 1
    points = mesh.positions @ linear.T
    is_used = np.bincount(mesh.corner_vertices, minlength=len(points)) > 0
    bounds = arrays.bounds(points[is_used])[:, :2]
    extent = bounds[1] - bounds[0]
    if extent.min() <= 1e-6 * extent.max():
        raise ValueError(f"ground '{ground.obj.name}' stands on edge, and has no area from above")
    places = (points[:, :2] - bounds[0]) * (last / extent)
    ups = mesh.ups(linear.T) * np.sign(np.linalg.det(linear)) if sets else points[:, :0]
    with part(0, 0.3):
        values = np.vstack((points[:, 2], ups.T))
        found, owners = rasterising.topmost(places.T.copy(), values, mesh.triangles, size[::-1])
    heights, has_ground = found[0], owners >= 0
    if not has_ground.any():
        raise ValueError(f"ground '{ground.obj.name}' lies under no pixel of a map of this size")
    if not has_ground.all():
        notes.append(
            f"Pixels with no ground under them, which have the nearest height: "
            f"{np.count_nonzero(~has_ground):,}"
        )
        uv_layout.pad(heights, has_ground.copy(), margin=sum(size))
    if sets:
        vertices, normals, triangles = _shaded(mesh)
        points, normals = points[vertices], billboard.transform_normals(matrix, normals)
        triangles = _lowest_first(triangles, points[:, 2], owners)
        with part(0.3, 0.8):
            layout = _Projection(matrix, points, normals, triangles, bounds, size)
            lifts = _baked_heights(layout, sets, size) * has_ground
        moves = found[1:]
        moves *= lifts / np.sqrt(np.einsum("i...,i...->...", moves, moves)).clip(1e-6)
        moves[:2] *= (last / extent)[:, None, None]
        wrapping = sum(store.tile_of(obj) is not None for obj in sets)
        fault = _why_not_tiling(heights, linear, extent, has_ground, len(sets) - wrapping)
        notes += [f"The map does not tile, because {fault}"] if wrapping and fault else []
        heights = displacing.from_above(heights + moves[2], moves[:2], is_tiling=not fault)
    return TopView(heights + matrix[2, 3:], bounds + matrix[:2, 3], notes)


def _shaded(mesh: TriangleMesh) -> tuple[Ints, Floats, Ints]:
    """Vertices, repeated at hard edges; their shading normals; and triangles as rows of those."""
    if mesh.normals is None:
        count = len(mesh.corners)
        normals = np.zeros((len(mesh.corner_vertices), 3))
        normals[mesh.corners] = mesh.at(np.arange(count), np.zeros((count, 2)))[1][:, None]
        return mesh.corner_vertices, normals, mesh.corners
    if mesh.normals_by_corner:
        return mesh.corner_vertices, mesh.normals, mesh.corners
    return np.arange(len(mesh.positions)), mesh.normals, mesh.triangles


def _lowest_first(triangles: Ints, heights: Floats, owners: Ints) -> Ints:
    """The bake has no depth test, so what is seen from above has to be drawn last."""
    ranks = heights.astype(np.float32).take(triangles.T).sum(axis=0)
    is_seen = np.zeros(len(triangles) + 1, dtype=bool)
    is_seen[owners] = True
    return triangles.take(np.lexsort((ranks, is_seen[:-1])), axis=0)


def _baked_heights(layout: UnwrappedMesh, sets: list[Object], size: tuple[int, int]) -> Floats:
    gpu_context.ensure()
    limits = {obj: relief.applied_above(obj) for obj in sets}
    pixels = Baker(layout, limits, max(size), np.zeros((1, 3))).bake("HEIGHT", None, 1, margin=2)
    return pixels[: size[1], : size[0], 0]


def _why_not_tiling(
    hills: Floats, linear: Floats, extent: Floats, has_ground: Bools, unwrapped: int
) -> str | None:
    if unwrapped:
        return "Wrap is off in one of the ground's crater sets"
    if np.abs(arrays.unit(linear.T[:2])[:, :2]).max(axis=1).min() < 1 - 1e-9:
        return "the ground's X and Y axes are turned from the world's"
    if not (has_ground[[0, -1]].all() and has_ground[:, [0, -1]].all()):
        return "the ground is not a rectangle"
    step = max(np.abs(hills[0] - hills[-1]).max(), np.abs(hills[:, 0] - hills[:, -1]).max())
    if step > _MATCHING * extent.max():
        return f"the ground's own opposite edges differ in height by up to {step:.3g}"
    return None


class _Projection(UnwrappedMesh):
    """A ground laid out as it is seen from above, in the lower left of a square map."""

    def __init__(
        self,
        matrix: Floats,
        points: Floats,
        normals: Floats,
        triangles: Ints,
        bounds: Floats,
        size: tuple[int, int],
    ) -> None:
        self.matrix = matrix
        self._positions, self._normals, self._corners = points, normals, triangles
        side, spans = max(size), np.array(size) - 1 + 2 * _OVERHANG
        self._scale = spans / side / (bounds[1] - bounds[0])
        self._offset = (0.5 - _OVERHANG) / side - bounds[0] * self._scale
        self._uvs = points[:, :2] * self._scale + self._offset
        self.finest_stretch = float(self._scale.max())

    @cached_property
    def uv_index(self) -> Any:
        """A projection needs no search to place a crater, so it is its own index."""
        return self

    def footprints(self, centres: Floats, radii: Floats) -> uv_layout.Footprints:
        middles, halves = centres[:, :2] * self._scale + self._offset, radii[:, None] * self._scale
        rectangles = np.hstack((middles - halves, middles + halves))
        return uv_layout.Footprints(np.arange(len(radii)), np.ones(len(radii), int), rectangles)

    @cached_property
    def ground_batch(self) -> GPUBatch:
        placed = np.column_stack((self._uvs, np.ones(len(self._uvs))))
        return self._batch(uv_and_island=placed, position=self._positions)

    def map_batch(self, colours: Floats) -> GPUBatch:
        """Heights need neither tangents nor colours."""
        zeros = np.zeros((len(self._uvs), 4), dtype=np.float32)
        return self._batch(uv=self._uvs, tangent=zeros, colour=zeros[:, :3])

    def _batch(self, **attributes: Floats) -> GPUBatch:
        attributes["normal"] = self._normals
        single = {name: np.ascontiguousarray(it, np.float32) for name, it in attributes.items()}
        return gpu_data.batch(single, self._corners)
