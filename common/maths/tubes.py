"""Meshes that stand in for curves and points: a tube for each curve, and a ball for each point."""

from itertools import product
from typing import NamedTuple

import numpy as np

from .arrays import Bools, Floats, Ints, unit
from .merging import Submesh


class Polylines(NamedTuple):
    points: Floats
    # What varies along them, (points, n). The first column is the radius.
    values: Floats
    # The number of points in each, which is at least 1.
    sizes: Ints

    @property
    def starts(self) -> Ints:
        return np.cumsum(self.sizes) - self.sizes

    def only(self, chosen: Bools) -> "Polylines":
        kept = np.repeat(chosen, self.sizes)
        return Polylines(self.points[kept], self.values[kept], self.sizes[chosen])

    def neighbours(self, is_cyclic: Bools) -> tuple[Ints, Ints]:
        """For each point, the one before and the one after. An open end is its own neighbour."""
        first = self.starts
        last = first + self.sizes - 1
        before, after = np.arange(len(self.points)) + np.array([[-1], [1]])
        before[first] = np.where(is_cyclic, last, first)
        after[last] = np.where(is_cyclic, first, last)
        return before, after


def catmull_rom_handles(lines: Polylines, is_cyclic: Bools) -> Floats:
    """The Bézier handles (2, points, 3) before and after each point, for the same curve."""
    before, after = lines.neighbours(is_cyclic)
    reach = (lines.points[after] - lines.points[before]) / 6
    return np.array((lines.points - reach, lines.points + reach))


def sampled(lines: Polylines, handles: Floats, is_cyclic: Bools, steps: Ints) -> Polylines:
    """Bézier curves, each with so many steps to a segment. A cyclic one ends where it began."""
    sizes = (lines.sizes - 1 + is_cyclic) * steps + 1
    curve = np.repeat(np.arange(len(sizes)), sizes)
    segment, step = np.divmod(_counted(sizes), steps[curve])
    one = lines.starts[curve] + segment % lines.sizes[curve]
    other = lines.neighbours(is_cyclic)[1][one]
    t = (step / steps[curve]).astype(np.float32)[:, None]
    s = 1 - t
    points = s**3 * lines.points[one] + t**3 * lines.points[other]
    points += 3 * s * t * (s * handles[1, one] + t * handles[0, other])
    return Polylines(points, s * lines.values[one] + t * lines.values[other], sizes)


def with_round_ends(lines: Polylines) -> Polylines:
    """Two more points at each end, which close a tube with a dome."""
    sizes = lines.sizes + 4
    place, last = _counted(sizes) - 2, np.repeat(lines.sizes - 1, sizes)
    beyond = place - place.clip(0, last)
    source = np.repeat(lines.starts, sizes) + place - beyond
    angles = (beyond * np.pi / 4).astype(np.float32)[:, None]
    values = lines.values[source]
    points = lines.points[source] + _tangents(lines)[source] * values[:, :1] * np.sin(angles)
    values[:, :1] *= np.cos(angles)
    return Polylines(points, values, sizes)


def tubes(lines: Polylines, sides: int) -> Submesh:
    """Values after the radius become its colours."""
    tangents = _tangents(lines)
    # The direction that a curve follows least never lines up with it, so the tube does not twist.
    spread = np.add.reduceat(tangents[:, :, None] * tangents[:, None], lines.starts)
    across = np.repeat(np.linalg.eigh(spread)[1][..., 0], lines.sizes, axis=0)
    side = unit(np.cross(tangents, across))
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False, dtype=np.float32)[:, None]
    normals = side[:, None] * np.cos(angles) + np.cross(tangents, side)[:, None] * np.sin(angles)
    # A polygon with the circle's perimeter is as wide as the circle, on average.
    radii = lines.values[:, :1, None] * float(np.pi / sides / np.sin(np.pi / sides))
    positions = lines.points[:, None] + normals * radii

    rings = np.delete(np.arange(len(tangents), dtype=np.intc), lines.starts + lines.sizes - 1)
    one = np.arange(sides, dtype=np.intc)
    other = np.roll(one, -1)
    band = np.column_stack((one, other, other + sides, one, other + sides, one + sides))
    triangles = (rings[:, None, None] * sides + band).reshape(-1, 3)
    colours = np.repeat(lines.values[:, 1:], sides, axis=0) if lines.values.shape[1] > 1 else None
    return Submesh(positions.reshape(-1, 3), triangles, normals.reshape(-1, 3), colours)


def balls(centres: Floats, radii: Floats) -> Submesh:
    """A smooth octahedron for each, which has the outline of Solid shading's points."""
    corners = np.vstack((np.identity(3), -np.identity(3))).astype(np.float32)
    faces = np.array(list(product((0, 3), (1, 4), (2, 5))), dtype=np.intc)
    is_inward = np.linalg.det(corners[faces]) < 0
    faces[is_inward] = faces[is_inward, ::-1]
    positions = centres[:, None] + corners * radii[:, None, None]
    triangles = np.arange(len(centres), dtype=np.intc)[:, None, None] * len(corners) + faces
    normals = np.tile(corners, (len(centres), 1))
    return Submesh(positions.reshape(-1, 3), triangles.reshape(-1, 3), normals)


def _counted(sizes: Ints) -> Ints:
    """0, 1, 2 and so on, starting again for each of the sizes."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def _tangents(lines: Polylines) -> Floats:
    before, after = lines.neighbours(np.zeros(len(lines.sizes), dtype=bool))
    tangents = unit(lines.points[after] - lines.points[before])
    tangents[~tangents.any(axis=1), 0] = 1
    return tangents
