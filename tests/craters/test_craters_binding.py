"""Craters on a ground that is edited."""

import math

import bpy
import bmesh
import numpy as np
import pytest
from mathutils import Vector

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.blender import jobs
from bl_ext.user_default.perilune.craters.model import billboard
from bl_ext.user_default.perilune.craters.storage import store
from support import scenes
from support.crater_data import distances_to, grid, raise_a_hill, same, snapshot


def test_an_edit_of_the_ground_carries_the_craters_along():
    ground = grid()
    craters = api.scatter(ground, count=500)
    craters.erase([0, 0, 0], 1)
    before, rotations = craters.locations, craters.rotations
    raise_a_hill(ground)
    bpy.context.view_layer.update()
    assert store.read(craters.object).positions[:, 2].max() == 0  # not until the edit ends
    jobs.finish()
    stored = store.read(craters.object)
    assert np.allclose(stored.positions[:, :2], before[:, :2], atol=1e-5)
    assert distances_to(ground, stored.positions).max() < 1e-5
    assert np.allclose(craters.rotations, rotations, atol=1e-5)
    normals = [ground.closest_point_on_mesh(point)[2] for point in stored.positions]
    assert (np.sum(billboard.decode(stored.colours)[:, :, 2] * normals, axis=1) > 0.98).all()

    craters.settings.count = 1000
    after = {tuple(xy) for xy in craters.locations[:, :2].round(3).tolist()}
    kept = [tuple(xy) in after for xy in stored.positions[:, :2].astype(float).round(3).tolist()]
    assert np.mean(kept) > 0.99
    assert np.linalg.norm(craters.locations[:, :2], axis=1).min() > 0.8


def test_new_faces_send_craters_to_the_nearest_point_even_in_edit_mode():
    ground = scenes.add("cube")
    craters = api.scatter(ground, count=300)
    before = craters.locations
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.subdivide(number_cuts=2, smoothness=0.3)
    moved = craters.locations
    bpy.ops.object.mode_set(mode="OBJECT")
    assert distances_to(ground, moved).max() < 1e-5
    lengths = np.linalg.norm(moved - before, axis=1)
    assert np.allclose(lengths, distances_to(ground, before), atol=1e-5)
    ground.modifiers.new("Smooth", "SUBSURF")
    assert distances_to(ground, craters.locations).max() < 1e-5


def test_scattered_craters_go_with_deleted_faces():
    ground = grid()
    craters = api.scatter(ground, count=1000, diameter=(0.01, 0.02))
    craters.add([3, 0, 0], 1)
    before = craters.locations
    shape = bmesh.new()
    shape.from_mesh(ground.data)
    bmesh.ops.delete(shape, geom=[vertex for vertex in shape.verts if vertex.co.x > 0.1])
    shape.to_mesh(ground.data)
    ground.data.update()
    assert np.allclose(craters.locations[:-1], before[before[:, 0] < 0.005], atol=0.01)
    assert np.allclose(craters.locations[-1], 0, atol=1e-5)


def test_carving_does_not_move_the_craters():
    craters = api.scatter(grid(), count=100, diameter=(0.5, 3), viewport_faces=5000)
    before = snapshot(craters)
    craters.settings.carve_above = 1
    jobs.finish()
    assert len(craters.ground.modifiers)
    craters.rescatter()
    jobs.finish()
    assert same(snapshot(craters), before)


def test_applying_the_grounds_transform_changes_nothing():
    ground = scenes.add("ico_sphere", location=(3, 0, 1), rotation=(0.3, 0.2, 1))
    ground.scale = (4, 4, 4)
    craters = api.scatter(ground, count=100)
    locations, diameters, limits = (
        craters.locations,
        craters.diameters,
        craters.settings.diameter[:],
    )
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.object.transform_apply()
    assert np.allclose(craters.locations, locations, atol=1e-4)
    assert np.allclose(craters.diameters, diameters, rtol=1e-4)
    assert np.allclose(craters.settings.diameter, limits, rtol=1e-4)


def test_a_crater_that_is_moved_or_turned_by_hand_stays_so():
    craters = api.scatter(grid(), count=10)
    scenes.select(craters.object)
    craters.object.data.vertices[3].co = Vector((1, 2, 5))
    craters.object.data.color_attributes[0].data[4].color[0] = 0.5
    bpy.ops.object.mode_set(mode="EDIT")
    with pytest.raises(ValueError, match="Edit mode"):
        craters.add([0, 0, 0], 1)
    bpy.ops.object.mode_set(mode="OBJECT")
    craters.settings.count = 20
    assert np.allclose(craters.locations[3], (1, 2, 0), atol=1e-5)
    assert craters.rotations[4] == pytest.approx(math.pi)


def test_a_turned_crater_does_not_grow_when_far_ground_is_edited_too():
    craters = api.craters(grid())
    craters.add([4, 4, 0], 1)
    craters.object.data.color_attributes[0].data[0].color[0] = 0.5
    craters.ground.data.vertices[0].co.x = -500
    assert craters.diameters[0] == 1
