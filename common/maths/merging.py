"""Merges many triangle meshes into a few large ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Floats, Ints, bounds, cofactors


@dataclass(frozen=True, eq=False)
class Piece:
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


def subset(piece: Piece, triangles: Ints) -> Piece:
    """Some of a piece's triangles, with only the vertices that they use."""
    used = np.zeros(len(piece.positions), dtype=bool)
    used[triangles] = True
    renumbered = np.cumsum(used, dtype=np.intc) - 1
    others = (piece.normals, piece.colours, piece.uvs)
    kept = (None if array is None else array.compress(used, axis=0) for array in others)
    return Piece(piece.positions.compress(used, axis=0), renumbered[triangles], *kept)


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


def merge(pieces: Sequence[Piece], matrices: Sequence[Floats], origin: Floats) -> Piece:
    """One piece made of each piece under each of its matrices (n, 4, 4), less the origin."""
    every = np.concatenate(matrices)
    linear = every[:, :3, :3]
    signs = np.where(np.linalg.det(linear) < 0, -1, 1)
    normal = cofactors(linear)
    normal *= (signs / np.maximum(np.abs(normal).max(axis=(1, 2)), 1e-300))[:, None, None]
    turns, normal_turns = (m.transpose(0, 2, 1).astype(np.float32, "C") for m in (linear, normal))
    shifts = (every[:, None, :3, 3] - origin).astype(np.float32)
    is_flipped = (signs < 0).tolist()

    copies = [len(placed) for placed in matrices]
    vertex_count = sum(len(p.positions) * n for p, n in zip(pieces, copies, strict=True))
    triangle_count = sum(len(p.triangles) * n for p, n in zip(pieces, copies, strict=True))
    positions = np.empty((vertex_count, 3), dtype=np.float32)
    normals = np.zeros((vertex_count, 3), dtype=np.float32)
    triangles = np.empty((triangle_count, 3), dtype=np.intc)
    has_colours = any(piece.colours is not None for piece in pieces)
    has_uvs = any(piece.uvs is not None for piece in pieces)
    colours = np.ones((vertex_count, 3), dtype=np.float32) if has_colours else None
    uvs = np.zeros((vertex_count, 2), dtype=np.float32) if has_uvs else None

    vertex = triangle = row = 0
    for piece, count in zip(pieces, copies, strict=True):
        size = len(piece.positions)
        own, rows = slice(vertex, vertex + size * count), slice(row, row + count)
        placed = positions[own].reshape(count, size, 3)
        np.matmul(piece.positions, turns[rows], out=placed)
        placed += shifts[rows]
        if piece.normals is not None:
            np.matmul(piece.normals, normal_turns[rows], out=normals[own].reshape(count, size, 3))
        for target, source in ((colours, piece.colours), (uvs, piece.uvs)):
            if target is not None and source is not None:
                target[own].reshape(count, size, -1)[:] = source
        end = triangle + len(piece.triangles) * count
        indices = triangles[triangle:end].reshape(count, -1, 3)
        starts = np.arange(own.start, own.stop, size, dtype=np.intc)[:, None, None]
        np.add(piece.triangles, starts, out=indices)
        if any(flipped := is_flipped[rows]):
            indices[flipped] = indices[flipped, :, ::-1]
        vertex, triangle, row = own.stop, end, rows.stop
    return Piece(positions, triangles, normals, colours, uvs)
