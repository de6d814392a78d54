"""Writes pictures and videos through Blender's own writers."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy

from ..common.blender import bulk, current, scratch, versions
from ..common.maths.arrays import Floats
from . import containers

IMAGE_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
# container, codec
VIDEO_FORMATS = {
    ".mp4": ("MPEG4", "H264"),
    ".mov": ("QUICKTIME", "H264"),
    ".mkv": ("MKV", "H264"),
    ".webm": ("WEBM", "WEBM"),
}


def write_image(pixels: Floats, path: Path) -> None:
    """Save display colours (height, width, 4), in the format that the suffix names."""
    image = bulk.new_image("Perilune", pixels)
    try:
        image.file_format = IMAGE_FORMATS[path.suffix.lower()]
        image.save(filepath=str(path), quality=92 if image.file_format == "JPEG" else 15)
    except RuntimeError as error:
        raise _failure(path, error) from error
    finally:
        bpy.data.images.remove(image)
    _refuse_incomplete(path)


def write_video(frames: Sequence[Path], size: tuple[int, int], path: Path) -> None:
    """Encode pictures from one folder at the current scene's frame rate, in a scene of its own."""
    rate = current.scene().render
    scene: Any = bpy.data.scenes.new("Perilune")
    try:
        strip = scene.sequence_editor_create().strips.new_image("Frames", str(frames[0]), 1, 1)
        for frame in frames[1:]:
            strip.elements.append(frame.name)
        scene.frame_start, scene.frame_end = 1, len(frames)
        scene.view_settings.view_transform = "Standard"
        render = scene.render
        render.fps, render.fps_base = rate.fps, rate.fps_base
        render.resolution_x, render.resolution_y = size
        render.dither_intensity = 0
        # Blender would write the time and the path of the user's file into the video.
        for name in dir(render):
            if name.startswith("use_stamp"):
                setattr(render, name, False)
        versions.choose_video_output(render.image_settings)
        render.ffmpeg.format, render.ffmpeg.codec = VIDEO_FORMATS[path.suffix.lower()]
        render.ffmpeg.constant_rate_factor = "HIGH"
        # Blender reads # and {} in a path as templates, so the user's name is given afterwards.
        encoded = frames[0].with_name(f"video{path.suffix.lower()}")
        render.filepath = str(encoded)
        scratch.render(scene, animation=True)
    except RuntimeError as error:
        raise _failure(encoded, error) from error
    finally:
        bpy.data.scenes.remove(scene)
    _refuse_incomplete(encoded)
    # A copy gets the rights of its folder. A moved file would keep the temporary folder's.
    shutil.copyfile(encoded, path)


def _refuse_incomplete(path: Path) -> None:
    with path.open("rb") as file:
        if not containers.is_whole(file, path.suffix):
            raise _failure(path, "it was cut short")


def _failure(path: Path, cause: object) -> OSError:
    """`path` is in a scratch folder, so the folder around that is the one that the user knows."""
    reason = str(cause).removeprefix("Error: ").splitlines()[0]
    disk = path.parent.parent
    return OSError(f"cannot write '{path.name}': {reason}. Is the disk of '{disk}' full?")
