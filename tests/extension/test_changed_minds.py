"""Changes that a user tries and takes back, or that must leave the result as it was."""

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

from bl_ext.user_default.perilune import api
from support import scenes


@pytest.mark.parametrize("kind", ["ARRAY", "MIRROR", "SOLIDIFY"])
def test_craters_return_when_a_modifier_is_switched_off_and_on(kind, tmp_path):
    ground = scenes.add("plane", location=(1.5, 0, 0))
    bpy.ops.object.transform_apply()
    modifier = ground.modifiers.new("Toggled", kind)
    craters = api.scatter(ground, count=500, diameter=(0.01, 0.2))
    on_the_copy = {"ARRAY": (4, 0, 0), "MIRROR": (-2, 0, 0), "SOLIDIFY": (1, 0, -0.01)}[kind]
    craters.erase(on_the_copy, 0.2)
    craters.add(on_the_copy, 0.3, 1.0)
    before = craters.locations, craters.diameters, craters.rotations
    modifier.show_viewport = False
    api.update()
    assert not np.allclose(craters.locations[-1], on_the_copy)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "off.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "off.blend"))
    ground = bpy.data.objects["Plane"]
    ground.modifiers["Toggled"].show_viewport = True
    craters = api.get(ground)
    after = craters.locations, craters.diameters, craters.rotations
    assert len(after[0]) == len(before[0])
    assert np.allclose(after[0], before[0], atol=1e-4)
    assert np.allclose(after[1:], before[1:], atol=1e-5)


def test_a_moving_cutter_leaves_no_bare_trail():
    cutter = scenes.add("cube", size=2, location=(-3, 0, 0))
    ground = scenes.add("cube", size=1)
    ground.scale = 10, 10, 0.1
    craters = api.scatter(ground, count=500)
    modifier = ground.modifiers.new("Hole", "BOOLEAN")
    modifier.object = cutter
    for x in (-3, 0, 3):
        cutter.location.x = x
        assert 460 < len(craters.locations) < 500
    ground.modifiers.remove(modifier)
    assert len(craters.locations) == 500


def test_the_camera_holds_still_in_the_first_update_after_apply_transform(empty_scene):
    cube = scenes.add("cube", location=(6, 0, 0))
    rig = api.orbit(cube)
    bpy.ops.object.transform_apply()
    bpy.context.view_layer.update()
    x, y, _ = world_to_camera_view(empty_scene, rig.camera, Vector((6, 0, 0)))
    assert (x, y) == pytest.approx((0.5, 0.5), abs=1e-4)


@pytest.mark.parametrize("moves", [False, True])
def test_removing_a_mirror_takes_its_keys_and_no_others(moves):
    floor = scenes.add("plane")
    if moves:
        floor.keyframe_insert("location", index=0)
    before = scenes.census()
    mirror = api.mirror(floor)
    mirror.settings.keyframe_insert("strength")
    mirror.remove()
    assert scenes.census() == before
    if moves:
        curves = floor.animation_data.action.layers[0].strips[0].channelbags[0].fcurves
        assert [curve.data_path for curve in curves] == ["location"]


def test_the_amount_that_was_set_last_decides():
    craters = api.scatter(scenes.add("plane", size=10), count=20)
    craters.settings.density = 5
    assert len(craters) == 500
    craters.settings.count = 30
    assert len(craters) == 30


def test_the_scene_collection_is_a_group_but_no_setting(empty_scene):
    cubes = [scenes.add("cube", location=(x, 0, 0)) for x in (0, 8)]
    with pytest.raises(ValueError, match="avoid"):
        api.orbit(cubes[0], avoid=empty_scene.collection)
    rig = api.orbit(empty_scene.collection)
    assert np.allclose(api.View.from_camera(rig.camera).project((4, 0, 0))[0, :2], 0.5, atol=1e-3)


def test_craters_do_not_creep_as_subdivision_is_switched_off_and_on():
    ground = scenes.add("grid", size=10)
    finer, bumps = (ground.modifiers.new(kind, kind) for kind in ("SUBSURF", "DISPLACE"))
    finer.subdivision_type, finer.levels = "SIMPLE", 3
    bumps.texture = bpy.data.textures.new("Hills", "CLOUDS")
    bumps.texture.noise_scale = 2
    craters = api.scatter(ground)
    before = craters.locations
    for is_on in (False, True) * 3:
        finer.show_viewport = is_on
        api.update()
    assert (np.linalg.norm(craters.locations - before, axis=1) < 0.05 * craters.diameters).all()
