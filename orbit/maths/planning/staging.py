"""Works out from the user's camera and the subject what a plan has to protect."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from ....common.maths.arrays import Floats
from .. import rotations, smoothing
from ..cuts import Take
from .extent import AXES, HEART, OUTERMOST, Extent
from .shot import Cast, Locks, Shot

# The share of the picture that the subject may fill, unless the user's framing has it fill more.
_FILL = 0.92
# The widest view, as the tangent of half its longer side: a 10 mm lens on a 36 mm sensor.
_WIDEST = 1.8
# Marks are moved out by this share, to cover what bulges between them.
_PADDING = 0.04


class Camera(NamedTuple):
    """The user's camera. Each array but `shift` has one row for each frame."""

    centres: Floats
    aims: Floats
    elevations: Floats
    rolls: Floats
    # From the centre to the eye, along the camera's axes.
    backs: Floats
    # Tangents of half the field of view, across and up.
    tangents: Floats
    # How far hand-held wobble turns it at most, and moves it as a share of the distance.
    shake: tuple[float, float]
    # The lens shift, as shares of the picture's width and height.
    shift: Floats
    # The near clip distance, as a length and as a share of the distance. One of them is zero.
    near: tuple[float, float]


def stage(
    camera: Camera, extent: Extent, takes: list[Take], locks: Locks, cast: Cast, rate: float
) -> Generator[None, None, Shot]:
    """`extent` has one row for each frame, and `rate` is in frames a second."""
    eyes = camera.centres + rotations.apply(camera.aims, camera.backs)
    marks = yield from _in_the_open(extent, eyes, cast)
    # The tangents of the picture's edges: left and down, then right and up.
    frame = camera.tangents[:, None] * (1 + np.array([[-2], [2]]) * camera.shift)

    def seen(points: Floats) -> Floats:
        return (points - eyes[:, None]) @ camera.aims

    def world(points: Floats) -> Floats:
        return points @ camera.aims.transpose(0, 2, 1) + eyes[:, None]

    # What the user's own framing crops is not protected, so that a close-up stays one.
    middle = np.column_stack(((frame[:, 1] - frame[:, 0]) / 2, -np.ones(len(eyes))))
    inner = frame - 0.1 * camera.tangents[:, None]
    heart = _drawn_in(seen(marks[:, HEART]), (middle * camera.backs[:, 2:])[:, None], inner)
    outlines = _drawn_in(seen(extent.marks[:, OUTERMOST]), heart, frame)
    tangents = outlines[..., :2] / -outlines[..., 2:]
    reached = np.stack((-tangents.min(axis=1), tangents.max(axis=1)), axis=1)
    spare = (1 - _FILL) * camera.tangents + sum(camera.shake)
    edges = np.maximum(np.maximum(frame - spare[:, None], reached), 0.05 * camera.tangents[:, None])
    outlines = world(outlines)

    pivots = camera.centres.copy()
    if not locks.pan:
        offsets = (outlines.min(axis=1) + outlines.max(axis=1)) / 2 - camera.centres
        for rows, loops in takes:
            pivots[rows] += smoothing.smooth(offsets[rows], rate / 3, loops)

    reaches = np.einsum("nki,ki->nk", extent.marks[:, OUTERMOST], AXES)
    untilt = rotations.about_z(-camera.rolls) @ rotations.about_x(camera.elevations - np.pi / 2)
    least_zooms = np.minimum(camera.tangents.max(axis=1) / _WIDEST, 1)
    shot = Shot(
        locks=locks,
        cast=cast,
        centres=camera.centres,
        levels=camera.aims @ untilt,
        elevations=camera.elevations,
        rolls=camera.rolls,
        backs=camera.backs,
        pivots=pivots,
        arms=-seen(pivots[:, None])[:, 0],
        edges=edges,
        least_zooms=np.ones(len(eyes)) if locks.lens else least_zooms,
        diagonals=np.linalg.norm(frame.max(axis=1), axis=1),
        near=camera.near,
        wobble=camera.shake[1],
        outlines=outlines,
        marks=world(_drawn_in(seen(marks), heart, frame)),
        reaches=reaches,
    )
    still = np.arange(len(eyes)), np.zeros((len(eyes), 3)), np.ones(len(eyes))
    reaches[(eyes @ AXES.T - reaches).max(axis=1) < shot.clearances(*still)] = -np.inf
    return shot


def _in_the_open(extent: Extent, eyes: Floats, cast: Cast) -> Generator[None, None, Floats]:
    """The marks, padded, and moved out of any floor or wall that the subject touches or is in."""
    marks, crowns = extent
    lines = marks - crowns
    rows = np.arange(len(marks)).repeat(marks.shape[1])
    shares = yield from cast(rows, crowns.reshape(-1, 3), (crowns + 2 * lines).reshape(-1, 3))
    hits = 2 * shares.reshape(*marks.shape[:2], 1)
    marks = crowns + lines * np.minimum(hits - _PADDING / 2, (1 + hits) / 2).clip(0, 1 + _PADDING)
    # A subject with no size, such as an empty, may lie on the ground or just under it.
    is_point = ~lines.any(axis=(1, 2))
    marks[is_point] += 0.02 * (eyes[is_point, None] - marks[is_point])
    return marks


def _drawn_in(points: Floats, inside: Floats, frame: Floats) -> Floats:
    """Points in the camera's space, moved towards one that is in the picture until they are too."""

    def gaps(seen: Floats) -> Floats:
        edges = -seen[..., 2:, None] * frame[:, None]
        return edges - seen[..., None, :2] * np.array([[-1], [1]])

    here, there = gaps(inside), gaps(points)
    shares = np.where(there < 0, here / np.maximum(here - there, 1e-30), 1).min(axis=(2, 3))
    return inside + shares[..., None] * (points - inside)
