"""What a playblast takes from the scene: frames, sound, burn-in, film and depth of field."""

import os

import bpy
import numpy as np
import pytest
from PIL import Image

from bl_ext.user_default.perilune import api
from support import pictures, rendering, scenes, sounds


@pytest.fixture(autouse=True)
def small_pictures(empty_scene):
    rendering.resolution(64, 36)
    empty_scene.frame_end = 1
    scenes.camera((0, -5, 0))


def blasted(folder, **options):
    """The first image, as RGBA with the bottom row first."""
    with Image.open(api.playblast(folder / "shot.png", **options)[0]) as image:
        return np.asarray(image.convert("RGBA"))[::-1] / 255


def test_the_frames_are_those_of_the_preview_range_and_frame_step(tmp_path, empty_scene):
    empty_scene.frame_end, empty_scene.frame_step, empty_scene.use_preview_range = 20, 3, True
    empty_scene.frame_preview_start, empty_scene.frame_preview_end = 4, 11
    bpy.ops.perilune.playblast(filepath=str(tmp_path / "#.png"), size=(8, 6))
    assert {path.name for path in tmp_path.iterdir()} == {"4.png", "7.png", "10.png"}
    with Image.open(tmp_path / "4.png") as image:
        assert image.size == (8, 6)
    assert api.Playblast(tmp_path / "a.png", start=1, end=20, step=1).frames == range(1, 21)
    clip = bpy.data.movieclips.load(str(api.playblast(tmp_path / "a.mp4")[0]))
    assert (clip.frame_duration, round(clip.fps)) == (3, 24 / 3)


def test_the_button_takes_a_camera_by_name(tmp_path, empty_scene):
    scenes.add("cube", (1, 0, 0), location=(0, 0, 9))
    other = scenes.camera((0, -5, 9), (0, 0, 9))
    expected, empty_scene.camera = api.capture(), None
    bpy.ops.perilune.playblast(filepath=str(tmp_path / "#.png"), camera=other.name)
    with Image.open(tmp_path / "1.png") as image:
        assert rendering.error(pictures.from_image(image), expected) < 1 / 255
    with pytest.raises(RuntimeError, match="'Nobody' is not in the file"):
        bpy.ops.perilune.playblast(filepath=str(tmp_path / "#.png"), camera="Nobody")


@pytest.mark.parametrize(
    ("suffix", "start", "step"), [(".mp4", 5, 1), (".mov", 5, 3), (".mkv", -3, 4), (".webm", 7, 2)]
)
def test_sound_starts_on_its_frame(tmp_path, empty_scene, suffix, start, step):
    sounds.add_strip(tmp_path / "tone.wav", frame=9)
    before = scenes.census(), bpy.data.sounds.keys()
    (video,) = api.playblast(tmp_path / f"shot{suffix}", start=start, end=12, step=step)
    assert sounds.onset(video) == pytest.approx((9 - start) / 24, abs=sounds.SLACK)
    assert (scenes.census(), bpy.data.sounds.keys()) == before and empty_scene.frame_end == 1


def test_speakers_are_heard_and_muted_sound_is_not(tmp_path):
    strip = sounds.add_strip(tmp_path / "tone.wav", frame=1)
    video = tmp_path / "shot.mp4"
    assert b"mp4a" not in api.playblast(video, end=2, sound=False)[0].read_bytes()
    strip.mute = True
    assert b"mp4a" not in api.playblast(video, end=2)[0].read_bytes()
    bpy.context.scene.frame_set(4)
    bpy.ops.object.speaker_add()
    bpy.context.object.data.sound = strip.sound
    assert b"mp4a" in api.playblast(video, end=8)[0].read_bytes()
    assert sounds.onset(video) == pytest.approx(3 / 24, abs=sounds.SLACK)


