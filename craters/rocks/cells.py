"""A ground's triangles, halved again and again into cells with random numbers of their own.

A cell's numbers depend only on its triangle and on the halves that lead to it. So a rock stays
where it is, whichever other cells are looked at.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...common.maths.arrays import Bools, Floats, Ints

Keys = NDArray[np.uint64]
# Gives the distance of each point (n, 3) from the camera's path.
Distances = Callable[[Floats], Floats]

_WHOLE = np.array(((0.0, 0.0), (1.0, 0.0), (0.0, 1.0)))


def mixed(keys: Keys, salt: Any) -> Keys:
    """New keys that look unrelated to the old ones. This is the finaliser of SplitMix64."""
    keys = keys + (np.array(salt, dtype=np.uint64, ndmin=1) + 1) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ keys >> np.uint64(shift)) * np.uint64(factor)
    return keys ^ keys >> np.uint64(31)


def chances(keys: Keys, salt: int) -> Floats:
    """A number in 0..1 for each key."""
    return (mixed(keys, salt) >> np.uint64(11)) * 2.0**-53


@dataclass(frozen=True)
class Cells:
    triangles: Ints
    corners: Floats  # (n, 3, 2): the weights of each cell's corners in its triangle
    keys: Keys
    areas: Floats
    centres: Floats
    radii: Floats
    distances: Floats  # of the centres

    @classmethod
    def joined(cls, parts: Sequence["Cells"]) -> "Cells":
        if len(parts) == 1:
            return parts[0]
        return cls(*(np.concatenate([vars(it)[f.name] for it in parts]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, chosen: Bools) -> "Cells":
        if chosen.all():
            return self
        rows = np.flatnonzero(chosen)
        return Cells(*(column[rows] for column in vars(self).values()))

    def within(self, reach: float) -> "Cells":
        return self[self.distances - self.radii < reach]


class Surface:
    """Triangles in a space where lengths are the world's."""

    def __init__(self, positions: Floats, triangles: Ints, distances: Distances) -> None:
        self._positions, self._triangles = positions.astype(np.float64), triangles
        self.distances = distances

    def whole(self, areas: Floats, seed: int) -> Cells:
        """A cell for each triangle."""
        numbers = np.arange(len(areas))
        keys = mixed(mixed(numbers.astype(np.uint64), 0), seed)
        corners = np.broadcast_to(_WHOLE, (len(areas), 3, 2))
        return self._cells(numbers, corners, keys, areas, self._positions[self._triangles])

    def at(self, triangles: Ints, weights: Floats) -> Floats:
        """The points (n, m, 3) that have these weights (n, m, 2)."""
        points = self._positions[self._triangles[triangles]]
        return points[:, :1] + weights @ (points[:, 1:] - points[:, :1])

    def refined(
        self, cells: Cells, is_coarse: Callable[[Cells], Bools], reach: float = np.inf
    ) -> Cells:
        """The cells within reach of the path, halved until none is coarse."""
        done, cells = [], cells.within(reach)
        while (coarse := is_coarse(cells)).any():
            done.append(cells[~coarse])
            cells = self._halved(cells[coarse]).within(reach)
        return Cells.joined([*done, cells])

    def _halved(self, cells: Cells) -> Cells:
        """Each is cut across its longest side, so that thin triangles do not stay thin."""
        points = self.at(cells.triangles, cells.corners)
        squares = np.square(np.roll(points, -1, axis=1) - points).sum(axis=2)
        # Of sides that are equal but for rounding, the first is always taken.
        longest = (squares * (1.002, 1.001, 1)).argmax(axis=1)
        a, b, c = (cells.corners[np.arange(len(cells)), (longest + n) % 3] for n in range(3))
        middle = (a + b) / 2
        corners = np.concatenate((np.stack((a, middle, c), 1), np.stack((middle, b, c), 1)))
        triangles = np.tile(cells.triangles, 2)
        keys = np.concatenate([mixed(cells.keys, half) for half in (0, 1)])
        areas = np.tile(cells.areas / 2, 2)
        return self._cells(triangles, corners, keys, areas, self.at(triangles, corners))

    def _cells(
        self, triangles: Ints, corners: Floats, keys: Keys, areas: Floats, points: Floats
    ) -> Cells:
        centres = points.mean(axis=1)
        offsets = points - centres[:, None]
        radii = np.sqrt(np.einsum("nij,nij->ni", offsets, offsets).max(axis=1))
        return Cells(triangles, corners, keys, areas, centres, radii, self.distances(centres))
