"""Cameras as the rows that a ground is diced from. craters/render/footprint.py reads them.

They lie in the ground's *stretched space*: its own, scaled as the world scales it. There craters
are round and lengths are the world's, and nothing changes when the ground only moves or turns.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...common.maths.arrays import Floats, Ints, unit

# A ground that is seen more flatly than this is diced as if it were seen at this cosine.
_LEAST_FACING = 0.4
_NO_DETAIL = 1e20
_PATH_POINTS = 24
# A path is stored anew once it is this share of its height away from the stored one.
_PATH_SLACK = 0.25


class Views(NamedTuple):
    """One row (n, 3) for each view."""

    position: Floats  # the eye
    step: Floats  # from this eye to the next, where the views are a path
    forward: Floats
    # A pixel's angle, a pixel's length if the view is orthographic, and the least length of a face.
    pixel: Floats
    # The cosine of the picture's half diagonal, the least facing that is allowed for, and whether
    # surfaces that face away may be coarse.
    slant: Floats
    eye_lift: Floats  # how far relief moves the ground under the eye
    # The frustum's sides: their outward normals, and their distances from the eye.
    left: Floats
    right: Floats
    bottom: Floats
    top: Floats
    across: Floats  # to the left and the right
    upright: Floats  # to the bottom and the top
    # The picture's width in faces, whether flat craters show parallax, and the eye's height.
    scope: Floats

    @classmethod
    def blank(cls, count: int) -> "Views":
        """Views that see all round, from the origin."""
        views = cls(*np.zeros((len(cls._fields), count, 3)))
        views.slant[:] = 1, 1, 0
        views.scope[:, 0] = 1
        return views

    @classmethod
    def joined(cls, parts: Sequence["Views"]) -> "Views":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def rows(self, chosen: Ints) -> "Views":
        return Views(*(column[chosen] for column in self))


def stretches_of(matrices: Floats) -> Floats:
    """The scale (n, 3, 3) in each matrix, less its rotation and any mirroring.

    They are rounded, so that they stay the same while a ground turns.
    """
    _, scales, axes = np.linalg.svd(np.nan_to_num(matrices[:, :3, :3]))
    stretches = axes.swapaxes(1, 2) * scales[:, None] @ axes
    unit_size = 10.0 ** (np.floor(np.log10(np.maximum(scales[:, :1, None], 1e-30))) - 4)
    stretches = np.rint(stretches / unit_size) * unit_size + 0.0
    stretches[np.linalg.det(stretches) <= 0] = np.eye(3)  # it may be keyed to grow from nothing
    return stretches


def into_stretched(matrices: Floats, stretches: Floats) -> Floats:
    """Matrices (n, 4, 4) from world space, for a ground or an instance with these matrices."""
    matrices = np.where(np.linalg.det(matrices)[:, None, None] == 0, np.eye(4), matrices)
    inverses = np.linalg.inv(np.nan_to_num(matrices))
    inverses[:, :3] = stretches @ inverses[:, :3]
    return inverses


class Cameras(NamedTuple):
    """The scene's camera on each frame, in world space."""

    poses: Floats
    projections: Floats
    clip_starts: Floats
    # The angle of a pixel where the camera is panoramic, and 0 elsewhere.
    panoramic_angles: Floats
    width: int