def test_transparent_film_has_the_alpha_of_a_render(tmp_path, empty_scene):
    scenes.add("monkey", (0.8, 0.3, 0.1), size=1.2, location=(0, 0, 0.2))
    floor = scenes.add("plane", size=2.4, location=(0, 0, -0.4), rotation=(0.3, 0, 0))
    scenes.viewport()[2].shading.show_object_outline = False
    empty_scene.render.film_transparent = True
    empty_scene.render.engine = "BLENDER_WORKBENCH"
    empty_scene.render.filepath = str(tmp_path / "render.png")
    bpy.ops.render.render(write_still=True)
    with Image.open(tmp_path / "render.png") as image:
        alpha = np.asarray(image)[::-1, :, 3] / 255
    api.mirror(floor)
    api.scatter(floor, count=20)
    pixels, opaque = blasted(tmp_path), api.capture()
    assert np.abs(pixels[..., 3] - alpha).mean() < 0.01 and 0.1 < alpha.mean() < 0.6
    assert (pixels[..., 3] == 1).mean() > 0.1
    linear, share = pixels[..., :3] ** 2.2, pixels[..., 3:]
    over = (linear * share + opaque[-1, 0, :3] ** 2.2 * (1 - share)) ** (1 / 2.2)
    assert rendering.error(over, opaque) < 2 / 255
    with Image.open(api.playblast(tmp_path / "shot.jpg")[0]) as image:
        assert rendering.error(pictures.from_image(image), opaque) < 4 / 255
    clip = bpy.data.images.load(str(api.playblast(tmp_path / "shot.webm")[0]))
    assert np.abs(np.reshape(clip.pixels[:], pixels.shape)[..., 3] - alpha).mean() < 0.02


def test_burn_in_follows_the_scene_and_each_field_changes_it(tmp_path, empty_scene):
    rendering.resolution(256, 160)
    render, camera = empty_scene.render, empty_scene.camera
    bare = blasted(tmp_path)
    assert np.array_equal(blasted(tmp_path, note="Unseen"), bare)
    last = blasted(tmp_path, burn_in=True)
    assert np.array_equal(last[40:-40], bare[40:-40])
    for change, rows in (
        (lambda: setattr(camera, "name", "Wide"), np.s_[:40]),
        (lambda: setattr(camera.data, "lens", 35), np.s_[:40]),
        (lambda: setattr(empty_scene, "frame_start", 7), np.s_[:40]),
        (lambda: setattr(render, "use_stamp_note", True), np.s_[:0]),
        (lambda: setattr(render, "stamp_note_text", "Take 2 of 月 %s"), np.s_[-40:]),
        (lambda: bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "sh.blend")), np.s_[-40:]),
    ):
        change()
        now = blasted(tmp_path, burn_in=True)
        differs = np.abs(now - last).max(axis=(1, 2)) > 0.2
        assert differs.sum() == differs[rows].sum() >= min(len(differs[rows]), 5)
        last = now
    for name in dir(render):
        if name.startswith("use_stamp"):
            setattr(render, name, name in {"use_stamp", "use_stamp_frame"})
    render.stamp_foreground = 1, 0, 0, 1
    only_frame = blasted(tmp_path)
    assert np.array_equal(only_frame[20:], bare[20:])
    assert (only_frame[..., 0] > only_frame[..., 1] + 0.4).sum() > 40
    assert np.array_equal(blasted(tmp_path, burn_in=False), bare)
    assert np.array_equal(blasted(tmp_path, note="word " * 500)[40:-40], bare[40:-40])


def test_without_anti_aliasing_outlines_are_hard_and_the_preferences_stay(tmp_path):
    scenes.add("cube", (1, 1, 1), size=1, rotation=(0, 0.4, 0))
    shading, preferences = scenes.viewport()[2].shading, bpy.context.preferences
    shading.light, shading.show_object_outline, preferences.is_dirty = "FLAT", False, False
    assert len(np.unique(blasted(tmp_path, anti_aliasing=False)[..., 0])) == 2
    assert preferences.system.viewport_aa == "8" and not preferences.is_dirty
    assert len(np.unique(blasted(tmp_path)[..., 0])) > 10


def glowing_card(colour, **placement):
    card = scenes.add("plane", colour, rotation=(np.pi / 2, 0.3, 0), **placement)
    inputs = card.active_material.node_tree.nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value = 0, 0, 0, 1
    inputs["Emission Color"].default_value = (*colour, 1)
    inputs["Emission Strength"].default_value, inputs["Specular IOR Level"].default_value = 1, 0
    return card


