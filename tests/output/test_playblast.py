import subprocess
import threading
import time
from pathlib import Path

import bpy
import numpy as np
import pytest
from PIL import Image

from bl_ext.user_default.perilune import api
from support import pictures, scenes, sounds
from support.window import blender_command

SIZE = (96, 54)


def shot():
    cube = scenes.add("cube", (0.8, 0.1, 0.1), size=1, location=(-1, 0, 0.6))
    cube.keyframe_insert("location", frame=1)
    cube.location.x = 1
    cube.keyframe_insert("location", frame=4)
    api.mirror(scenes.add("plane", size=8), strength=1, roughness=0)
    scenes.camera((0, -7, 2))
    scene = bpy.context.scene
    scene.frame_end = 4
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    scene.frame_set(2)


def captured(frame):
    bpy.context.scene.frame_set(frame)
    return api.capture()[..., :3]


def decoded(video, frame):
    """One frame of a video, as Blender's sequencer reads it."""
    scenes.reset()
    scene = bpy.context.scene
    scene.sequence_editor_create().strips.new_movie("Video", str(video), 1, 1)
    scene.frame_current = frame
    return pictures.render("BLENDER_WORKBENCH", SIZE)


@pytest.mark.parametrize(
    ("name", "second"), [("shot.png", "shot0002.png"), ("é ##.v1.PNG", "é 02.v1.PNG")]
)
def test_images_are_the_captures_and_the_scene_is_untouched(tmp_path, empty_scene, name, second):
    shot()
    before = scenes.census()
    written = api.playblast(tmp_path / name)
    assert sorted(tmp_path.iterdir()) == written and len(written) == 4
    assert written[1].name == second
    assert empty_scene.frame_current == 2 and scenes.census() == before
    for frame, path in enumerate(written, start=1):
        with Image.open(path) as image:
            assert np.abs(pictures.from_image(image) - captured(frame)).max() < 1 / 255


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm"])
def test_a_video_holds_the_frames(tmp_path, empty_scene, suffix):
    shot()
    empty_scene.render.fps = 30
    before = scenes.census()
    video = tmp_path / f"take #{{1}}{suffix}"
    assert api.playblast(video) == [video] == list(tmp_path.iterdir())
    assert scenes.census() == before and empty_scene.render.image_settings.file_format == "PNG"
    first, last = captured(1), captured(4)
    clip = bpy.data.movieclips.load(str(video))
    assert (clip.frame_duration, round(clip.fps), tuple(clip.size)) == (4, 30, SIZE)
    picture = decoded(video, 4)
    assert np.abs(picture - last).mean() < 3 / 255 < np.abs(picture - first).mean()


def test_a_stopped_video_leaves_the_old_file(tmp_path, empty_scene):
    shot()
    video = tmp_path / "shot.mp4"
    video.write_text("the last good take")
    steps = api.Playblast(video).steps()
    next(steps)
    steps.close()
    assert list(tmp_path.iterdir()) == [video] and video.read_text() == "the last good take"
    assert empty_scene.frame_current == 2


@pytest.mark.parametrize(
    ("name", "keywords", "cause"),
    [
        ("shot.gif", {}, "path"),
        ("missing/shot.mp4", {}, "folder"),
        ("missing/shot.png", {}, "folder"),
        ("shot.png", {"start": 9}, "start"),
        ("shot.png", {"end": 2.5}, "end"),
        ("shot.mp4", {"size": (64, 8)}, "size"),
        ("shot.png", {"step": 0}, "step"),
        ("shot.png", {"burn_in": "yes"}, "burn_in"),
        ("shot.png", {"colour": True}, "colour"),
    ],
)
def test_bad_arguments_are_named_and_write_nothing(tmp_path, name, keywords, cause):
    shot()
    with pytest.raises((ValueError, TypeError, OSError), match=cause):
        api.playblast(tmp_path / name, **keywords)
    assert not list(tmp_path.iterdir())


