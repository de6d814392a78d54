"""Blender's everyday commands, used on our objects or on a selection that holds them."""

import math

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from support import rendering, scenes
from support.crater_data import grid


def cratered(**settings):
    ground = grid()
    craters = api.scatter(ground, count=200, **settings)
    craters.add((1, 1, 0), 0.7, 1.0)
    api.update()
    return ground, craters


def arrays(craters):
    api.update()
    return np.column_stack((craters.locations, craters.diameters, craters.rotations))


def seen(rig, point):
    bpy.context.view_layer.update()
    return api.View.from_camera(rig.camera).project(point[:])[0]


@pytest.mark.parametrize("is_diced", [False, True])
def test_convert_to_mesh_keeps_the_craters_through_undo_and_redo(is_diced):
    rendering.resolution(64)
    ground, craters = cratered(render_in_viewport=is_diced)
    before = arrays(craters)
    scenes.select(ground, craters.object)
    bpy.ops.ed.undo_push()
    bpy.ops.object.convert(target="MESH")
    bpy.ops.ed.undo_push()
    for step in (None, bpy.ops.ed.undo, bpy.ops.ed.redo):
        if step:
            step()
        craters = api.get(bpy.data.objects["Craters"])
        # A diced ground has new faces, which the craters are bound to again.
        assert np.allclose(arrays(craters), before, rtol=0, atol=1e-5 * is_diced)
        assert not craters.object.material_slots
    craters.settings.count = 50
    assert len(arrays(craters)) == 51


def test_converting_a_preview_of_the_render_leaves_the_users_materials_on_the_faces():
    rendering.resolution(48)
    ground = scenes.add("grid", (1, 0, 0))
    own = [ground.active_material, scenes.paint(ground, (0, 1, 0))]
    for face in ground.data.polygons:
        face.material_index = face.center.x > 0
    api.scatter(ground, count=5, diameter=(0.3, 0.6), render_in_viewport=True)
    api.update()
    scenes.select(ground)
    bpy.ops.object.convert(target="MESH")
    api.update()
    assert [slot.material for slot in ground.material_slots] == own
    faces = ground.data.polygons
    assert len(faces) > 100 and all(it.material_index == (it.center.x > 0) for it in faces)


def test_applying_an_uneven_scale_to_all_keeps_the_sizes():
    ground, craters = cratered()
    ground.scale, ground.rotation_euler.z = (10, 10, 1), 0.5
    before = arrays(craters)
    scenes.select(ground, craters.object)
    bpy.ops.object.transform_apply()
    bpy.ops.ed.undo_push()
    after = arrays(craters)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert np.allclose(arrays(api.get(bpy.data.objects["Craters"])), after, atol=1e-5)
    assert np.allclose(after[:, :4], before[:, :4], atol=1e-4)
    assert np.allclose(np.exp(1j * after[:, 4]), np.exp(1j * (before[:, 4] + 0.5)), atol=1e-4)


@pytest.mark.parametrize("kind", ["empty", "mesh"])
def test_parenting_and_unparenting_all_leaves_a_set_on_its_ground(kind):
    ground, craters = cratered()
    root = scenes.add("cube") if kind == "mesh" else scenes.link("Root")
    root.location.z = 2
    before = arrays(craters)
    for command in (bpy.ops.object.parent_set, bpy.ops.object.parent_clear):
        scenes.select(root, ground, craters.object)
        command()
        assert np.allclose(arrays(craters), before, atol=1e-5)
        assert craters.ground == ground


def test_a_script_can_parent_all_straight_after_scattering():
    ground, root = grid(), scenes.link("Root")
    craters = api.scatter(ground, count=20)
    scenes.select(root, ground, craters.object)
    bpy.ops.object.parent_set()
    api.update()
    assert craters.ground == ground


def test_a_set_can_be_given_another_ground():
    _, craters = cratered()
    craters.object.parent = other = grid()
    api.update()
    assert craters.ground == other and len(craters) == 201


def test_make_instances_real_gives_a_set_on_the_new_ground(empty_scene):
    ground, craters = cratered()
    before = arrays(craters)
    source = bpy.data.collections.new("Source")
    for obj in (ground, craters.object):
        source.objects.link(obj)
        empty_scene.collection.objects.unlink(obj)
    bpy.ops.object.collection_instance_add(collection=source.name, location=(0, 0, 3))
    bpy.ops.object.duplicates_make_real()
    api.update()
    assert len(empty_scene.objects) == 3 and api.get(ground).object == craters.object
    copy = api.get(empty_scene.objects[f"{ground.name}.001"])
    assert np.allclose(arrays(copy), before + np.array((0, 0, 3, 0, 0)), atol=1e-5)


def test_changing_a_linked_duplicate_leaves_the_original():
    ground, craters = cratered()
    before = arrays(craters)
    scenes.select(ground, craters.object)
    bpy.ops.object.duplicate(linked=True)
    copy = api.get(bpy.data.objects["Craters.001"])
    copy.settings.count = 10
    assert len(copy) == 11 and np.array_equal(arrays(craters), before)


