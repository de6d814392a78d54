"""A mesh on the GPU."""

from typing import Any

import numpy as np
from gpu.types import GPUBatch, GPUIndexBuf, GPUVertBuf, GPUVertFormat

from ..blender import state
from ..maths.arrays import Bools, Floats, Ints
from ..maths.merging import Submesh
from .counts import counts


class UploadedMesh:
    def __init__(
        self, submesh: Submesh, paints: Floats, paint_sizes: list[int], objects: Ints
    ) -> None:
        """Each row of `paints` (colour, 0, 0, roughness, metallic) is for a run of vertices.

        `objects` holds the number of triangles of each object in turn.
        """
        self._vertices = _vertex_buffer(submesh, paints, paint_sizes)
        self._triangles, self._objects = submesh.triangles, objects
        self._batch: GPUBatch | None = None

    @property
    def triangle_count(self) -> int:
        return len(self._triangles)

    def keep(self, objects: Bools) -> None:
        """Draw only the objects flagged here. The vertices stay where they are."""
        self._triangles = self._triangles.compress(np.repeat(objects, self._objects), axis=0)
        self._objects = self._objects[objects]
        self._batch = None

    def batch(self) -> GPUBatch:
        if self._batch is None:
            triangles: Any = self._triangles
            indices = GPUIndexBuf(type="TRIS", seq=triangles)
            self._batch = GPUBatch(type="TRIS", buf=self._vertices, elem=indices)
        return self._batch


@state.cached
def _format() -> GPUVertFormat:
    layout = GPUVertFormat()
    for name in ("position", "normal"):
        layout.attr_add(id=name, comp_type="F32", len=3, fetch_mode="FLOAT")
    layout.attr_add(id="colour", comp_type="U16", len=4, fetch_mode="INT_TO_FLOAT_UNIT")
    layout.attr_add(id="surface", comp_type="F32", len=4, fetch_mode="FLOAT")
    return layout


def _vertex_buffer(submesh: Submesh, paints: Floats, sizes: list[int]) -> GPUVertBuf:
    colours = np.repeat((paints[:, :4].clip(0, 1) * 65535 + 0.5).astype(np.uint16), sizes, axis=0)
    surfaces = np.repeat(paints[:, 4:].astype(np.float32), sizes, axis=0)
    if submesh.colours is not None:
        colours[:, :3] = colours[:, :3] * np.nan_to_num(submesh.colours).clip(0, 1)
    if submesh.uvs is not None:
        surfaces[:, :2] = submesh.uvs
    normals = np.zeros_like(submesh.positions) if submesh.normals is None else submesh.normals
    buffer: Any = GPUVertBuf(_format(), len(submesh.positions))
    for index, values in enumerate((submesh.positions, normals, colours, surfaces)):
        buffer.attr_fill(index, values)
    counts()["uploaded vertices"] += len(submesh.positions)
    return buffer
