"""Mirrors in Cycles, and what their nodes leave alone."""

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from support import pictures, scenes
from support.mirror_renders import PERFECT, glowing, middle, preview, reflecting_faces, stage
from support.rendering import census, cycles


def test_the_reflection_is_layered_over_the_surface_as_the_settings_say():
    floor = stage()
    glowing(floor, (0, 0, 1))
    mirror = api.mirror(floor, strength=0.6, roughness=0, fresnel=0, tint=(0.5, 1, 1))
    assert middle(256) == pytest.approx((0.3, 0, 0.4), abs=0.02)
    mirror.settings.strength = 0.2
    assert middle(256) == pytest.approx((0.1, 0, 0.8), abs=0.02)


def test_a_perfect_mirror_shows_the_ball_where_geometry_puts_it():
    api.mirror(stage(), **PERFECT)
    bpy.data.objects["Sphere"].location.x = 0.5
    red = cycles()[..., 0] > 0.5
    expected = api.View.from_camera(bpy.context.scene.camera).project([(0.5, 2, -2)])[0, :2] * 64
    assert pictures.centroid(red) == pytest.approx(expected, abs=1)


def test_keyed_settings_are_followed():
    mirror = api.mirror(stage(), roughness=0, fresnel=0)
    for frame, strength in ((1, 0), (11, 1)):
        mirror.settings.strength = strength
        mirror.settings.keyframe_insert("strength", frame=frame)
    api.update()
    bpy.context.scene.frame_set(11)
    assert middle()[0] > 0.95
    bpy.context.scene.frame_set(1)
    assert middle()[0] < 0.2


def test_only_the_flat_part_of_the_one_object_reflects():
    stage().hide_render = True
    slab = scenes.add("cube", size=1, location=(0, 0, -0.05), scale=(4, 4, 0.1))
    material = glowing(slab, (0, 0, 1)).id_data
    twin = scenes.link("Twin", slab.data)
    twin.location, twin.hide_render = slab.location, True
    api.mirror(slab, **PERFECT)
    assert middle() == pytest.approx((1, 0, 0), abs=0.02)
    assert [face.normal.z for face in reflecting_faces(slab)] == [1]
    slab.hide_render, twin.hide_render = True, False
    assert middle() == pytest.approx((0, 0, 1), abs=0.02)
    assert len(material.nodes) == 2


def test_edits_of_the_material_show_at_once_and_outlast_the_mirror():
    floor = stage()
    shader = glowing(floor, (0, 0, 1))
    material, before = floor.active_material, census()
    mirror = api.mirror(floor, strength=0.5, roughness=0)
    preview()
    shader.inputs["Emission Color"].default_value = material.diffuse_color = 0, 1, 0, 1
    shown = floor.evaluated_get(bpy.context.evaluated_depsgraph_get())
    assert shown.material_slots[-1].material.original != material
    assert shown.material_slots[-1].material.diffuse_color[:] == (0, 1, 0, 1)
    assert middle(256) == pytest.approx((0.5, 0.5, 0), abs=0.02)
    mirror.remove()
    assert middle() == pytest.approx((0, 1, 0), abs=0.02)
    assert floor.active_material == material and not floor.modifiers
    assert census() == before


@pytest.mark.parametrize("surface", ["none", "colour", "texture", "on the object"])
def test_solid_shading_is_unchanged(surface):
    floor = stage()
    if surface != "none":
        tree = scenes.paint(floor, (0.8, 0.3, 0.1)).node_tree
    if surface == "texture":
        tree.nodes.active = tree.nodes.new("ShaderNodeTexImage")
        tree.nodes.active.image = bpy.data.images.new("Grid", 64, 64)
        tree.nodes.active.image.generated_type = "COLOR_GRID"
        scenes.viewport()[2].shading.color_type = "TEXTURE"
    if surface == "on the object":
        floor.material_slots[0].link = "OBJECT"
        floor.material_slots[0].material = bpy.data.materials["Sphere"]
    before = api.capture(size=(48, 48))
    api.mirror(floor, strength=0)
    assert np.abs(api.capture(size=(48, 48)) - before).max() < 1.5 / 255
    assert len(floor.data.materials) == (surface != "none")


@pytest.mark.parametrize("mirror_first", [True, False])
def test_craters_on_a_mirror_reflect_like_the_rest_of_it(mirror_first):
    floor = stage()
    glowing(floor, (0, 0, 1))
    before = census()
    if mirror_first:
        api.mirror(floor)
    craters = api.craters(floor)
    craters.add([(0, 0, 0)], [1.5])
    api.update()
    mirror = api.mirror(floor, roughness=0, fresnel=0)
    for strength in (0.75, 0.25):
        mirror.settings.strength = strength
        assert middle(128) == pytest.approx((strength, 0, 1 - strength), abs=0.03)
    mirror.remove()
    assert middle() == pytest.approx((0, 0, 1), abs=0.02)
    craters.remove()
    assert census() == before