@pytest.mark.parametrize("link", [False, True])
@pytest.mark.parametrize("wanted", [["Craters", "Grid"], ["Craters", "Grid", "Sun"]])
def test_a_set_from_another_file_brings_no_sun_unasked(wanted, link, tmp_path):
    scenes.sun((1, 1, 1)).parent = scenes.link("Sun Rig")
    cratered()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"), copy=True)
    scenes.reset()
    load = bpy.ops.wm.link if link else bpy.ops.wm.append
    load(directory=f"{tmp_path}/a.blend/Object/", files=[{"name": name} for name in wanted])
    api.update()
    kinds = sorted(obj.type for obj in bpy.context.scene.objects)
    assert kinds[-2:] == ["MESH", "MESH"]
    assert "LIGHT" in kinds if "Sun" in wanted else len(kinds) == 2


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("solidified", [False, True])
def test_apply_rotation_leaves_the_same_side_of_a_slab_reflecting(axis, solidified):
    scenes.camera((3, -7, 2.5))
    slab = scenes.add("plane") if solidified else scenes.add("cube", scale=(3, 2, 0.05))
    if solidified:
        slab.modifiers.new("Thick", "SOLIDIFY")
    slab.rotation_euler[axis] = math.pi / 2
    slab.rotation_euler[axis - 1] = math.pi
    mirror = api.mirror(slab)
    before = mirror.plane
    bpy.ops.object.transform_apply()
    assert mirror.plane == pytest.approx(before, abs=1e-5)


def test_apply_transform_leaves_a_mirrors_probe_where_it_was():
    floor = scenes.add("plane", location=(0, 0, 1))
    floor.scale = 5, 5, 5
    api.mirror(floor)
    bpy.context.view_layer.update()
    before = np.array(floor.children[0].matrix_world)
    bpy.ops.object.transform_apply()
    api.update()
    bpy.context.view_layer.update()
    assert np.array(floor.children[0].matrix_world) == pytest.approx(before, abs=1e-4)


@pytest.mark.parametrize("colour", [(0.2, 0.3, 0.4), None])
def test_a_converted_or_copied_mirror_leaves_nothing_behind(colour):
    other, floor = scenes.add("cube"), scenes.add("plane", colour)
    before = scenes.census()
    mirror = api.mirror(floor)
    bpy.ops.object.convert(target="MESH")
    api.update()
    assert (len(floor.modifiers), len(floor.material_slots)) == (1, bool(colour))
    scenes.select(floor, other)
    bpy.ops.object.make_links_data(type="MODIFIERS")
    mirror.remove()
    assert not other.modifiers and floor.data.polygons[0].material_index == 0
    assert scenes.census() == before


def test_a_mirror_that_is_level_but_for_rounding_settles():
    cube = scenes.add("cube", rotation=(1e-19, 0, 1e-19))
    assert scenes.changed_by(lambda: api.mirror(cube))
    api.update()
    assert not scenes.changed_by(api.update)


def test_a_mirror_whose_last_material_was_popped_still_reflects():
    scenes.viewport()[2].shading.type = "MATERIAL"
    floor = scenes.add("plane", (0.2, 0.3, 0.4))
    api.mirror(floor)
    floor.data.materials.pop()  # the object keeps an empty slot
    for _ in range(2):
        api.update()
        assigned = floor.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.materials
        assert [material.name for material in assigned] == [".Default Mirror"]


@pytest.mark.parametrize("bone", [None, "Bone"])
def test_apply_scale_keeps_a_panned_centre(bone):
    if bone:
        bpy.ops.object.armature_add()
    target = bpy.context.object if bone else scenes.add("monkey")
    target.scale, target.rotation_euler.x = (0.01,) * 3, math.pi / 2
    rig = api.orbit(target, bone=bone)
    rig.pan_by((0.002, 0, 0.005))
    before = seen(rig, (0, 0, 0))
    bpy.ops.object.transform_apply()
    assert seen(rig, (0, 0, 0)) == pytest.approx(before, abs=1e-4)


def test_a_bone_that_is_renamed_in_edit_mode_is_still_tracked(empty_scene):
    bpy.ops.object.armature_add()
    armature = bpy.context.object
    for frame in (20, 1):
        armature.pose.bones[0].location.x = frame - 1
        armature.pose.bones[0].keyframe_insert("location", frame=frame)
    rig = api.orbit(armature, bone="Bone")
    bpy.ops.object.mode_set(mode="EDIT")
    armature.data.edit_bones[0].name = "Head"
    api.update()
    with pytest.raises(ValueError, match="Edit mode"):
        rig.update()
    bpy.ops.object.mode_set(mode="OBJECT")
    empty_scene.frame_set(20)
    assert rig.settings.bone == "Head"
    assert seen(rig, (19, 0, 0))[:2] == pytest.approx((0.5, 0.5), abs=1e-4)


@pytest.mark.parametrize("work", ["playblast", "glTF", "rigid bodies"])
def test_work_over_the_shot_keeps_poses_that_are_not_yet_keyed(work, empty_scene, tmp_path):
    empty_scene.frame_end = 4
    bpy.ops.object.armature_add()
    bone = bpy.context.object.pose.bones[0]
    bone.name, bone['gr"ip'] = "Hand.L", 0.0
    cube = scenes.add("cube", (1, 0, 0))
    bpy.ops.rigidbody.object_add()
    gloss = cube.active_material.node_tree.nodes["Principled BSDF"].inputs["Roughness"]
    for owner, path in ((bone, "location"), (bone, r'["gr\"ip"]'), (gloss, "default_value")):
        owner.keyframe_insert(path, frame=1)
    scenes.camera((0, -9, 0))
    bpy.context.view_layer.update()
    bone.location.x, bone['gr"ip'], gloss.default_value = 2, 0.5, 0.25
    if work == "playblast":
        api.playblast(tmp_path / "shot.png", size=(16, 16))
    elif work == "glTF":
        api.export_gltf(tmp_path / "shot.glb")
    else:
        api.orbit(cube, damping=0.2)
    bpy.context.view_layer.update()
    assert (bone.head.x, bone['gr"ip'], gloss.default_value) == (2, 0.5, 0.25)
