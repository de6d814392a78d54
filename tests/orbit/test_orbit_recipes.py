"""The recipes of docs/orbit.md, as they are written there."""

import re
from pathlib import Path

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from support import orbits, scenes
from support.orbits import over, poses, seen

PAGE = Path(__file__).parents[2] / "docs" / "orbit.md"
FRAMES = range(1, 25)


def follow_recipe(heading):
    section = PAGE.read_text().partition(f"### {heading}")[2]
    names = {"api": api, "bpy": bpy}
    exec(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1], names)
    return names.get("rig")


def assert_in_picture(rig, mesh, frames):
    places = over(frames, lambda: [seen(rig.camera, point) for point in orbits.corners(mesh)])
    assert 0.25 < np.abs(places[..., :2] - 0.5).max() < 0.5


def test_an_eased_turntable():
    product = scenes.add("cone")
    rig = follow_recipe("An eased turntable")
    steps = orbits.steps_in_degrees(poses(product, range(1, 122)))
    assert steps.sum() == pytest.approx(360, abs=0.1) and steps[[0, -1]].max() < 0.01
    assert np.ptp(poses(rig.camera, [1, 40, 90]), axis=0).max() < 1e-4
    assert_in_picture(rig, product, range(1, 121, 7))


def test_a_hand_held_chase():
    runner = orbits.bobbing_cube(96)
    rig = follow_recipe("A hand-held chase")
    assert_in_picture(rig, runner, range(1, 97))
    assert orbits.steps_in_degrees(poses(rig.camera, range(1, 97))).mean() > 0.05


@pytest.mark.parametrize("suffix", ["abc", "usdc", "fbx"])
def test_another_program_gets_the_camera_with_no_bake(suffix, tmp_path, monkeypatch):
    cube = orbits.bobbing_cube(24)
    rig = api.orbit(cube, ease=1, damping=0.2, shake=0.01)
    # Blender 4.5 writes an animated focal length to Alembic, but reads back only its first value.
    first = 2 if suffix == "abc" and bpy.app.version < (5, 0) else 1
    orbits.key(rig.settings, "dolly_zoom", {1: first, 24: 2})

    def picture(camera):
        return [seen(camera, point) for point in ((1, 0, 0), (3, 1, 1))]

    expected = over(FRAMES, lambda: picture(rig.camera))
    monkeypatch.chdir(tmp_path)
    follow_recipe("The camera in another program")
    scenes.reset()
    path = str(tmp_path / f"shot.{suffix}")
    if suffix == "abc":
        bpy.ops.wm.alembic_import(filepath=path)
    elif suffix == "usdc":
        bpy.ops.wm.usd_import(filepath=path)
    else:
        bpy.ops.import_scene.fbx(filepath=path, anim_offset=0)
    (camera,) = (obj for obj in bpy.data.objects if obj.type == "CAMERA")

    def imported():
        return picture(camera.evaluated_get(bpy.context.evaluated_depsgraph_get()))

    assert np.abs(over(FRAMES, imported) - expected).max() < 2e-3