@pytest.mark.parametrize("lens", ["perspective", "anamorphic", "orthographic"])
def test_depth_of_field_is_that_of_cycles(tmp_path, empty_scene, lens):
    rendering.resolution(160, 90)
    shading = scenes.viewport()[2].shading
    shading.light, shading.show_object_outline = "FLAT", False
    glowing_card((0.02, 0.02, 0.02), size=30, location=(0, 7, 0))
    glowing_card((0.1, 0.7, 0.1), size=1.3, location=(1, 6, 0.3))
    focus = glowing_card((0.8, 0.8, 0.8), size=0.9, location=(0, 0, 0))
    glowing_card((0.8, 0.1, 0.1), size=0.45, location=(-0.45, -2, -0.1))
    data = empty_scene.camera.data
    data.dof.use_dof, data.dof.aperture_fstop, data.dof.focus_object = True, 0.15, focus
    if lens == "anamorphic":
        data.dof.aperture_ratio = 2
    elif lens == "orthographic":
        data.type, data.ortho_scale, data.dof.aperture_fstop = "ORTHO", 4, 5
    ours, sharp = blasted(tmp_path), blasted(tmp_path, depth_of_field=False)
    assert rendering.error(ours, api.capture()) < 1 / 255
    truth = pictures.render("CYCLES", (160, 90), 48)
    errors = rendering.error(ours, truth), rendering.error(sharp, truth)
    print(f"Mean error against Cycles: {errors[0]:.4f}, and {errors[1]:.4f} without the blur")
    assert errors[0] < 0.006 and errors[0] < errors[1] / 3


def test_depth_of_field_is_its_own_cameras_whatever_the_viewport_shows(tmp_path, empty_scene):
    rendering.resolution(128, 72)
    api.scatter(scenes.add("plane", size=40), count=3000, diameter=(0.4, 1.5))
    scenes.sun((1, 0, 0.4))
    plain, focused = (scenes.camera((0, -4, 8)) for _ in range(2))
    dof = focused.data.dof
    dof.use_dof, dof.aperture_fstop, dof.focus_distance = True, 0.15, 3
    sharp, blurred = (blasted(tmp_path, camera=camera) for camera in (plain, focused))
    sharp_detail, blurred_detail = (np.abs(np.diff(it, axis=1)).mean() for it in (sharp, blurred))
    assert blurred_detail < sharp_detail / 3, "the ground is blank but for its craters"
    space = scenes.viewport()[2]
    space.shading.use_dof, space.region_3d.view_perspective = True, "CAMERA"
    for looked_through in (plain, focused):
        empty_scene.camera = space.camera = looked_through
        assert np.array_equal(blasted(tmp_path, camera=plain), sharp)
        assert np.array_equal(blasted(tmp_path, camera=focused), blurred)
    assert space.shading.use_dof


def test_images_are_played_from_their_first_frame(tmp_path):
    job, told = api.Playblast(tmp_path / "a {1} ##.png", start=3, end=4), tmp_path / "told"
    with pytest.raises(ValueError, match="not been written"):
        job.play()
    list(job.steps())
    os.mkfifo(told)
    (player := tmp_path / "player").write_text(f'#!/bin/sh\nprintf %s "$1" >"{told}"')
    paths, before = bpy.context.preferences.filepaths, scenes.census()
    paths.animation_player_preset, paths.animation_player = "CUSTOM", str(player)
    try:
        with pytest.raises(OSError, match="cannot play"):
            job.play()
        player.chmod(0o755)
        job.play()
    finally:
        paths.animation_player_preset = "INTERNAL"
    assert told.read_text() == str(job.written[0]) and scenes.census() == before


def test_a_keyed_volume_is_followed(tmp_path):
    strip = sounds.add_strip(tmp_path / "tone.wav", frame=1)
    for frame, strip.volume in ((5, 0), (6, 1)):
        strip.keyframe_insert("volume", frame=frame)
    before = scenes.census()
    assert 4 / 24 <= sounds.onset(api.playblast(tmp_path / "a.mp4", end=10)[0]) <= 6 / 24
    assert scenes.census() == before
