"""Sets for a camera to find its way through, and a judge of the result that uses only Blender."""

import math
from itertools import pairwise
from typing import NamedTuple

import bpy
import bmesh
import numpy as np
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Matrix

from support import orbits, scenes

FRAMES = 144
ONLY_DISTANCE = {f"lock_{name}": True for name in ("azimuth", "elevation", "pan", "lens")}


def solid(name, build, colour=(0.6, 0.58, 0.55)):
    edited = bmesh.new()
    build(edited)
    obj = scenes.link(name, bpy.data.meshes.new(name))
    edited.to_mesh(obj.data)
    obj.color = (*colour, 1)
    return obj


def _box(edited, low, high):
    low, high = np.array(low), np.array(high)
    matrix = Matrix.LocRotScale((low + high) / 2, None, high - low)
    bmesh.ops.create_cube(edited, size=1, matrix=matrix)


def box(low, high):
    return solid("Box", lambda edited: _box(edited, low, high))


def trunk(x, y, radius, height=9):
    shape = {"segments": 10, "radius1": radius, "radius2": 0.8 * radius, "depth": height}
    obj = solid("Trunk", lambda edited: bmesh.ops.create_cone(edited, **shape), (0.3, 0.2, 0.1))
    obj.location = x, y, height / 2
    return obj


def floor():
    return box((-60, -60, -1), (60, 60, 0))


def figure(path, frames=FRAMES):
    """A figure 1.8 m tall, that walks evenly through points on the ground and faces along them."""

    def build(edited):
        _box(edited, (-0.28, -0.13, 0.8), (0.28, 0.13, 1.5))
        for side in (-0.12, 0.12):
            _box(edited, (side - 0.08, -0.1, 0), (side + 0.08, 0.1, 0.8))
        head = Matrix.Translation((0, 0, 1.66))
        bmesh.ops.create_icosphere(edited, subdivisions=1, radius=0.14, matrix=head)

    obj = solid("Figure", build, (0.9, 0.45, 0.08))
    bpy.context.scene.frame_end = frames
    path = np.array(path, dtype=float)
    lengths = np.cumsum([0, *np.linalg.norm(np.diff(path, axis=0), axis=1)])
    walked = np.linspace(0, lengths[-1], frames)
    places = np.column_stack([np.interp(walked, lengths, axis) for axis in path.T])
    for _ in range(60):  # rounds the corners
        places[1:-1] = (places[:-2] + 2 * places[1:-1] + places[2:]) / 4
    x, y = np.gradient(places, axis=0).T
    headings = np.unwrap(np.arctan2(-x, y))
    for frame, (place, heading) in enumerate(zip(places, headings, strict=True), start=1):
        obj.location, obj.rotation_euler.z = (*place, 0), heading
        obj.keyframe_insert("location", frame=frame)
        obj.keyframe_insert("rotation_euler", frame=frame)
    orbits.go_to(1)
    return obj


def doorway():
    """Through a door 1 m wide and 2.1 m high, in a wall too large to go round."""
    wall = [box((-30, 0, 0), (-0.5, 0.2, 12)), box((0.5, 0, 0), (30, 0.2, 12))]
    wall.append(box((-0.5, 0, 2.1), (0.5, 0.2, 12)))
    return figure([(0, -3), (0, 6)]), [floor(), *wall], {"turns": 0, "azimuth": 0.5}


def corridor(corner=True):
    """2 m wide and 2.4 m high."""
    roof = box((-2, -20, 2.4), (30, 30, 2.6))
    walls = [floor(), roof, box((-1.2, -20, 0), (-1, 30, 2.4))]
    if not corner:
        return figure([(0, 0), (0, 9)]), [*walls, box((1, -20, 0), (1.2, 30, 2.4))], {"turns": 0}
    walls += [box((1, -20, 0), (30, 3, 2.4)), box((-1, 5, 0), (30, 5.2, 2.4))]
    return figure([(0, 0), (0, 4), (5, 4)]), walls, {"turns": 0}


def forest():
    rng = np.random.default_rng(1)
    grid = np.stack(np.meshgrid(*[np.arange(-15, 16, 2.5)] * 2), axis=-1).reshape(-1, 2)
    places = grid + rng.uniform(-0.9, 0.9, grid.shape)
    trunks = [trunk(x, y, rng.uniform(0.12, 0.3)) for x, y in places if abs(x) > 0.9]
    return figure([(0, -4), (0, 4)]), [floor(), *trunks], {"turns": 0, "azimuth": 1.2}


def canyon():
    """A winding floor 3 m wide between slopes 6 m high, and a full turn of the camera."""

    def middle(y):
        return 1.5 * np.sin(y / 2.5)

    def build(edited):
        bmesh.ops.create_grid(edited, x_segments=100, y_segments=100, size=20)
        for vertex in edited.verts:
            x, y, _ = vertex.co
            rise = min(max(abs(x - middle(y)) - 1.5, 0) / 3, 1)
            vertex.co.z = rise * (6 + 0.5 * math.sin(2 * x) * math.sin(1.7 * y))

    path = [(middle(y), y) for y in np.linspace(-4, 4, 30)]
    return figure(path), [solid("Canyon", build, (0.6, 0.35, 0.25))], {}


