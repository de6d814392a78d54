"""The craters of a set, as arrays in the ground's space."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...common.maths.arrays import Bools, Floats, Ints
from ...common.maths.chunks import in_chunks
from . import billboard
from .triangle_mesh import TriangleMesh

MAX_CRATERS = 5_000_000
# The birth frame of a crater that has always been there. No scene starts before it.
ALWAYS = -2_000_000.0
# New craters that are added take ids from here up, clear of those of any scatter.
FIRST_PLACED_ID = 1 << 30


@dataclass(frozen=True)
class CraterArrays:
    """One row per crater, the oldest first, in float32 and int32."""

    positions: Floats  # (n, 3)
    colours: Floats  # (n, 4): spin, azimuth, tilt, wear
    diameters: Floats
    ids: Ints
    births: Floats
    # The surface binding: a triangle, and the barycentric weights (n, 2) of its last two corners.
    triangles: Ints
    weights: Floats
    # Whether it was added rather than scattered. Only those outlast a new scatter.
    placed: Bools

    @classmethod
    def blank(cls, count: int = 0) -> "CraterArrays":
        def zeros(*shape: int, dtype: type = np.float32) -> Any:
            return np.zeros((count, *shape), dtype=dtype)

        births = np.full(count, ALWAYS, dtype=np.float32)
        ids, triangles = zeros(dtype=np.intc), zeros(dtype=np.intc)
        return cls(zeros(3), zeros(4), zeros(), ids, births, triangles, zeros(2), zeros(dtype=bool))

    @classmethod
    def joined(cls, parts: Sequence["CraterArrays"]) -> "CraterArrays":
        parts = [part for part in parts if len(part)] or [cls.blank()]
        if len(parts) == 1:
            return parts[0]
        return cls(*map(np.concatenate, zip(*(part.columns() for part in parts), strict=True)))

    @classmethod
    def from_bytes(cls, data: bytes) -> "CraterArrays":
        craters = cls.blank(len(data) // len(cls.blank(1).to_bytes()))
        start = 0
        for column in craters.columns():
            column.ravel()[:] = np.frombuffer(data, column.dtype, column.size, start)
            start += column.nbytes
        return craters

    def to_bytes(self) -> bytes:
        """The columns one after another. Files hold this, so their order and types must stay."""
        return b"".join(column.tobytes() for column in self.columns())

    def copied(self) -> "CraterArrays":
        return CraterArrays(*(column.copy() for column in self.columns()))

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: slice | Ints | Bools) -> "CraterArrays":
        if isinstance(rows, slice):
            return CraterArrays(*(column[rows] for column in self.columns()))
        indices = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows
        return CraterArrays(*(column.take(indices, axis=0) for column in self.columns()))

    def columns(self) -> Iterator[NDArray[Any]]:
        return (getattr(self, field.name) for field in fields(self))

    def bind(self, mesh: TriangleMesh, spins: Floats) -> None:
        """Set positions and orientations from each crater's triangle and weights."""

        def bind_rows(rows: slice) -> None:
            self.positions[rows], normals = mesh.at(self.triangles[rows], self.weights[rows])
            self.colours[rows, :3] = billboard.encode(normals, spins[rows])

        in_chunks(bind_rows, len(self))

    @property
    def spins(self) -> Floats:
        return self.colours[:, 0].astype(np.float64) * math.tau


def refuse_too_many(count: float, name: str) -> None:
    if count > MAX_CRATERS:
        raise ValueError(
            f"{name} would make {count:,.0f} craters, and a set holds at most {MAX_CRATERS:,}"
        )
