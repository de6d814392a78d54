"""One shot with all three tools, in both engines, with and without the extension.

EEVEE is slow to compile in software, so all that is asked of it is asked here, of one scene.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from PIL import Image

import scratch_profile
from bl_ext.user_default.perilune import api
from support import pictures, rendering, scenes
from support.window import blender_command

SIZE = (96, 64)
ENGINES = ("CYCLES", pictures.EEVEE)
# EEVEE's ray tracing crashes on Mesa's software Vulkan, which 5.3 picks, even in the factory scene.
TRACING_CRASHES = bpy.app.version >= (5, 3)


def shot():
    """A red ball over a mirror, beside ground with craters, one of which is born on frame 3."""
    scene = bpy.context.scene
    scene.frame_end = 3
    ball = scenes.add("ico_sphere", subdivisions=2, radius=0.3, location=(0, 0, 0.45))
    rendering.matte(ball, (0.9, 0.02, 0.02))
    floor = scenes.add("plane", size=2)
    rendering.matte(floor, (0.1, 0.1, 0.1))
    mirror = api.mirror(floor, roughness=0)
    for frame, strength in ((1, 0.7), (3, 1)):
        mirror.settings.strength = strength
        mirror.settings.keyframe_insert("strength", frame=frame)
    ground = scenes.add("plane", size=2, location=(0, 2, 0))
    rendering.matte(ground)
    craters = api.scatter(ground, count=12, diameter=(0.2, 0.45), seed=2, **scenes.CRISP)
    craters.add([(0.3, 1.8, 0)], [0.7])
    craters.object.data.attributes["birth"].data[len(craters) - 1].value = 3
    craters.object.data.update()
    scenes.sun((1, -0.3, 0.45), 5)
    rendering.sky(0.15)
    rig = api.orbit(ball, distance=4, elevation=0.6, azimuth=0, turns=0.05)
    rig.camera.data.lens = 35
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    return rig, mirror, craters


def read(path):
    with Image.open(path) as image:
        return pictures.from_image(image)


def redness_at(picture, point):
    x, y = api.View.from_camera(bpy.context.scene.camera).project([point])[0, :2] * SIZE
    red, green, _ = picture[int(y), int(x)]
    return red - green


def saved_elsewhere(tmp_path):
    first, second = tmp_path / "studio", tmp_path / "färm"
    first.mkdir()
    bpy.ops.wm.save_as_mainfile(filepath=str(first / "shot.blend"), copy=True)
    second.mkdir()
    shutil.move(first / "shot.blend", second)
    shutil.rmtree(first)
    return second / "shot.blend"


def without_perilune(command, tmp_path):
    environment = scratch_profile.CLEAN_ENVIRONMENT | {"BLENDER_USER_RESOURCES": str(tmp_path)}
    environment["VK_ICD_FILENAMES"] = str(tmp_path / "none")  # so that Blender picks OpenGL
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr


def test_both_engines_match_the_viewport_and_need_no_extension(tmp_path):
    _, mirror, craters = shot()
    scene = bpy.context.scene
    pictures.render("CYCLES", SIZE, samples=4)
    worker = Path(__file__).parents[1] / "support" / "farm_worker.py"
    chunks = [f"{engine}:{span}" for engine in ENGINES for span in ("2:3", "3:3")]
    without_perilune(
        [sys.executable, worker, saved_elsewhere(tmp_path), tmp_path, *chunks], tmp_path
    )
    for engine in ENGINES:
        before, last, chunk = (read(tmp_path / f"{engine}-{n}.png") for n in ("2-2", "2-3", "3-3"))
        assert np.abs(chunk - last).max() <= 2 / 255
        assert np.abs(before - last).mean() > 0.01
        for frame, picture in ((2, before), (3, last)):
            scene.frame_set(frame)
            assert redness_at(picture, (0, 0, -0.45)) > 0.15
        if engine == "CYCLES" or not TRACING_CRASHES:
            assert np.abs(pictures.render(engine, SIZE, samples=4) - last).max() <= 2 / 255
    craters.object.hide_render = True
    bare = pictures.render("CYCLES", SIZE, samples=4)
    assert np.abs(bare - read(tmp_path / "CYCLES-3-3.png")).max() > 0.2

    craters.object.hide_render = False
    if TRACING_CRASHES:
        mirror.remove()
    scenes.camera((0, 1.99, 3), (0, 2, 0), ortho_scale=1.9)
    shown = api.capture(size=SIZE)
    for engine in ENGINES:
        assert rendering.correlation(shown, pictures.render(engine, SIZE, samples=8)) > 0.9


@pytest.mark.window
def test_chunks_from_a_shell_equal_one_sequence(tmp_path):
    if not shutil.which(blender_command()):
        pytest.skip("no Blender to run: set BLENDER")
    shot()
    pictures.render("CYCLES", SIZE, samples=4)
    command = [blender_command(), "-b", "-Y", "--factory-startup", saved_elsewhere(tmp_path)]
    without_perilune([*command, "-o", tmp_path / "whole-#", "-a"], tmp_path)
    for start, end in (("3", "3"), ("1", "2")):
        chunk = ["-o", tmp_path / "chunk-#", "-s", start, "-e", end, "-a"]
        without_perilune([*command, *chunk], tmp_path)
    for frame in (1, 2, 3):
        chunk = read(tmp_path / f"chunk-{frame}.png")
        assert np.array_equal(chunk, read(tmp_path / f"whole-{frame}.png"))
        bpy.context.scene.frame_set(frame)
        assert redness_at(chunk, (0, 0, -0.45)) > 0.15
