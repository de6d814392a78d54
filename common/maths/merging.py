"""Merges many triangle meshes into a few large ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Floats, Ints, bounds, cofactors


@dataclass(frozen=True, eq=False)
class Submesh:
    """The triangles of a mesh that have one material."""

    positions: Floats
    triangles: Ints
    # None where the faces are flat, and the shader can work their normals out.
    normals: Floats | None = None
    colours: Floats | None = None
    uvs: Floats | None = None

    @cached_property
    def box(self) -> tuple[Floats, Floats]:
        """The middle of its bounds, and half their size."""
        low, high = bounds(self.positions)
        return (low + high) / 2, (high - low) / 2


def subset(submesh: Submesh, triangles: Ints) -> Submesh:
    """Some of a submesh's triangles, with only the vertices that they use."""
    used = np.zeros(len(submesh.positions), dtype=bool)
    used[triangles] = True
    renumbered = np.cumsum(used, dtype=np.intc) - 1
    others = (submesh.normals, submesh.colours, submesh.uvs)
    kept = (None if array is None else array.compress(used, axis=0) for array in others)
    return Submesh(submesh.positions.compress(used, axis=0), renumbered[triangles], *kept)


def world_boxes(middles: Floats, halves: Floats, matrices: Floats) -> tuple[Floats, Floats]:
    """Axis-aligned bounds of local boxes (n or 1, 3) under matrices (n, 4, 4)."""
    linear = matrices[:, :3, :3]
    middles = (linear @ middles[..., None])[..., 0] + matrices[:, :3, 3]
    halves = (np.abs(linear) @ halves[..., None])[..., 0]
    return middles - halves, middles + halves


def split(centres: Floats, weights: Floats, cells: int) -> list[Ints]:
    """The indices of items, in at most so many compact groups of about equal weight."""

    def halve(items: Ints, count: int) -> list[Ints]:
        if count < 2 or len(items) < 2:
            return [items]
        low, high = bounds(centres[items])
        items = items[np.argsort(centres[items, np.argmax(high - low)], kind="stable")]
        running = np.cumsum(weights[items])
        cut = int(np.searchsorted(running, running[-1] * (count // 2) / count, side="right"))
        cut = min(max(cut, 1), len(items) - 1)
        return halve(items[:cut], count // 2) + halve(items[cut:], count - count // 2)

    return halve(np.arange(len(centres)), cells)


def merge(submeshes: Sequence[Submesh], matrices: Sequence[Floats], origin: Floats) -> Submesh:
    """One submesh made of each submesh under each of its matrices (n, 4, 4), less the origin."""
    every = np.concatenate(matrices)
    linear = every[:, :3, :3]
    signs = np.where(np.linalg.det(linear) < 0, -1, 1)
    normal = cofactors(linear)
    normal *= (signs / np.maximum(np.abs(normal).max(axis=(1, 2)), 1e-300))[:, None, None]
    turns, normal_turns = (m.transpose(0, 2, 1).astype(np.float32, "C") for m in (linear, normal))
    shifts = (every[:, None, :3, 3] - origin).astype(np.float32)
    is_flipped = (signs < 0).tolist()

    copies = [len(placed) for placed in matrices]
    vertex_count = sum(len(p.positions) * n for p, n in zip(submeshes, copies, strict=True))
    triangle_count = sum(len(p.triangles) * n for p, n in zip(submeshes, copies, strict=True))
    positions = np.empty((vertex_count, 3), dtype=np.float32)
    normals = np.zeros((vertex_count, 3), dtype=np.float32)
    triangles = np.empty((triangle_count, 3), dtype=np.intc)
    has_colours = any(submesh.colours is not None for submesh in submeshes)
    has_uvs = any(submesh.uvs is not None for submesh in submeshes)
    colours = np.ones((vertex_count, 3), dtype=np.float32) if has_colours else None
    uvs = np.zeros((vertex_count, 2), dtype=np.float32) if has_uvs else None

    vertex = triangle = row = 0
    for submesh, count in zip(submeshes, copies, strict=True):
        size = len(submesh.positions)
        own, rows = slice(vertex, vertex + size * count), slice(row, row + count)
        placed = positions[own].reshape(count, size, 3)
        np.matmul(submesh.positions, turns[rows], out=placed)
        placed += shifts[rows]
        if submesh.normals is not None:
            np.matmul(submesh.normals, normal_turns[rows], out=normals[own].reshape(count, size, 3))
        for target, source in ((colours, submesh.colours), (uvs, submesh.uvs)):
            if target is not None and source is not None:
                target[own].reshape(count, size, -1)[:] = source
        end = triangle + len(submesh.triangles) * count
        indices = triangles[triangle:end].reshape(count, -1, 3)
        starts = np.arange(own.start, own.stop, size, dtype=np.intc)[:, None, None]
        np.add(submesh.triangles, starts, out=indices)
        if any(flipped := is_flipped[rows]):
            indices[flipped] = indices[flipped, :, ::-1]
        vertex, triangle, row = own.stop, end, rows.stop
    return Submesh(positions, triangles, normals, colours, uvs)
