"""Every writer, on a disk that fills up and over files that cannot be replaced."""

import errno
import io
import json
import os
import resource
import stat
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from urllib.parse import unquote

import bpy
import numpy as np
import pytest
from PIL import Image

from bl_ext.user_default.perilune import api
from support import relief, scenes, sounds
from support.window import blender_command

PLAYBLASTS = [".png", ".jpg", ".mp4", ".mov", ".mkv", ".webm"]
SUFFIXES = [*PLAYBLASTS, ".glb", ".gltf", ".csv"]


def shot():
    craters = api.scatter(scenes.add("plane", (0.5, 0.4, 0.3)), count=60, diameter=(0.1, 0.5))
    scenes.camera((0, -1, 2))
    scene = bpy.context.scene
    scene.frame_end, scene.render.resolution_x, scene.render.resolution_y = 2, 32, 32
    return craters


def write(craters, path):
    if path.suffix in PLAYBLASTS:
        api.playblast(path)
    elif path.suffix == ".csv":
        api.export_craters(craters, path)
    else:
        api.export_gltf(path, size=32)


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


@contextmanager
def room_for(size):
    """The system refuses to write any file past this size, so output is kept out of files too."""
    limit, before = resource.RLIMIT_FSIZE, resource.getrlimit(resource.RLIMIT_FSIZE)
    with ExitStack() as undo, redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        undo.callback(resource.setrlimit, limit, before)
        resource.setrlimit(limit, (size, before[1]))
        yield


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_full_disk_raises_and_leaves_the_older_files(tmp_path, suffix):
    craters, path = shot(), tmp_path / f"shot{suffix}"
    write(craters, path)
    older, before = contents(tmp_path), scenes.census()
    largest = max(map(len, older.values()))
    for size in (0, largest // 2, largest - 20):
        with pytest.raises(OSError, match="cannot write"), room_for(size):
            write(craters, path)
        assert contents(tmp_path) == older and scenes.census() == before


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm"])
def test_a_video_that_runs_out_of_room_after_its_frames_raises(tmp_path, suffix):
    shot()
    (path,) = api.playblast(tmp_path / f"shot{suffix}")
    older = path.read_bytes()
    for size in (0, len(older) // 2, len(older) - 20):
        steps = api.Playblast(path).steps()
        assert [next(steps), next(steps)] == [1, 2]
        with pytest.raises(OSError, match="cannot write"), room_for(size):
            next(steps)
        assert contents(tmp_path) == {path.name: older}


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm"])
def test_a_video_holds_neither_the_time_nor_the_path_of_the_file(tmp_path, suffix):
    shot()
    sounds.add_strip(tmp_path / "unannounced.wav", frame=1)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "unannounced.blend"))
    video = api.playblast(tmp_path / f"shot{suffix}", burn_in=True)[0].read_bytes()
    assert b"unannounced" not in video and time.strftime("%Y/%m/").encode() not in video


@pytest.mark.parametrize("options", [{"labels": "COCO"}, {"labels": "CSV"}, {"depth": True}])
def test_labels_that_find_no_room_raise_and_leave_the_older_ones(tmp_path, options):
    shot()
    api.playblast(tmp_path / "shot.png", min_pixels=2, **options)
    older = contents(tmp_path)
    for size in (0, max(map(len, older.values())) - 20):
        with pytest.raises(OSError, match="cannot write"), room_for(size):
            api.playblast(tmp_path / "shot.png", min_pixels=2, **options)
        assert older.items() <= contents(tmp_path).items()


def test_a_sound_track_that_finds_no_room_raises(tmp_path):
    shot()
    sounds.add_strip(tmp_path / "tone.wav", frame=1)
    before = scenes.census()
    steps = api.Playblast(tmp_path / "shot.mp4").steps()
    assert [next(steps), next(steps)] == [1, 2]
    with pytest.raises(OSError, match="cannot write 'sound"), room_for(500):
        next(steps)
    assert list(contents(tmp_path)) == ["tone.wav"] and scenes.census() == before


def textured(name, pixels, file_format="PNG"):
    obj = scenes.add("cube", (1, 1, 1))
    tree = obj.active_material.node_tree
    texture = tree.nodes.new("ShaderNodeTexImage")
    texture.image = bpy.data.images.new(name, *pixels.shape[:2])
    texture.image.pixels = pixels.ravel().tolist()
    texture.image.file_format = file_format
    tree.links.new(texture.outputs[0], tree.nodes["Principled BSDF"].inputs["Base Color"])
    return texture.image


@pytest.mark.parametrize("file_format", ["PNG", "JPEG"])
def test_a_texture_that_finds_no_room_is_not_dropped_in_silence(tmp_path, file_format):
    noise = np.random.default_rng(0).random((256, 256, 4))
    image = textured("Noise", noise, file_format)
    if file_format == "JPEG":
        image.filepath_raw = str(tmp_path / "noise.jpg")
    with pytest.raises(OSError, match="cannot write"), room_for(20_000):
        api.export_gltf(tmp_path / "shot.gltf")
    assert not contents(tmp_path)


def test_a_texture_whose_file_is_missing_does_not_stop_an_export(tmp_path):
    image = textured("Lost", np.ones((2, 2, 4)))
    image.source, image.filepath = "FILE", str(tmp_path / "lost.png")
    assert api.export_gltf(tmp_path / "shot.glb").exists()


def test_the_buttons_report_a_full_disk(tmp_path):
    shot()
    operators = bpy.ops.perilune
    for button, name, options in (
        (operators.playblast, "shot.png", {}),
        (operators.export_gltf, "shot.glb", {"size": 16}),
        (operators.export_craters, "shot.csv", {}),
    ):
        with pytest.raises(RuntimeError, match="Cannot write"), room_for(200):
            button(filepath=str(tmp_path / name), **options)
    assert not contents(tmp_path)


