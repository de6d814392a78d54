"""A mesh on the GPU, in full and as drafts."""

import math
from functools import cache
from typing import Any, NamedTuple

import gpu
import numpy as np
from gpu.types import GPUBatch, GPUIndexBuf, GPUVertBuf, GPUVertFormat

from ...core.arrays import Bools, Floats, Ints
from ...core.drafts import Drafter
from ...core.merging import Piece
from .counts import counts

_MOST_DRAFTS = 3


class Run(NamedTuple):
    batch: GPUBatch
    triangle_count: int
    # Whether it is of closed bodies only.
    is_solid: bool


@cache
def drafts_pay() -> bool:
    """A real GPU draws the triangles sooner than NumPy can thin them out."""
    return gpu.platform.device_type_get() == "SOFTWARE"


class Mesh:
    def __init__(self, piece: Piece, paints: Floats, paint_sizes: list[int], bodies: Ints) -> None:
        """Each row of `paints` (colour, 0, 0, roughness, metallic) is for a run of vertices.

        `bodies` holds the number of triangles of each object in turn.
        """
        self._vertices = _vertex_buffer(piece, paints, paint_sizes)
        self._positions = piece.positions if drafts_pay() else None
        self._triangles, self._bodies = piece.triangles, bodies
        self._full: list[Run] | None = None
        self._drafter: Drafter | None = None
        self._drafts: dict[float, list[Run]] = {}

    def keep(self, bodies: Bools) -> None:
        """Stop drawing the other bodies. The vertices stay where they are."""
        self._triangles = self._triangles.compress(np.repeat(bodies, self._bodies), axis=0)
        self._bodies = self._bodies[bodies]
        self._full, self._drafter, self._drafts = None, None, {}

    def runs(self, cell: float | None) -> list[Run]:
        """What to draw. With `cell`, a draft that may lack what is smaller than that.

        A mesh that has never been drawn may never be drawn again, so it gets no draft.
        """
        if cell is None or self._positions is None or self._full is None:
            self._full = self._full or [self._run(self._triangles, is_solid=False)]
            return self._full
        cell = cell and 2.0 ** math.floor(math.log2(cell))
        if cell not in self._drafts:
            if len(self._drafts) == _MOST_DRAFTS:
                del self._drafts[next(iter(self._drafts))]
            self._drafter = self._drafter or Drafter(self._positions, self._triangles, self._bodies)
            halves = zip(self._drafter.draft(cell), (True, False), strict=True)
            self._drafts[cell] = [self._run(part, is_solid=s) for part, s in halves if len(part)]
        return self._drafts[cell]

    def _run(self, triangles: Any, *, is_solid: bool) -> Run:
        indices = GPUIndexBuf(type="TRIS", seq=triangles)
        return Run(
            GPUBatch(type="TRIS", buf=self._vertices, elem=indices), len(triangles), is_solid
        )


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
