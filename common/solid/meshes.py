"""A mesh on the GPU."""

from functools import cache
from typing import Any

import numpy as np
from gpu.types import GPUBatch, GPUIndexBuf, GPUVertBuf, GPUVertFormat

from ..maths.arrays import Bools, Floats, Ints
from ..maths.merging import Piece
from .counts import counts


class Mesh:
    def __init__(self, piece: Piece, paints: Floats, paint_sizes: list[int], bodies: Ints) -> None:
        """Each row of `paints` (colour, 0, 0, roughness, metallic) is for a run of vertices.

        `bodies` holds the number of triangles of each object in turn.
        """
        self._vertices = _vertex_buffer(piece, paints, paint_sizes)
        self._triangles, self._bodies = piece.triangles, bodies
        self._batch: GPUBatch | None = None

    @property
    def triangle_count(self) -> int:
        return len(self._triangles)

    def keep(self, bodies: Bools) -> None:
        """Stop drawing the other bodies. The vertices stay where they are."""
        self._triangles = self._triangles.compress(np.repeat(bodies, self._bodies), axis=0)
        self._bodies = self._bodies[bodies]
        self._batch = None

    def batch(self) -> GPUBatch:
        if self._batch is None:
            triangles: Any = self._triangles
            indices = GPUIndexBuf(type="TRIS", seq=triangles)
            self._batch = GPUBatch(type="TRIS", buf=self._vertices, elem=indices)
        return self._batch


@cache
def _format() -> GPUVertFormat:
    layout = GPUVertFormat()
    for name in ("position", "normal"):
        layout.attr_add(id=name, comp_type="F32", len=3, fetch_mode="FLOAT")
    layout.attr_add(id="colour", comp_type="U16", len=4, fetch_mode="INT_TO_FLOAT_UNIT")
    layout.attr_add(id="surface", comp_type="F32", len=4, fetch_mode="FLOAT")
    return layout


def _vertex_buffer(piece: Piece, paints: Floats, sizes: list[int]) -> GPUVertBuf:
    colours = np.repeat((paints[:, :4].clip(0, 1) * 65535 + 0.5).astype(np.uint16), sizes, axis=0)
    surfaces = np.repeat(paints[:, 4:].astype(np.float32), sizes, axis=0)
    if piece.colours is not None:
        colours[:, :3] = colours[:, :3] * np.nan_to_num(piece.colours).clip(0, 1)
    if piece.uvs is not None:
        surfaces[:, :2] = piece.uvs
    normals = np.zeros_like(piece.positions) if piece.normals is None else piece.normals
    buffer: Any = GPUVertBuf(_format(), len(piece.positions))
    for index, values in enumerate((piece.positions, normals, colours, surfaces)):
        buffer.attr_fill(index, values)
    counts["uploaded vertices"] += len(piece.positions)
    return buffer
