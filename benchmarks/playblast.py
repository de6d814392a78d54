"""A playblast, beside a render of the same frames in EEVEE."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import bpy

import harness
import scratch_profile
from bl_ext.user_default.perilune import api
from harness import Row, seconds
from support import pictures, shot
from support.window import blender_command

SIZE = (640, 360)
# EEVEE takes too long in software for all the frames, so a few are timed and scaled up.
EEVEE_FRAMES = 2


def _eevee_frame_seconds(folder: Path) -> float:
    scene = bpy.context.scene
    scene.render.engine, scene.render.filepath = pictures.EEVEE, str(folder / "eevee")
    scene.frame_start = scene.frame_end = 10
    samples, scene.eevee.taa_render_samples = scene.eevee.taa_render_samples, 1
    bpy.ops.render.render(animation=True)  # compiles its shaders, off the clock
    scene.eevee.taa_render_samples = harness.sized(samples, 1)
    scene.frame_end += EEVEE_FRAMES - 1
    taken = seconds(lambda: bpy.ops.render.render(animation=True), 1)
    assert len(list(folder.glob("eevee*.png"))) == EEVEE_FRAMES
    return taken / EEVEE_FRAMES


def _shell_seconds(folder: Path, frames: int) -> float:
    def blender(*arguments: str | Path) -> None:
        profile = {"BLENDER_USER_RESOURCES": str(folder / "profile")}
        environment = scratch_profile.CLEAN_ENVIRONMENT | profile
        command = [blender_command(), "--command", *arguments]
        subprocess.run(command, env=environment, cwd=folder, check=True, capture_output=True)

    blender(
        "extension", "install-file", "-r", "user_default", "-e", scratch_profile.installed_zip()
    )
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "shot.blend"))
    blast = ("perilune", "playblast", "shot.blend", "shell.mp4", "-e", str(frames))
    return seconds(lambda: blender(*blast), 1)


def playblasting() -> Iterator[Row]:
    frames = harness.sized(100, 2)
    shot.build()
    render = bpy.context.scene.render
    render.resolution_x, render.resolution_y = SIZE
    api.capture()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        path = str(folder / "shot.mp4")
        ours = {
            "`api`": seconds(lambda: api.playblast(path, end=frames), 1),
            "button": seconds(lambda: bpy.ops.perilune.playblast(filepath=path, end=frames), 1),
            "shell, with start-up": _shell_seconds(folder, frames),
        }
        peer = _eevee_frame_seconds(folder) * frames
    for way, taken in ours.items():
        work = f"playblast with all three tools, {frames} frames at 640 × 360, {way}"
        yield Row(work, taken, f"EEVEE, scaled up from {EEVEE_FRAMES} frames", peer, faster=10)


if __name__ == "__main__":
    harness.main(playblasting)
