"""What one draw call draws: many objects merged into a chunk, or many copies of one mesh."""

from collections.abc import Sequence
from functools import cache
from itertools import count
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from gpu.types import GPUBatch, GPUIndexBuf, GPUShader, GPUVertBuf, GPUVertFormat

from ...core import merging
from ...core.arrays import Floats
from ...core.merging import Piece
from ...core.queues import Queue
from ...scene.mirror.reader import Placement
from ...scene.solid import Paint, Texture
from .. import gpu_data
from .counts import counts

# As in copies.vert.
_COPIES_PER_ROW = 512
_TEXELS_PER_COPY = 5

_serials = count()
_piece_batches: WeakKeyDictionary[Piece, GPUBatch] = WeakKeyDictionary()


class Style(NamedTuple):
    """What objects must have in common to be drawn together."""

    queue: Queue
    texture: Texture | None
    # The `session_uid`s that a mirror may mask them by: collections, and a mirror's own.
    labels: frozenset[int]

    @classmethod
    def of(cls, paint: Paint, labels: frozenset[int]) -> "Style":
        queue = Queue.ALPHA_TESTED if paint.texture else Queue.OPAQUE
        return cls(Queue.TRANSPARENT if paint.colour[3] < 1 else queue, paint.texture, labels)


class Drawable:
    """It goes to the GPU when it is first drawn, so what no mirror shows is never uploaded."""

    vertex_shader: str
    is_flipped = False

    def __init__(self, style: Style, low: Floats, high: Floats) -> None:
        self.style = style
        self.low, self.high = low, high
        self.origin = (low + high) / 2
        self.serial = next(_serials)

    def draw(self, shader: GPUShader) -> None:
        raise NotImplementedError


class Chunk(Drawable):
    vertex_shader = "merged"

    def __init__(self, style: Style, members: list[Placement], low: Floats, high: Floats) -> None:
        super().__init__(style, low, high)
        self.members = members
        self._vertices: GPUVertBuf | None = None
        self._batch: GPUBatch | None = None
        self._triangles = np.empty((0, 3), dtype=np.int32)

    def drop(self, owners: set[int]) -> None:
        """Stop drawing some objects. The vertices stay where they are."""
        kept = [member.owner not in owners for member in self.members]
        if self._vertices is not None:
            sizes = [len(m.piece.triangles) * len(m.matrices) for m in self.members]
            self._triangles = self._triangles.compress(np.repeat(kept, sizes), axis=0)
        self.members = [member for member in self.members if member.owner not in owners]
        self._batch, self.serial = None, next(_serials)

    def draw(self, shader: GPUShader) -> None:
        if self._vertices is None:
            self._vertices = self._upload()
        if self._batch is None:
            self._batch = _batch(self._vertices, self._triangles)
        counts["drawn triangles"] += len(self._triangles)
        self._batch.draw(shader)

    def _upload(self) -> GPUVertBuf:
        pieces, matrices = [m.piece for m in self.members], [m.matrices for m in self.members]
        merged = merging.merge(pieces, matrices, self.origin)
        self._triangles = merged.triangles
        sizes = [len(m.piece.positions) * len(m.matrices) for m in self.members]
        return _vertex_buffer(merged, _paint_rows(self.members), sizes)


class Copies(Drawable):
    vertex_shader = "copies"

    def __init__(self, style: Style, piece: Piece, rows: Floats, low: Floats, high: Floats) -> None:
        """`rows` are those of `copy_rows`, and all are flipped or none."""
        super().__init__(style, low, high)
        self.is_flipped = bool(rows[0, 4, 0] < 0)
        self._piece, self._count = piece, len(rows)
        self._rows: Floats | None = rows
        self._table: Any = None

    def draw(self, shader: GPUShader) -> None:
        if self._rows is not None:
            self._table, self._rows = self._upload(self._rows), None
        if (batch := _piece_batches.get(self._piece)) is None:
            vertices = _vertex_buffer(self._piece, np.ones((1, 8)), [len(self._piece.positions)])
            batch = _piece_batches[self._piece] = _batch(vertices, self._piece.triangles)
        counts["drawn triangles"] += len(self._piece.triangles) * self._count
        shader.uniform_sampler("table", self._table)
        batch.draw_instanced(shader, instance_count=self._count)

    def _upload(self, rows: Floats) -> Any:
        width = min(len(rows), _COPIES_PER_ROW)
        table = np.zeros((-(-len(rows) // width) * width, _TEXELS_PER_COPY, 4), dtype=np.float32)
        table[: len(rows)] = rows
        table[: len(rows), :3, 3] = rows[:, :3, 3] - self.origin
        return gpu_data.texture(table.reshape(-1, width * _TEXELS_PER_COPY, 4))


def copy_rows(members: Sequence[Placement], matrices: Floats) -> Floats:
    """The table of copies.vert, (n, 5, 4), for the members' matrices joined."""
    rows = np.empty((len(matrices), _TEXELS_PER_COPY, 4))
    rows[:, :3] = matrices[:, :3]
    sizes = [len(member.matrices) for member in members]
    rows[:, 3:] = np.repeat(_paint_rows(members), sizes, axis=0).reshape(-1, 2, 4)
    linear = matrices[:, :3, :3]
    squares = np.maximum(np.einsum("nij,nij->n", linear, linear), 1e-30)
    rows[:, 4, 0] = np.where(np.linalg.det(linear) < 0, -1, 1) / squares
    return rows


def forget() -> None:
    _piece_batches.clear()


def _paint_rows(members: Sequence[Placement]) -> Floats:
    paints = (member.paint for member in members)
    return np.array([(*p.colour, 0, 0, p.roughness, p.metallic) for p in paints])


@cache
def _format() -> GPUVertFormat:
    layout = GPUVertFormat()
    for name in ("position", "normal"):
        layout.attr_add(id=name, comp_type="F32", len=3, fetch_mode="FLOAT")
    layout.attr_add(id="colour", comp_type="U16", len=4, fetch_mode="INT_TO_FLOAT_UNIT")
    layout.attr_add(id="surface", comp_type="F32", len=4, fetch_mode="FLOAT")
    return layout


def _vertex_buffer(piece: Piece, paints: Floats, sizes: list[int]) -> GPUVertBuf:
    """`paints` has a row of `_paint_rows` for each run of `sizes` vertices."""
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


def _batch(vertices: GPUVertBuf, triangles: Any) -> GPUBatch:
    return GPUBatch(type="TRIS", buf=vertices, elem=GPUIndexBuf(type="TRIS", seq=triangles))