def of_cameras(cameras: Cameras, into: Floats, windows: Floats | None = None) -> Views:
    """`windows` (n, 2, 2) are the least and the greatest x and y that count, from −1 to 1."""
    poses, projections, clip_starts, panoramic_angles, width = cameras
    windows = np.array([[(-1.0, -1.0), (1.0, 1.0)]]) if windows is None else windows
    views, seen = Views.blank(len(poses)), into @ poses
    views.scope[:, 0] = width
    axes = unit(seen[:, :3, :3].swapaxes(1, 2))
    scale = np.cbrt(np.abs(np.linalg.det(into)))
    is_orthographic, is_panoramic = projections[:, 3, 3] != 0, panoramic_angles > 0
    size = np.where(is_panoramic, panoramic_angles, 2 / (projections[:, 0, 0] * width))
    views.position[:], views.forward[:] = seen[:, :3, 3], -axes[:, 2]
    views.pixel[:, 0], views.pixel[:, 1] = size * ~is_orthographic, size * scale * is_orthographic
    views.pixel[:, 2] = views.pixel[:, 0] * clip_starts * scale
    corner = (1 + np.abs(projections[:, :2, 2])) / projections[:, [0, 1], [0, 1]]
    cosine = 1 / np.sqrt(1 + np.square(corner).sum(axis=1))
    views.slant[:, 0] = np.where(is_orthographic | is_panoramic, 1, cosine)
    views.slant[:, 1:] = _LEAST_FACING, 1
    sides = (views.left, views.right), (views.bottom, views.top)
    for axis, (normals, offsets) in enumerate(
        zip(sides, (views.across, views.upright), strict=True)
    ):
        for end, sign in enumerate((1, -1)):
            plane = sign * (projections[:, axis] - windows[:, end, axis, None] * projections[:, 3])
            plane *= (~is_panoramic / np.linalg.norm(plane[:, :3], axis=1))[:, None]
            normals[end][:] = -np.einsum("ni,nij->nj", plane[:, :3], axes)
            offsets[:, end] = plane[:, 3] * scale
    return views


def in_mirror(
    cameras: Cameras, into: Floats, matrices: Floats, plane: Floats, box: Floats
) -> Views:
    """What the cameras see in a mirror. Its plane and its box's corners are in its own space."""
    normals = plane @ np.linalg.pinv(matrices)
    normals /= np.linalg.norm(normals[:, :3], axis=1, keepdims=True).clip(1e-30)
    reflections = np.eye(4) - 2 * (normals * (1, 1, 1, 0))[:, :, None] * normals[:, None]
    corners = np.column_stack((box, np.ones(len(box))))
    clip = corners @ (cameras.projections @ np.linalg.pinv(cameras.poses) @ matrices).swapaxes(1, 2)
    is_ahead = clip[..., 3] > 0
    xy = clip[..., :2] / np.where(is_ahead, clip[..., 3], 1)[..., None]
    windows = np.stack((xy.min(axis=1), xy.max(axis=1)), axis=1).clip(-1, 1)
    windows[~is_ahead.all(axis=1)] = (-1, -1), (1, 1)
    views = of_cameras(cameras, into @ reflections, windows)
    is_unseen = (windows[:, 0] == windows[:, 1]).any(axis=1) | ~is_ahead.any(axis=1)
    views.pixel[is_unseen & (cameras.panoramic_angles == 0), 2] = _NO_DETAIL
    return views


def even(footprints: Floats) -> Views:
    """Views that ask for faces of one size everywhere."""
    views = Views.blank(len(footprints))
    views.pixel[:, 1] = footprints
    return views


def along_path(eyes: Floats, lifts: Floats, heights: Floats, area: float, faces: int) -> Views:
    """Views that spend about this many faces, the smallest nearest to the eyes.

    `heights` are the eyes' distances from the ground.
    """
    steps = np.linalg.norm(np.diff(eyes, axis=0), axis=1) / np.minimum(heights[1:], heights[:-1])
    way = np.concatenate(([0], np.cumsum(steps)))
    count = _PATH_POINTS if way[-1] > _PATH_SLACK else 1
    chosen = np.searchsorted(way, np.linspace(0, way[-1], count)).clip(max=len(way) - 1)
    views = Views.blank(count)
    views.position[:], views.eye_lift[:] = eyes[chosen], lifts[chosen]
    views.step[:-1] = np.diff(views.position, axis=0)
    # The faces that a level ground takes at one radian each: a band along the path, and a disc.
    reach = area / np.pi / heights.min() ** 2
    count_at_one = np.pi * min(way[-1] + np.log1p(reach), reach)
    views.pixel[:, 0] = np.sqrt(count_at_one / faces)
    views.scope[:, 2] = heights[chosen]
    return views


def is_near(path: Views, other: Views) -> bool:
    """Whether a stored path still serves.

    A camera may follow something that stands on the relief. Dicing anew for each small move that
    the last dicing caused would never end.
    """
    if len(path.position) != len(other.position):
        return False
    slack = _PATH_SLACK * path.scope[:, 2]
    gaps = path.position - other.position, path.eye_lift - other.eye_lift
    return bool(
        (np.linalg.norm(gaps, axis=2) <= slack).all()
        and np.allclose(path.pixel, other.pixel, rtol=_PATH_SLACK, atol=0)
    )