def test_the_shell_command_fails_on_a_full_disk(window, archive, tmp_path):
    def save(path):
        scenes.add("monkey")
        scenes.camera((0, -5, 0))
        bpy.ops.wm.save_as_mainfile(filepath=path)

    environment = window.environment | {"BLENDER_USER_RESOURCES": str(tmp_path / "profile")}
    options = {"env": environment, "cwd": tmp_path, "capture_output": True, "text": True}
    blender = [blender_command(), "--command"]
    window.run(save, str(tmp_path / "shot.blend"))
    install = "extension", "install-file", "-r", "user_default", "-e", archive
    subprocess.run([*blender, *install], check=True, **options)
    (older := tmp_path / "shot0001.png").write_text("older")
    limited = ["sh", "-c", 'trap "" XFSZ; ulimit -f 4; exec "$@"', "sh"]
    playblast = "perilune", "playblast", "shot.blend", "shot.png", "-e", "1", "--size", "200", "200"
    failed = subprocess.run([*limited, *blender, *playblast], **options)
    assert failed.returncode == 1 and "cannot write 'shot0001.png'" in failed.stderr
    assert older.read_text() == "older"


def lock(monkeypatch, locked):
    """Windows neither moves nor replaces a file that is open. Linux has no such lock."""
    replace = os.replace

    def refuse(source, target):
        if locked in (Path(source), Path(target)):
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", refuse)


@pytest.mark.parametrize("suffix", [".mp4", ".glb", ".csv"])
def test_a_locked_file_stays_and_the_new_one_is_kept_beside_it(tmp_path, suffix, monkeypatch):
    craters, path = shot(), tmp_path / f"shot{suffix}"
    write(craters, path)
    whole = path.read_bytes()
    path.write_text("older")
    lock(monkeypatch, path)
    for kept in (f"shot (new){suffix}", f"shot (new 2){suffix}"):
        with pytest.raises(PermissionError) as raised:
            write(craters, path)
        assert str(tmp_path / kept) in str(raised.value) and contents(tmp_path)[kept] == whole
    assert path.read_text() == "older" and len(contents(tmp_path)) == 3


def test_a_locked_frame_does_not_stop_the_others(tmp_path, monkeypatch):
    shot()
    (first := tmp_path / "shot0001.png").write_text("older")
    lock(monkeypatch, first)
    with pytest.raises(PermissionError, match=r"shot0001 \(new\)\.png"):
        api.playblast(tmp_path / "shot.png")
    assert first.read_text() == "older"
    for name in ("shot0001 (new).png", "shot0002.png"):
        with Image.open(tmp_path / name) as image:
            assert np.asarray(image).std() > 5


@pytest.mark.parametrize("name", ["shot.gltf", "shot.bin"])
def test_one_locked_file_of_a_gltf_leaves_two_whole_exports(tmp_path, name, monkeypatch):
    craters, path = shot(), tmp_path / "shot.gltf"
    write(craters, path)
    older = contents(tmp_path)
    craters.settings.seed = 5
    with monkeypatch.context() as patch, pytest.raises(PermissionError, match=r"shot \(new\)"):
        lock(patch, tmp_path / name)
        write(craters, path)
    assert contents(tmp_path) == older | {"shot (new)": False}
    write(craters, path)
    newer = contents(tmp_path / "shot (new)")
    assert newer != older and contents(tmp_path) == newer | {"shot (new)": False}


@pytest.mark.parametrize("suffix", [".png", ".mp4", ".gltf", ".csv"])
def test_files_are_made_in_a_folder_with_the_normal_rights(tmp_path, suffix, monkeypatch):
    """On Windows a file keeps the rights of the folder that it was made in."""
    (plain := tmp_path / "plain").mkdir()
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    modes, replace, rename = set(), os.replace, os.rename

    def noting(move):
        def noted(source, target):
            modes.add(stat.S_IMODE(Path(source).parent.stat().st_mode))
            move(source, target)

        return noted

    craters = shot()
    monkeypatch.setattr(os, "replace", noting(replace))
    monkeypatch.setattr(os, "rename", noting(rename))
    write(craters, plain / f"shot{suffix}")
    assert modes == {stat.S_IMODE(plain.stat().st_mode)}


def test_names_never_become_paths(tmp_path):
    for name in ("Terrain 1/2", "Terrain 1\\2", "../Up"):
        ground = scenes.add("plane", (0.5, 0.5, 0.5))
        ground.name = name
        api.scatter(ground, count=5)
    names = ["CON", "a:b", "a?b", "A*B", '<"|>', "/etc/x", "50%2F", "dot. ", "é" * 120]
    for level, name in enumerate(names):
        textured(name, np.full((2, 2, 4), (level / 10, 0, 0, 1)))
    (folder := tmp_path / "out").mkdir()
    path = api.export_gltf(folder / "shot.gltf", size=16)
    images = [unquote(image["uri"]) for image in json.loads(path.read_text())["images"]]
    assert list(tmp_path.iterdir()) == [folder]
    assert sorted(contents(folder)) == sorted([*images, "shot.bin", "shot.gltf"])
    assert len({name.casefold() for name in images}) == 6 + len(names)
    assert all(name.startswith("shot ") and not set(name) & set('<>:"/\\|?*') for name in images)
    scenes.reset()
    bpy.ops.import_scene.gltf(filepath=str(path))
    reds = [relief.pixels_of(image)[0, 0, 0] for image in bpy.data.images if image.size[0] == 2]
    assert sorted(reds) == pytest.approx(np.arange(len(names)) / 10, abs=0.005)
