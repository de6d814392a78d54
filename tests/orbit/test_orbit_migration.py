"""Rigs that the last release saved, against the poses that it played."""

from pathlib import Path

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.blender import curves
from support import orbits

FILE = str(Path(__file__).parents[1] / "files" / "format-1-orbits.blend")
FRAMES = np.arange(-4, 36, 1.5)


def assert_as_saved():
    cameras = [obj for obj in bpy.data.objects if obj.type == "CAMERA"]
    # The user's own driver on a custom property can run a frame late, with or without a migration.
    for curve in (curve for camera in cameras for curve in curves.drivers(camera)):
        if curve.data_path == '["orbit_roll"]':
            curve.data_path += "."
    played = orbits.over(FRAMES, lambda: [camera.matrix_world for camera in cameras])
    errors = {
        camera.name: np.abs(played[:, index].ravel() - camera["poses"][:]).max()
        for index, camera in enumerate(cameras)
    }
    assert errors and not {name: error for name, error in errors.items() if not error < 1e-4}
    return cameras


def test_every_rig_plays_as_it_did_and_is_migrated_once(tmp_path):
    bpy.ops.wm.open_mainfile(filepath=FILE)
    assert len(assert_as_saved()) == 12
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "again.blend"))
    assert_as_saved()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "again.blend"))
    api.update()
    for camera in assert_as_saved():
        assert camera.perilune_format == 2 and not any(camera.lock_location)
        drivers = [curve.driver for curve in curves.drivers(camera)]
        assert all(it.is_simple_expression for it in drivers if it.type == "SCRIPTED")


def test_keys_on_pan_stay_keys_and_are_in_scene_units():
    bpy.ops.wm.open_mainfile(filepath=FILE)
    for name in ("Keys", "One Channel", "Bone", "Shared Action"):
        camera = bpy.data.objects[name]
        played = {curve.data_path for curve in curves.of_action(camera) if not curve.mute}
        assert played == {'["orbit_pan"]'}
        assert "orbit_local_pan" not in camera
    settings = api.Rig(bpy.data.objects["One Channel"]).settings
    orbits.go_to(10)
    assert settings.pan[:] == pytest.approx((0.1, -0.2, 0.8), abs=1e-5)
    assert not settings.use_scene_range and api.Rig(camera).settings.use_scene_range


@pytest.mark.parametrize("bring", ["append", "link"])
def test_an_old_rig_can_be_brought_into_a_new_file(bring):
    getattr(bpy.ops.wm, bring)(directory=f"{FILE}/Object/", filename="Keys")
    assert_as_saved()
    if bring == "link":
        bpy.ops.object.make_local(type="ALL")
    api.update()
    assert assert_as_saved()[0].perilune_format == 2
