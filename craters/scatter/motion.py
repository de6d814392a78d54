"""Where objects are, frame by frame, and where they strike a ground."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...common import progress
from ...common.blender import current, sampling
from ...common.maths.arrays import Floats, unit
from ..storage.ground import Ground, read_mesh
from . import impacts

MAX_POSES = 2_000_000
_PATH_POINTS = 65
# A body has touched when it is within this share of its own size from the ground.
_TOUCH = 0.03


def camera_path(camera: Object, ground: Object) -> Floats:
    """Points along the camera's path over the scene's frames, in the ground's space."""
    scene = current.scene()
    frames = sampling.spread(scene.frame_start, scene.frame_end, _PATH_POINTS)
    return _poses([camera], ground, frames)[0, :, :3, 3]


def find_impacts(bodies: Sequence[Object], ground: Ground) -> Floats:
    """Rows of x, y, z, diameter and frame, in world space, for those that hit, earliest first."""
    scene = current.scene()
    frames = range(scene.frame_start, scene.frame_end + 1)
    if len(frames) * len(bodies) > MAX_POSES:
        raise ValueError(
            f"objects: {len(bodies):,} over {len(frames):,} frames are more than the "
            f"{MAX_POSES:,} poses that can be followed. Choose fewer objects or frames"
        )
    rate = scene.render.fps / scene.render.fps_base
    gravity = impacts.GRAVITY / scene.unit_settings.scale_length
    with progress.part(0, 0.6):  # as seen from the ground, held where it is now
        tracks = ground.matrix @ _poses(bodies, ground.obj, frames)
    rows = []
    for index, (body, poses) in enumerate(zip(bodies, tracks, strict=True)):
        done = 0.6 + 0.4 * index / len(bodies)
        with progress.part(done, done):
            impact, sizes = _first_impact(body, poses, ground)
        # A body may be scaled to nothing as it lands.
        if impact and impact.step and (size := sizes[: impact.frame + 1][-3:].max()):
            diameter = impacts.crater_diameter(size, impact.step * rate, gravity)
            rows.append((*impact.centre, diameter, frames[impact.frame]))
    return np.array(sorted(rows, key=lambda row: row[4])).reshape(-1, 5)


def _first_impact(
    body: Object, poses: Floats, ground: Ground
) -> tuple[impacts.Impact | None, Floats]:
    """And the body's size on each frame."""
    centre, outline = _shape(body)
    turns = poses[:, :3, :3]
    sizes = np.linalg.norm(turns, axis=1) @ np.ptp(outline, axis=0) / 3
    centres = turns @ centre + poses[:, :3, 3]
    bounces = body.rigid_body is not None and not body.rigid_body.kinematic
    gaps, crossings = _gaps(centres, turns, outline, ground), _crossings(centres, ground)
    touch = _TOUCH * sizes.max()
    return impacts.first_impact(centres, gaps, crossings, touch, bounces=bounces), sizes


def _poses(objects: Sequence[Object], ground: Object, frames: Sequence[float]) -> Floats:
    """Matrices (objects, frames, 4, 4) in the ground's space."""
    followed = [ground, *objects]
    tracks = [sampling.Poses(len(frames)) for _ in followed]

    def setup(stage: sampling.Stage) -> sampling.Reader:
        depsgraph = stage.evaluate()
        readers = [
            track.reader(obj.evaluated_get(depsgraph))
            for track, obj in zip(tracks, followed, strict=True)
        ]

        def read() -> None:
            for reader in readers:
                reader()

        return read

    sampling.run(sampling.visit(current.scene(), followed, frames, setup, at_once=True))
    grounds, *others = (track.matrices() for track in tracks)
    grounds[np.linalg.det(grounds) == 0] = np.eye(4)  # it may be keyed to grow from nothing
    return np.linalg.inv(grounds) @ np.array(others)


def _shape(body: Any) -> tuple[Floats, Floats]:
    """A body's middle, and points that outline it from there. An empty is a ball of its size."""
    points = np.array(body.bound_box, dtype=float)
    if body.type == "MESH":
        vertices = read_mesh(body, bpy.context.evaluated_depsgraph_get()).positions
        points = vertices[:: len(vertices) // 2000 + 1].astype(float) if len(vertices) else points
    if not np.ptp(points, axis=0).any():
        points = np.vstack([np.eye(3), -np.eye(3)]) * body.empty_display_size
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    return middle, points - middle


def _gaps(centres: Floats, turns: Floats, outline: Floats, ground: Ground) -> Floats:
    nearest = ground.mesh.at(*ground.finder.nearest(ground.to_local(centres)))[0]
    towards = ground.to_world(nearest) - centres
    reach = (np.einsum("ni,nij->nj", unit(towards), turns) @ outline.T).max(axis=1)
    return np.linalg.norm(towards, axis=1) - reach


def _crossings(centres: Floats, ground: Ground) -> Floats:
    steps = np.diff(centres, axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    moving = np.flatnonzero(lengths)
    hit, triangles, weights = ground.cast(centres[moving], steps[moving])
    points, rows = ground.to_world(ground.mesh.at(triangles, weights)[0]), moving[hit]
    crossings = np.full(len(steps), np.inf)
    crossings[rows] = np.linalg.norm(points - centres[rows], axis=1) / lengths[rows]
    return crossings