def test_ray_tracing_is_restored_with_the_last_mirror():
    eevee = bpy.context.scene.eevee
    first, second = api.mirror(scenes.add("plane")), api.mirror(scenes.add("plane"))
    assert eevee.use_raytracing and "ray tracing" in first.notes[0] and not second.notes
    first.remove()
    assert eevee.use_raytracing and eevee.ray_tracing_options.resolution_scale == "1"
    second.remove()
    assert not eevee.use_raytracing and eevee.ray_tracing_options.resolution_scale == "2"
    eevee.use_raytracing = True
    api.mirror(first.object).remove()
    assert eevee.use_raytracing


def test_a_duplicate_gets_its_own_finish_and_probe_and_deleting_clears_up():
    floor = stage()
    before = census()
    api.mirror(floor, **PERFECT)
    scenes.select(floor)
    bpy.ops.object.duplicate()
    copy = bpy.context.active_object
    copy.location.x = 10
    api.Mirror(copy).settings.strength = 0
    api.update()
    assert middle()[0] > 0.95
    assert [len(obj.children) for obj in (floor, copy)] == [1, 1]
    for obj in (floor, copy):
        scenes.select(obj)
        bpy.ops.object.delete()
    after = census()
    assert set(after["objects"]) == {"Camera", "Sphere"}
    assert all(after[kind] == before[kind] for kind in ("materials", "node_groups", "lightprobes"))
    assert not bpy.context.scene.eevee.use_raytracing


@pytest.mark.parametrize("how", ["append", "link", "instance"])
def test_a_mirror_from_another_file_turns_ray_tracing_on_once(how, tmp_path):
    source = bpy.data.collections.new("Source")
    source.objects.link(api.mirror(scenes.add("plane")).object)
    bpy.data.libraries.write(str(tmp_path / "a.blend"), {source})
    scenes.reset()
    load = bpy.ops.wm.append if how == "append" else bpy.ops.wm.link
    place = f"{tmp_path}/a.blend/Collection/"
    load(directory=place, filename="Source", instance_collections=how == "instance")
    api.update()
    assert bpy.context.scene.eevee.use_raytracing
    bpy.context.scene.eevee.use_raytracing = False
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "b.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "b.blend"))
    api.update()
    assert not bpy.context.scene.eevee.use_raytracing


def test_a_walls_one_probe_follows_its_mesh_and_stands_on_the_cameras_side():
    wall = scenes.add("plane", rotation=(np.pi / 2, 0, 0))
    api.mirror(wall)
    for vertex in wall.data.vertices:
        vertex.co.z += 1
    wall.data.update()
    api.update()
    (probe,) = wall.children
    for side in (1, -1):
        scenes.camera((3, 5 * side, 2))
        bpy.context.view_layer.update()
        x, y, z = probe.matrix_world.translation
        assert (x, z) == pytest.approx((0, 0), abs=1e-5) and 0 < (y + 1) * side < 1e-3


@pytest.mark.skipif(bpy.app.version >= (5, 3), reason="its ray tracing crashes software Vulkan")
def test_eevee_shows_what_is_behind_the_camera_on_either_side_of_a_wall():
    api.mirror(scenes.add("plane", size=4, rotation=(np.pi / 2, 0, 0)), **PERFECT)
    for side, colour in ((1, (1, 0, 0)), (-1, (0, 1, 0))):
        glowing(scenes.add("cube", location=(-6, 6 * side, 0)), colour)
    for side, colour in ((1, (1, 0, 0)), (-1, (0, 1, 0))):
        scenes.camera((3, 3 * side, 0), lens=80)
        picture = pictures.render(pictures.EEVEE, (32, 32), 1)
        assert picture[14:18, 14:18].mean((0, 1)) == pytest.approx(colour, abs=0.1)


@pytest.mark.parametrize("levels", [1, 3])
def test_a_top_that_subdivision_has_domed_reflects_as_a_whole(levels):
    stage().hide_render = True
    slab = scenes.add("cube", location=(0, 0, -0.1), scale=(2, 2, 0.1))
    slab.modifiers.new("Bevel", "BEVEL").width = 0.04
    slab.modifiers[0].segments = 3
    slab.modifiers.new("Smooth", "SUBSURF").levels = levels
    assert api.mirror(slab, **PERFECT).plane == pytest.approx((0, 0, 1, 0), abs=0.005)
    assert sum(face.area for face in reflecting_faces(slab)) > 0.9 * 16
    assert middle() == pytest.approx((1, 0, 0), abs=0.02)


def test_a_file_that_was_saved_with_ray_tracing_off_opens_so(tmp_path, empty_scene):
    api.mirror(scenes.add("plane"))
    # 0.1.0 left no mark on a scene whose ray tracing was on already.
    del empty_scene["perilune_turned_on_ray_tracing"]
    empty_scene.eevee.use_raytracing = False
    bpy.data.libraries.write(str(tmp_path / "a.blend"), {empty_scene})
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    api.update()
    assert not bpy.context.scene.eevee.use_raytracing
