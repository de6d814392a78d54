"""Writes pictures and videos through Blender's own writers."""

import shutil
import subprocess
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from ..common.blender import bulk, current, scratch, user_handlers, versions
from ..common.maths.arrays import Floats
from . import containers

IMAGE_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
# Container, video codec and audio codec. In Matroska, the AAC of 4.5 would start 21 ms late.
VIDEO_FORMATS = {
    ".mp4": ("MPEG4", "H264", "AAC"),
    ".mov": ("QUICKTIME", "H264", "AAC"),
    ".mkv": ("MKV", "H264", "OPUS"),
    ".webm": ("WEBM", "WEBM", "OPUS"),
}
WITH_ALPHA = ".png", ".webm"
LEAST_SIDE = 15  # Blender's encoder takes 16, and odd sides are rounded up
_POLL_SECONDS = 0.05


class Video(NamedTuple):
    frames: Sequence[Path]  # pictures in one folder
    size: tuple[int, int]
    step: int  # each lasts for this many frames of the scene
    sound: Path | None
    has_alpha: bool


def write_image(pixels: Floats, path: Path, *, has_alpha: bool = False) -> None:
    """Save display colours (height, width, 4), in the format that the suffix names."""
    image = bulk.new_image("Perilune", pixels, alpha=has_alpha)
    try:
        image.file_format = IMAGE_FORMATS[path.suffix.lower()]
        image.save(filepath=str(path), quality=92 if image.file_format == "JPEG" else 15)
    except RuntimeError as error:
        raise failure(path, error) from error
    finally:
        bpy.data.images.remove(image)
    refuse_incomplete(path)


def write_video(video: Video, path: Path, *, stoppable: bool) -> Generator[None, None, None]:
    """Encode a video that runs as long as its frames do in the current scene.

    Nothing can interrupt Blender's encoder. So a stoppable one runs in a second Blender, which
    closing the generator ends. Blender as a Python module has no program to start.
    """
    # Blender reads # and {} in a path as templates, so the user's name is given afterwards.
    encoded = video.frames[0].with_name(f"video{path.suffix.lower()}")
    blend = encoded.with_suffix(".blend") if stoppable and bpy.app.binary_path else None
    try:
        with _encoding_scene(video, encoded) as scene:
            if blend:
                with user_handlers.muted():
                    scene.view_layers[0].update()  # 5.2.2 crashes on writing one that is stale
                bpy.data.libraries.write(str(blend), {scene})
            else:
                scratch.render(scene, animation=True)
    except RuntimeError as error:
        raise failure(encoded, error) from error
    if blend:
        yield from _render_apart(blend, encoded)
    refuse_incomplete(encoded)
    # A copy gets the rights of its folder. A moved file would keep the temporary folder's.
    shutil.copyfile(encoded, path)


def set_rate(render: Any, step: int) -> None:
    """The rate at which every `step`th frame of the current scene plays in real time."""
    rate = current.scene().render
    render.fps, render.fps_base = rate.fps, rate.fps_base * step


def set_video_format(render: Any, suffix: str) -> None:
    versions.choose_video_output(render.image_settings)
    render.ffmpeg.format, render.ffmpeg.codec, _ = VIDEO_FORMATS[suffix.lower()]


def refuse_incomplete(path: Path) -> None:
    with path.open("rb") as file:
        if not containers.is_whole(file, path.suffix):
            raise failure(path, "it was cut short")


def failure(path: Path, cause: object) -> OSError:
    """`path` is in a scratch folder, so the folder around that is the one that the user knows."""
    reason = str(cause).removeprefix("Error: ").splitlines()[0]
    disk = path.parent.parent
    return OSError(f"cannot write '{path.name}': {reason}. Is the disk of '{disk}' full?")


@contextmanager
def _encoding_scene(video: Video, path: Path) -> Iterator[Any]:
    scene: Any = bpy.data.scenes.new("Perilune")
    sounds = set(bpy.data.sounds)
    try:
        render = scene.render
        set_rate(render, video.step)
        strips = scene.sequence_editor_create().strips
        strip = strips.new_image("Frames", str(video.frames[0]), 1, 1)
        for frame in video.frames[1:]:
            strip.elements.append(frame.name)
        scene.frame_start, scene.frame_end = 1, len(video.frames)
        scene.view_settings.view_transform = "Standard"
        render.resolution_x, render.resolution_y = video.size
        render.dither_intensity = 0
        # Blender would write the time and the path of the user's file into the video.
        for name in dir(render):
            if name.startswith("use_stamp"):
                setattr(render, name, False)
        set_video_format(render, path.suffix)
        render.ffmpeg.constant_rate_factor = "HIGH"
        if video.has_alpha:
            render.image_settings.color_mode = "RGBA"
        if video.sound:
            strips.new_sound("Sound", str(video.sound), 2, 1)
            render.ffmpeg.audio_codec = VIDEO_FORMATS[path.suffix][2]
        render.filepath = str(path)
        yield scene
    finally:
        bpy.data.scenes.remove(scene)
        bpy.data.batch_remove(list(set(bpy.data.sounds) - sounds))


def _render_apart(blend: Path, encoded: Path) -> Generator[None, None, None]:
    command = [
        bpy.app.binary_path,
        "--background",
        "--factory-startup",
        str(blend),
        "--render-anim",
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while process.returncode is None:
                yield
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
        finally:
            process.kill()
    if process.returncode or not encoded.exists():
        raise failure(encoded, f"the encoder ended with code {process.returncode}")
