"""View's projection and rays, beside `bpy_extras`."""

from collections.abc import Iterator

import bpy
import numpy as np
from bpy_extras.object_utils import world_to_camera_view
from bpy_extras.view3d_utils import region_2d_to_origin_3d, region_2d_to_vector_3d
from mathutils import Vector

import harness
from bl_ext.user_default.perilune import api
from harness import Row, seconds
from support import scenes


def projecting() -> Iterator[Row]:
    camera = scenes.camera((3, -9, 4))
    for count in (1000, harness.sized(1_000_000, 5000)):
        yield _projecting(camera, count)


def _projecting(camera: bpy.types.Object, count: int) -> Row:
    scene = bpy.context.scene
    points = np.random.default_rng(1).normal(size=(count, 3))
    vectors = [Vector(point) for point in points]
    ours = seconds(lambda: api.View.from_camera(camera).project(points), 7)
    peer = seconds(lambda: [world_to_camera_view(scene, camera, point) for point in vectors], 1)
    target = 100 if count >= 1_000_000 else None
    return Row(f"projecting {count:,} points", ours, "`bpy_extras`", peer, faster=target)


def rays() -> Iterator[Row]:
    count = harness.sized(1_000_000, 5000)
    _, region, space = scenes.viewport()
    data = space.region_3d
    pixels = np.random.default_rng(1).uniform(0, 500, size=(count, 2))
    pairs = pixels.tolist()
    ours = seconds(lambda: api.View.from_region(region, data).pixel_rays(pixels), 7)
    peer = seconds(
        lambda: [
            (region_2d_to_origin_3d(region, data, xy), region_2d_to_vector_3d(region, data, xy))
            for xy in pairs
        ],
        1,
    )
    yield Row(f"rays through {count:,} pixels", ours, "`bpy_extras`", peer, faster=100)


if __name__ == "__main__":
    harness.main(projecting, rays)
