"""A ground laid out in a UV map that can be baked to."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from typing import Any

import bmesh
import gpu
import numpy as np
from bpy.types import Mesh, Object
from gpu.types import GPUBatch, GPUFrameBuffer, GPUTexture

from ...common.blender import bulk
from ...common.gpu import gpu_data, screen
from ...common.maths.arrays import Floats
from ..model import billboard
from ..model.triangle_mesh import triangle_areas
from ..storage import store
from ..viewport import resources
from . import mesh_copies, uv_layout

_PROBE_SIDE = 1024
# The share of a layout that may overlap, or be collapsed to no area, without being noticed.
_MOST_FLAWED = 0.002


class UnwrappedMesh:
    """A mesh's face corners in one of its UV maps. Positions have the world's axes."""

    def __init__(self, mesh: Any, uv_map: str, ground: Object) -> None:
        self.mesh, self.uv_map, self.matrix = mesh, uv_map, store.matrix_of(ground)
        if bulk.array(mesh.polygons, "loop_total", 1, np.intc).max() > 4:
            split_ngons(mesh)  # they have no tangents
        vertices = bulk.array(mesh.attributes[".corner_vert"].data, "value", 1, np.intc)
        linear = self.matrix[:3, :3].T.astype(np.float32)
        self._positions = (bulk.positions(mesh) @ linear)[vertices]
        self._normals = bulk.array(mesh.corner_normals, "vector", 3)
        self._corners = bulk.array(mesh.loop_triangles, "loops", 3, np.intc)
        self._uvs = np.nan_to_num(bulk.array(mesh.uv_layers[uv_map].uv, "vector", 2))
        # The shaders keep 0 for texels that have no ground.
        self._islands = uv_layout.islands(vertices, self._uvs, self._corners) + 1

    @cached_property
    def uv_index(self) -> uv_layout.UvIndex:
        corners = self._corners
        return uv_layout.UvIndex(
            self._positions[corners], self._uvs[corners], self._islands[corners[:, 0]]
        )

    @cached_property
    def ground_batch(self) -> GPUBatch:
        attributes = {
            "uv_and_island": np.column_stack((self._uvs, self._islands)),
            "position": self._positions,
            "normal": billboard.transform_normals(self.matrix, self._normals),
        }
        single = {name: values.astype(np.float32) for name, values in attributes.items()}
        return gpu_data.batch(single, self._corners)

    def map_batch(self, colours: Floats) -> GPUBatch:
        """For bake_map.vert, with one colour for each material slot."""
        mesh = self.mesh
        mesh.calc_tangents(uvmap=self.uv_map)
        tangents = bulk.array(mesh.loops, "tangent", 3), bulk.array(mesh.loops, "bitangent_sign", 1)
        slots = bulk.array(mesh.polygons, "material_index", 1, np.intc)
        sides = bulk.array(mesh.polygons, "loop_total", 1, np.intc)
        attributes = {
            "uv": self._uvs,
            "normal": self._normals,
            "tangent": np.column_stack(tangents),
            "colour": colours.take(slots.repeat(sides), axis=0, mode="clip"),
        }
        return gpu_data.batch(attributes, self._corners)

    def is_one_to_one(self) -> bool:
        """Whether each place on the ground has a place of its own inside the picture."""
        areas = triangle_areas(self._positions, self._corners)
        collapsed = areas[uv_layout.areas(self._uvs[self._corners]) < 1e-14].sum()
        if np.abs(self._uvs - 0.5).max() > 0.501 or collapsed > _MOST_FLAWED * areas.sum():
            return False
        size = _PROBE_SIDE, _PROBE_SIDE
        counts = GPUTexture(size, format="RGBA16F")
        target = GPUFrameBuffer(color_slots=[counts])
        with gpu_data.restored_state(), gpu_data.bound(target):
            target.clear(color=screen.NOTHING)
            gpu.state.blend_set("ADDITIVE_PREMULT")
            shader = resources.shader("bake_ground", "bake_count", {"uv_square": (0, 0, 1)})
            self.ground_batch.draw(shader)
        faces = gpu_data.read_colour(target, size)[..., 0]
        return bool(np.count_nonzero(faces > 1.5) < _MOST_FLAWED * np.count_nonzero(faces))


def unwrapped(ground: Object, margin: float, cleanup: ExitStack, undo: ExitStack) -> UnwrappedMesh:
    """The ground in the first UV map that will do, which may have to be a new one.

    `undo` takes a new one away again.
    """
    mesh: Any = cleanup.enter_context(mesh_copies.plain_mesh(ground))
    if not len(mesh.polygons):
        raise ValueError(f"ground '{ground.name}' has no faces")
    for name in _uv_maps(mesh):
        if (found := UnwrappedMesh(mesh, name, ground)).is_one_to_one():
            return found
    name = mesh_copies.add_uv_map(ground, margin)
    own: Any = ground.data
    undo.callback(lambda: own.uv_layers.remove(own.uv_layers[name]))
    mesh = cleanup.enter_context(mesh_copies.plain_mesh(ground))
    if name in mesh.uv_layers and (found := UnwrappedMesh(mesh, name, ground)).is_one_to_one():
        return found
    raise ValueError(
        f"ground '{ground.name}' could not be unwrapped without overlaps. "
        "Apply its modifiers, or give it a UV map of your own"
    )


def _uv_maps(mesh: Any) -> Iterator[str]:
    """The active one first."""
    names = mesh.uv_layers.keys()
    return iter(sorted(names, key=lambda name: mesh.uv_layers[name] != mesh.uv_layers.active))


def split_ngons(mesh: Mesh) -> None:
    editable = bmesh.new()
    try:
        editable.from_mesh(mesh)
        ngons = [face for face in editable.faces if len(face.verts) > 4]
        bmesh.ops.triangulate(editable, faces=ngons)
        editable.to_mesh(mesh)
    finally:
        editable.free()
