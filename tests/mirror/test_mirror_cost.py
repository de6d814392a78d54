"""Cost follows change: counts of passes, draw calls and uploads."""

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.gpu import gpu_data
from bl_ext.user_default.perilune.common.solid.counts import counts
from support import mirrors, scenes
from support.mirrors import RED


@pytest.fixture(autouse=True)
def camera(empty_scene):
    mirrors.shading()
    return scenes.camera((0, -30, 12))


def work(size=(64, 48)):
    counts().clear()
    mirrors.capture(size)
    return counts().copy()


def crowd(count, shared=False, side=20):
    source = scenes.add("ico_sphere", RED, radius=0.3, subdivisions=2)
    mesh = source.data
    bpy.data.objects.remove(source)
    objects = []
    for x, y in np.random.default_rng(1).uniform(-side / 2, side / 2, (count, 2)):
        objects.append(scenes.link("Ball", mesh if shared else mesh.copy()))
        objects[-1].location = x, y, 0.5
    return objects


def test_no_pass_when_nothing_changed_or_the_mirror_is_out_of_sight(camera):
    floor, (ball, *_) = mirrors.floor(), crowd(3)
    assert work()["passes"] == 1
    ball.select_set(True)
    api.get(floor).settings.strength = 0.5
    assert work().keys() == {"draw calls"}
    camera.location.x += 1
    assert (done := work())["passes"] == 1 and not done["uploaded vertices"]
    camera.rotation_euler.x = 2.6
    ball.location.x += 1
    assert not work()


def test_eight_mirrors_take_one_pass_for_each_visible_plane():
    crowd(3)
    for x in (-8, -3, 3, 8):
        mirrors.floor(4, location=(x, -3, 0), rotation=(0, 0, x))
    for x in (-3, 3):
        mirrors.floor(4, location=(x, 11, 2), rotation=(np.pi / 2, 0, 0))
    mirrors.floor(4, location=(0, -60, 3), rotation=(1, 0, 0))
    mirrors.floor(4, location=(200, 0, 1))
    scenes.add("cube", location=(0, 0, 2), scale=(9, 3, 1))
    for obj in bpy.data.objects:
        obj.perilune_mirror.bounces = 1
    assert work()["passes"] == 2


def test_bounces_cost_nothing_unless_a_mirror_sees_another(camera):
    crowd(3, side=3)
    left, right = (mirrors.floor(4, location=(x, 0, x / 100)) for x in (-3, 3))
    scenes.add("cube", location=(0, 3, 2), scale=(9, 1, 1))
    left.perilune_mirror.bounces = right.perilune_mirror.bounces = 8
    assert work()["passes"] == 2
    right.location, right.rotation_euler = (-3, 1.9, 2.01), (np.pi / 2, 0, 0)
    assert work()["passes"] > 2
    assert not work()["passes"]


def test_an_edit_uploads_only_what_it_touched():
    mirrors.floor()
    ball, *_ = crowd(2000)
    first = work()
    assert first["draw calls"] <= 30 and first["uploaded vertices"] > 50_000
    ball.location = 0, 0, 2
    assert work()["uploaded vertices"] == 42
    ball.location.z = 3
    assert not work()["uploaded vertices"]
    ball.data.vertices[0].co.z -= 0.1
    assert (done := work())["uploaded vertices"] == 42 and done["draw calls"] <= 31


def test_objects_that_come_to_rest_are_merged_again():
    floor, balls = mirrors.floor(300), crowd(120)
    work()
    for ball in balls:
        ball.location.z = 1
    assert work()["draw calls"] > 80
    for _ in range(24):
        mirrors.capture((4, 3))
    assert work()["draw calls"] < 12
    scenes.camera((0, -12, 2), (0, -8, 0))
    assert mirrors.error(floor) <= 3


def test_instances_take_few_calls_and_no_merged_vertices():
    floor = mirrors.floor()
    grid = scenes.add("grid", size=20, x_subdivisions=99, y_subdivisions=99, location=(0, 0, 1))
    mirrors.instances_on(grid, radius=0.1)
    done = work()
    assert done["draw calls"] <= 30 and done["uploaded vertices"] == 42
    scenes.camera((9, -10.7, 1.5), (9, -8.6, -1), lens=100)
    assert mirrors.error(floor) <= 3


def test_culling_uses_the_frustum_through_the_mirror():
    crowd(1000, shared=True)
    floor = mirrors.floor()
    whole = work()["drawn triangles"]
    floor.scale = 0.04, 0.04, 1
    assert 0 < work((320, 240))["drawn triangles"] < whole / 4


def test_depth_is_read_back_only_where_something_can_hide_the_mirror(monkeypatch):
    areas, copied_depth = [], gpu_data.copied_depth

    def noted(source, x, y, width, height):
        areas.append(width * height)
        return copied_depth(source, x, y, width, height)

    monkeypatch.setattr(gpu_data, "copied_depth", noted)
    mirrors.floor()
    ball = scenes.add("ico_sphere", RED, location=(0, 0, 1))
    work((256, 192))
    assert 0 < areas.pop() < 40 * 40
    ball.location.z = 8
    assert work((256, 192))["passes"] == 1 and not areas
