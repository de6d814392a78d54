"""Undo across the work that follows an edit, which Blender records in no step."""

import time

import bpy
import bmesh
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.gpu import passes
from support import scenes, shot


def record():
    bpy.context.view_layer.update()
    bpy.ops.ed.undo_push(message="Edit")


def settled_shot():
    shot.build()
    api.update()
    for _ in range(3):  # after which Blender counts every data-block as unchanged
        record()


def new_materials():
    for name in (shot.FLOOR, shot.GROUND):
        bpy.data.objects[name].data.materials[0] = bpy.data.materials.new("New")


def fewer_faces():
    mesh, edited = bpy.data.objects[shot.GROUND].data, bmesh.new()
    edited.from_mesh(mesh)
    bmesh.ops.delete(edited, geom=edited.faces[:60], context="FACES")
    edited.to_mesh(mesh)
    mesh.update()


def longer_run():
    subject = bpy.data.objects[shot.SUBJECT]
    subject.location.y = 3
    subject.keyframe_insert("location", frame=12)


@pytest.mark.parametrize("edit", [new_materials, fewer_faces, longer_run])
def test_one_undo_takes_back_an_edit_and_all_that_followed_it(edit):
    settled_shot()
    before, picture = shot.state(), shot.picture()
    edit()
    record()
    api.update()
    # Undo frees what is on the GPU. What is kept there since before an edit rounds differently.
    for each in passes.PASSES.values():
        each.close_all()
    after, edited_picture = shot.state(), shot.picture()
    assert np.abs(edited_picture - picture).mean() > 1 / 255
    for _ in range(2):
        bpy.ops.ed.undo()
        api.update()
        assert shot.state() == before and np.abs(shot.picture() - picture).max() < 1 / 255
        bpy.ops.ed.redo()
        api.update()
        assert shot.state() == after and np.abs(shot.picture() - edited_picture).max() < 1 / 255
    assert bpy.context.preferences.edit.use_global_undo


def test_an_unrelated_edit_keeps_blenders_quick_undo():
    settled_shot()
    scenes.add("cube", location=(50, 0, 0))
    for _ in range(3):
        bpy.context.object.location.z += 1
        record()
    bpy.ops.ed.undo()
    api.update()
    untouched = bpy.data.objects[shot.GROUND]
    bpy.ops.ed.undo()
    assert untouched.name == shot.GROUND, "a full reload would have replaced it"


def test_ctrl_z_after_the_timer_has_done_its_work(window):
    def edit():
        settled_shot()
        new_materials()
        record()

    def rendered_material():
        tree = bpy.data.objects[shot.GROUND].modifiers[-1].node_group
        return tree.nodes["Material 0"].inputs["Material"].default_value.name

    def material():
        api.update()
        return bpy.data.objects[shot.GROUND].active_material.name

    window.run(edit)
    deadline = time.monotonic() + 60
    while not window.run(rendered_material).startswith(".New"):
        assert time.monotonic() < deadline
    window.move(400, 400)
    window.key("ctrl+z")
    assert window.run(material) == "Grid"
    assert window.run(rendered_material).startswith(".Grid")


def test_craters_outlast_faces_that_are_deleted_and_brought_back_in_edit_mode():
    ground = scenes.add("grid", size=10)
    craters = api.scatter(ground, count=300)
    before = craters.locations
    bpy.ops.object.mode_set(mode="EDIT")
    record()
    edited = bmesh.from_edit_mesh(ground.data)
    bmesh.ops.delete(edited, geom=edited.faces[:60], context="FACES")
    bmesh.update_edit_mesh(ground.data)
    record()
    api.update()
    bpy.ops.ed.undo()
    bpy.ops.object.mode_set(mode="OBJECT")
    api.update()
    assert len(bpy.context.object.data.polygons) == 100
    assert np.allclose(api.get(bpy.context.object).locations, before)
