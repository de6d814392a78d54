"""What one draw call draws: many objects merged into a chunk, or many copies of one mesh."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from gpu.types import GPUShader

from ..blender import state
from ..gpu import gpu_data
from ..maths import merging
from ..maths.arrays import Floats
from ..maths.merging import Submesh
from ..maths.queues import Queue
from .meshes import UploadedMesh
from .paints import Style, Texture
from .reader import PlacedSubmesh

# The label of what is hidden from glossy rays. No `session_uid` is 0.
NOT_GLOSSY = 0

# As in instanced.vert.
_INSTANCES_PER_ROW = 512
_TEXELS_PER_INSTANCE = 5

_uploaded_submeshes: state.Slot[WeakKeyDictionary[Submesh, UploadedMesh]] = state.Slot(
    WeakKeyDictionary
)


class BatchKey(NamedTuple):
    """What objects must have in common to be drawn together."""

    queue: Queue
    texture: Texture | None
    style: Style
    casts_shadow: bool
    # What they can be masked by: the object's `session_uid`, and `NOT_GLOSSY`.
    labels: frozenset[int]

    @classmethod
    def of(cls, placed: PlacedSubmesh, labels: frozenset[int]) -> "BatchKey":
        paint = placed.paint
        queue = Queue.ALPHA_TESTED if paint.texture else Queue.OPAQUE
        queue = Queue.TRANSPARENT if paint.colour[3] < 1 else queue
        return cls(queue, paint.texture, paint.style, placed.casts_shadow, labels)


class Drawable:
    """It goes to the GPU when it is first drawn, so what is never seen is never uploaded."""

    vertex_shader: str
    is_flipped = False
    count = 1

    def __init__(self, batch_key: BatchKey, low: Floats, high: Floats) -> None:
        self.batch_key = batch_key
        self.low, self.high = low, high
        self.origin = (low + high) / 2
        # A token that is replaced whenever the drawable changes.
        self.serial = object()

    def prepare(self, shader: GPUShader) -> UploadedMesh:
        """Give the shader what it needs, and return the mesh to draw with it."""
        raise NotImplementedError


class Chunk(Drawable):
    vertex_shader = "merged"

    def __init__(
        self, batch_key: BatchKey, members: list[PlacedSubmesh], low: Floats, high: Floats
    ) -> None:
        super().__init__(batch_key, low, high)
        self.members = members
        self._mesh: UploadedMesh | None = None

    def drop(self, owners: set[int]) -> None:
        """Stop drawing some objects."""
        if self._mesh:
            kept = [member.owner not in owners for member in self.members]
            self._mesh.keep(np.repeat(kept, [len(member.matrices) for member in self.members]))
        self.members = [member for member in self.members if member.owner not in owners]
        self.serial = object()

    def prepare(self, shader: GPUShader) -> UploadedMesh:
        self._mesh = self._mesh or self._upload()
        return self._mesh

    def _upload(self) -> UploadedMesh:
        submeshes, matrices = [m.submesh for m in self.members], [m.matrices for m in self.members]
        sizes = [len(m.submesh.positions) * len(m.matrices) for m in self.members]
        objects = np.repeat(
            [len(submesh.triangles) for submesh in submeshes], list(map(len, matrices))
        )
        merged = merging.merge(submeshes, matrices, self.origin)
        return UploadedMesh(merged, _paint_rows(self.members), sizes, objects)


class Instanced(Drawable):
    vertex_shader = "instanced"

    def __init__(
        self, batch_key: BatchKey, submesh: Submesh, rows: Floats, low: Floats, high: Floats
    ) -> None:
        """`rows` are those of `instance_rows`, and all are flipped or none."""
        super().__init__(batch_key, low, high)
        self.is_flipped = bool(rows[0, 4, 0] < 0)
        self.count = len(rows)
        self._submesh = submesh
        self._rows: Floats | None = rows
        self._table: Any = None

    def prepare(self, shader: GPUShader) -> UploadedMesh:
        submesh = self._submesh
        if self._rows is not None:
            self._table, self._rows = self._upload(self._rows), None
        if (mesh := _uploaded_submeshes().get(submesh)) is None:
            sizes, objects = [len(submesh.positions)], np.array([len(submesh.triangles)])
            mesh = _uploaded_submeshes()[submesh] = UploadedMesh(
                submesh, np.ones((1, 8)), sizes, objects
            )
        shader.uniform_sampler("table", self._table)
        return mesh

    def _upload(self, rows: Floats) -> Any:
        width = min(len(rows), _INSTANCES_PER_ROW)
        table = np.zeros(
            (-(-len(rows) // width) * width, _TEXELS_PER_INSTANCE, 4), dtype=np.float32
        )
        table[: len(rows)] = rows
        table[: len(rows), :3, 3] = rows[:, :3, 3] - self.origin
        return gpu_data.texture(table.reshape(-1, width * _TEXELS_PER_INSTANCE, 4))


def instance_rows(members: Sequence[PlacedSubmesh], matrices: Floats) -> Floats:
    """The table of instanced.vert, (n, 5, 4), for the members' concatenated matrices."""
    rows = np.empty((len(matrices), _TEXELS_PER_INSTANCE, 4))
    rows[:, :3] = matrices[:, :3]
    sizes = [len(member.matrices) for member in members]
    rows[:, 3:] = np.repeat(_paint_rows(members), sizes, axis=0).reshape(-1, 2, 4)
    linear = matrices[:, :3, :3]
    squares = np.maximum(np.einsum("nij,nij->n", linear, linear), 1e-30)
    rows[:, 4, 0] = np.where(np.linalg.det(linear) < 0, -1, 1) / squares
    return rows


def _paint_rows(members: Sequence[PlacedSubmesh]) -> Floats:
    paints = (member.paint for member in members)
    return np.array([(*p.colour, 0, 0, p.roughness, p.metallic) for p in paints])
