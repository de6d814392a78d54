"""Long work tells how far it has come."""

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common import progress
from bl_ext.user_default.perilune.common.blender import jobs
from bl_ext.user_default.perilune.orbit import update_handlers
from support import cursor, orbits, scenes


def moving_cube():
    cube = scenes.add("cube", location=(0, 0, 9))
    cube.keyframe_insert("location", frame=1)
    cube.location.z = -9
    cube.keyframe_insert("location", frame=250)
    return cube


def solve(_folder):
    pillar = scenes.add("cube", location=(0, -5, 0))
    rig = api.orbit(moving_cube(), avoid=orbits.collect("Pillars", [pillar]), follow="HEADING")
    return rig.update


def impacts(_folder):
    craters, cubes = api.craters(scenes.add("plane")), [moving_cube() for _ in range(4)]
    return lambda: craters.add_impacts(cubes)


def bake(_folder):
    craters = api.scatter(scenes.add("plane"), count=9)
    return lambda: api.bake(craters.ground, size=16)


def gltf(folder):
    api.scatter(scenes.add("plane"), count=9)
    api.orbit(moving_cube())
    return lambda: api.export_gltf(folder / "shot.glb", size=16)


def export(folder):
    craters = api.scatter(scenes.add("plane"), count=200_000)
    return lambda: api.export_craters(craters, folder / "many.csv")


def catalogue(folder):
    export(folder)()
    ground = scenes.add("plane")
    return lambda: api.import_craters(folder / "many.csv", ground=ground)


def masked_scatter(_folder):
    ball = scenes.add("ico_sphere")
    return lambda: api.scatter(ball, count=60_000, slope=(0, 1))


@pytest.mark.parametrize("prepare", [solve, impacts, bake, gltf, export, catalogue, masked_scatter])
def test_the_share_rises_without_a_leap(prepare, tmp_path):
    work, shares = prepare(tmp_path), []
    with progress.heard_by(shares.append):
        work()
    assert np.diff([*shares, 1]).max() < 0.4


def test_a_solve_between_redraws_has_a_share_for_the_panel():
    rig = api.orbit(moving_cube(), frame_end=3000)
    rig.settings.damping = 0.5
    shares = []
    while jobs.advance(0.001):
        shares.append(update_handlers.share_solved(rig.camera))
    shares = [share for share in shares if share is not None]
    assert len(set(shares)) > 3 and shares == sorted(shares) and shares[-1] > 0.8
    assert update_handlers.share_solved(rig.camera) is None


def test_the_cursor_counts_while_craters_are_bound_and_is_left_alone_by_quick_work(window):
    def scatter():
        ground = scenes.add("grid", x_subdivisions=300, y_subdivisions=300)
        api.scatter(ground, count=1000)
        api.update()

    def new_seed():
        bpy.ops.perilune.craters_new_seed()

    def crowd():
        api.get(bpy.context.object).settings.count = 2_000_000

    def subdivide():
        bpy.context.object.modifiers.new("Finer", "SUBSURF").levels = 1
        api.update()

    window.run(scatter)
    window.move(400, 400)
    window.xdotool(
        "search", "--onlyvisible", "--class", "Blender", "windowfocus"
    )  # only the active window shows progress
    with cursor.watched(window) as pictures:
        window.run(new_seed)
    assert len(pictures) == 1
    window.run(crowd)
    with cursor.watched(window) as pictures:
        window.run(subdivide)
        window.settle()
    assert len(pictures) > 4 and pictures[-1] == pictures[0]