def test_the_button_writes_frames_until_esc(window, tmp_path):
    def start(path):
        shot()
        bpy.ops.perilune.playblast("INVOKE_DEFAULT", filepath=path, start=1, end=9000)

    def state():
        running = bpy.context.window_manager.windows[0].modal_operators
        return [operator.bl_idname for operator in running], bpy.context.scene.frame_current

    window.run(start, str(tmp_path / "shot.png"))
    window.settle()
    window.move(600, 400)
    window.key("Return")  # accepts the file browser
    deadline = time.monotonic() + 120
    while len(list(tmp_path.glob("*.png"))) < 3:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    window.move(610, 410)
    window.key("Escape")
    assert window.run(state) == ([], 2)
    assert 3 <= len(list(tmp_path.iterdir())) < 9000


def test_the_dialog_encodes_apart_and_plays_the_video(window, tmp_path):
    def start(folder):
        shot()
        sounds.add_strip(folder / "tone.wav", frame=3)
        paths = bpy.context.preferences.filepaths
        paths.animation_player_preset, paths.animation_player = "CUSTOM", str(folder / "player")
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / "unannounced.blend"))
        before = scenes.census()
        bpy.ops.perilune.playblast("INVOKE_DEFAULT", filepath=str(folder / "take {1}.mp4"))
        return before

    def finish():
        bpy.context.preferences.filepaths.animation_player_preset = "INTERNAL"
        return scenes.census()

    played, video = tmp_path / "played", tmp_path / "take {1}.mp4"
    (player := tmp_path / "player").write_text(
        f'#!/bin/sh\nprintf %s "$1" >"{played}.part" && mv "{played}.part" "{played}"'
    )
    player.chmod(0o755)
    before = window.run(start, tmp_path)
    window.settle()
    window.move(600, 400)
    window.key("Return")
    deadline = time.monotonic() + 240
    while not played.exists():
        assert time.monotonic() < deadline and not window.complaints()
        time.sleep(0.1)
    assert played.read_text() == str(video) and window.run(finish) == before
    assert b"unannounced" not in video.read_bytes()
    assert sounds.onset(video) == pytest.approx(2 / 24, abs=sounds.SLACK)
    shot()
    last = captured(4)
    assert np.abs(decoded(video, 4) - last).mean() < 3 / 255


def test_encoding_can_be_stopped(window, tmp_path):
    def stop_while_encoding(path):
        def children():
            return Path(f"/proc/self/task/{threading.get_native_id()}/children").read_text().split()

        shot()
        others, before = set(children()), scenes.census()
        steps = api.Playblast(path).steps(stoppable_encoding=True)
        yielded, during = [next(steps) for _ in range(5)], set(children()) - others
        steps.close()
        return yielded, len(during), set(children()) - others, scenes.census() == before

    (video := tmp_path / "shot.mp4").write_text("the last good take")
    assert window.run(stop_while_encoding, video) == ([1, 2, 3, 4, None], 1, set(), True)
    assert list(tmp_path.iterdir()) == [video] and video.read_text() == "the last good take"


def test_the_shell_command_and_its_exit_codes(window, archive, tmp_path):
    def save(path):
        shot()
        bpy.ops.wm.save_as_mainfile(filepath=path)

    def blender(*arguments):
        profile = {"BLENDER_USER_RESOURCES": str(tmp_path / "profile")}
        command = [blender_command(), "--command", *arguments]
        return subprocess.run(
            command, env=window.environment | profile, cwd=tmp_path, capture_output=True, text=True
        )

    window.run(save, str(tmp_path / "shot.blend"))
    blender("extension", "install-file", "-r", "user_default", "-e", archive).check_returncode()
    frame = "-s", "3", "-e", "3"
    done = blender("perilune", "playblast", "shot.blend", "shot.png", *frame, "--labels", "yolo")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "shot0003.txt").exists()
    shot()
    with Image.open(tmp_path / "shot0003.png") as image:
        assert np.abs(pictures.from_image(image) - captured(3)).mean() < 1 / 255
    for arguments, code, cause in (
        (("missing.blend", "out.mp4"), 1, "missing.blend"),
        (("shot.blend", "out.gif"), 2, "must end in"),
        (("shot.blend",), 2, "output"),
    ):
        failed = blender("perilune", "playblast", *arguments)
        assert failed.returncode == code and cause in failed.stderr
