"""Rocks in glTF files and in pictures of the viewport."""

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from support import gltf, rendering, scenes


@pytest.mark.parametrize("mode", ["BAKED", "QUADS"])
def test_rocks_go_out_as_one_mesh_in_the_grounds_colour(tmp_path, mode):
    ground = scenes.add("plane", size=30, location=(0, 0, 4))
    rendering.matte(ground, (0.4, 0.2, 0.1))
    craters = api.scatter(ground, count=5, rocks=0.05, max_rocks=10)
    before = rendering.census()
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    origins = np.array([it.matrix_world.translation[:] for it in instances if it.is_instance])
    path = api.export_gltf(tmp_path / "site.glb", craters=mode, size=32)
    assert rendering.census() == before
    assert not gltf.errors(path)
    craters.remove()
    scenes.reset()
    bpy.ops.import_scene.gltf(filepath=str(path))
    rocks = bpy.data.objects["Plane Rocks"]
    matrix = np.array(rocks.matrix_world)
    points = rendering.points_of(rocks.data) @ matrix[:3, :3].T + matrix[:3, 3]
    gaps = np.linalg.norm(points[:, None] - origins, axis=2)
    assert len(origins) == 10
    assert gaps.min(axis=0).max() < 1
    assert gaps.min(axis=1).max() < 3
    colour = rocks.active_material.node_tree.nodes["Principled BSDF"].inputs["Base Color"]
    assert colour.default_value[:3] == pytest.approx((0.4, 0.2, 0.1), abs=0.01)


def test_a_capture_waits_for_the_rocks():
    craters = api.scatter(scenes.add("plane", size=30), count=5, rocks=0.05, max_rocks=10)
    scenes.camera((0, -20, 10))
    api.capture(size=(32, 32))
    assert len(craters.object.children[0].data.vertices) == 10


def test_rocks_are_no_ground():
    craters = api.scatter(scenes.add("plane", size=30), count=5, rocks=0.05, max_rocks=10)
    api.update()
    with pytest.raises(ValueError, match="Perilune's own"):
        api.scatter(craters.object.children[0])
