"""Craters from falling objects."""

import math

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from support import scenes
from support.crater_data import grid


def _falling(start, end, frames=(1, 21), **shape):
    body = scenes.add("ico_sphere", **{"radius": 0.2} | shape)
    for frame, place in zip(frames, (start, end), strict=True):
        body.location = place
        body.keyframe_insert("location", frame=frame)
    for curve in body.animation_data.action.layers[0].strips[0].channelbags[0].fcurves:
        curve.keyframe_points[0].interpolation = "LINEAR"
    return body


def test_impacts_leave_craters_where_and_when_they_land(empty_scene):
    empty_scene.frame_end = 30
    ground = grid()
    slow = _falling((0, 0, 10.1), (0, 0, -9.9))
    fast = _falling((-28, 2, 90), (32, 2, -90), frames=(1, 10))  # never seen near the ground
    beside = _falling((9, 0, 5), (9, 0, -5))
    resting = scenes.add("cube", size=1, location=(-3, -3, 0.5))
    empty_scene.frame_set(7)
    scenes.select(ground)
    for body in (slow, fast, beside, resting):
        body.select_set(True)
    bpy.ops.perilune.craters_from_impacts()
    craters = api.CraterSet(ground.children[0])
    assert np.allclose(craters.locations, [(2, 2, 0), (0, 0, 0)], atol=1e-3)
    assert craters.births.tolist() == [6, 11]
    ratio = craters.diameters[0] / craters.diameters[1]
    assert ratio == pytest.approx((math.hypot(60, 180) / 9) ** 0.44, rel=1e-3)
    assert empty_scene.frame_current == 7


def test_a_rigid_body_that_bounces_leaves_one_crater(empty_scene):
    empty_scene.frame_end = 70
    ground = grid()
    bpy.ops.rigidbody.object_add(type="PASSIVE")
    ground.rigid_body.restitution, ground.rigid_body.collision_shape = 1, "MESH"
    heights, bodies = [3, 5, 8, 11, 14], []
    for x, height in enumerate(heights):
        bodies.append(scenes.add("ico_sphere", radius=0.3, location=(x, 1, height)))
        bpy.ops.rigidbody.object_add()
        body = bodies[-1].rigid_body
        body.restitution, body.linear_damping, body.collision_shape = 0.6, 0, "SPHERE"
    craters = api.craters(ground)
    assert craters.add_impacts(bodies) == 5
    landings = 1 + 24 * np.sqrt(2 * (np.array(heights) - 0.3) / 9.81)
    assert np.abs(craters.births - landings - 0.5).max() < 1
    assert np.allclose(craters.locations, [(x, 1, 0) for x in range(5)], atol=0.05)
    assert (np.diff(craters.diameters) > 0).all()