def random_set(seed):
    """Trunks, walls, crates and beams round a path that is left free, and a random camera."""
    rng = np.random.default_rng(seed)
    headings = rng.uniform(0, math.tau) + np.cumsum(rng.uniform(-0.9, 0.9, 4))
    path = np.cumsum(2 * np.column_stack((np.cos(headings), np.sin(headings))), axis=0)
    path -= path.mean(axis=0)
    trail = np.concatenate([np.linspace(a, b, 20) for a, b in pairwise(path)])
    things = [floor()]
    for _ in range(rng.integers(15, 50)):
        place, kind = rng.uniform(-9, 9, 2), rng.choice(["trunk", "wall", "crate", "beam"])
        half = {
            "trunk": np.full(2, rng.uniform(0.1, 0.4)),
            "crate": rng.uniform(0.3, 1, 2),
        }.get(kind, rng.permutation([rng.uniform(1, 3), 0.15]))
        if kind == "beam":
            low = rng.uniform(2.2, 3)
            things.append(box((*place - half, low), (*place + half, low + 0.5)))
        elif np.linalg.norm((np.abs(trail - place) - half).clip(0), axis=1).min() > 0.9:
            height = rng.uniform(0.5, 2) if kind == "crate" else rng.uniform(2, 5)
            is_round = kind == "trunk"
            things.append(
                trunk(*place, half[0])
                if is_round
                else box((*place - half, 0), (*place + half, height))
            )
    settings = {
        "turns": int(rng.integers(2)),
        "azimuth": rng.uniform(0, math.tau),
        "elevation": rng.uniform(0.05, 0.5),
        "follow": str(rng.choice(["POSITION", "HEADING"])),
        "damping": float(rng.choice([0, 0.3])),
    }
    return figure(path), things, settings


class Jolts(NamedTuple):
    """The greatest of the eye's in m/s² and m/s³, and of the focal length's logarithm in 1/s²."""

    acceleration: float
    jerk: float
    zoom: float


class Verdict(NamedTuple):
    # The frames on which a vertex is out of the picture, or an obstacle hides a point of the
    # subject's surface or cuts the near plane.
    cropped: list[int]
    hidden: list[int]
    # The camera's matrix and focal length on each frame.
    poses: np.ndarray
    lenses: np.ndarray

    def jolts(self, fps=24):
        eyes = self.poses[:, :3, 3]
        return Jolts(
            *(np.linalg.norm(np.diff(eyes, n, axis=0), axis=1).max() * fps**n for n in (2, 3)),
            np.abs(np.diff(np.log(self.lenses), 2)).max() * fps**2,
        )

    def is_as_smooth_as(self, own):
        """Whether it adds to the user's own camera no more than an operator could."""
        return all(np.subtract(self.jolts(), own.jolts()) < Jolts(15, 100, 4))


def judge(camera, subject, frames):
    """Project every vertex, and cast a ray at it and at the middle of each face.

    The subject is hidden from the rays by casting again from just behind each hit on it.
    """
    scene, cropped, hidden, poses, lenses = bpy.context.scene, [], [], [], []
    for frame in frames:
        orbits.go_to(frame)
        depsgraph = bpy.context.evaluated_depsgraph_get()
        shown = camera.evaluated_get(depsgraph)
        eye = shown.matrix_world.translation
        vertices = orbits.corners(subject)
        places = np.array([world_to_camera_view(scene, shown, point) for point in vertices])
        if np.abs(places[:, :2] - 0.5).max() > 0.5 or places[:, 2].min() < shown.data.clip_start:
            cropped.append(frame)
        faces = [subject.matrix_world @ face.center for face in subject.data.polygons]
        near = [p * shown.data.clip_start / -p.z for p in shown.data.view_frame(scene=scene)]
        points = [*vertices, *faces, *(shown.matrix_world @ p for p in near)]
        if any(_is_hidden(depsgraph, eye, point, subject) for point in points):
            hidden.append(frame)
        poses.append(np.array(shown.matrix_world))
        lenses.append(shown.data.lens)
    return Verdict(cropped, hidden, np.array(poses), np.array(lenses))


def _is_hidden(depsgraph, start, end, subject):
    # The last centimetre is left out, because the feet touch the floor.
    while (left := (end - start).length - 0.01) > 0:
        way = (end - start).normalized()
        hit, place, _, _, obj, _ = depsgraph.scene.ray_cast(depsgraph, start, way, distance=left)
        if not hit or obj.original != subject:
            return hit
        start = place + 1e-3 * way
    return False
