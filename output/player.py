"""Plays a finished playblast."""

from pathlib import Path

import bpy

from ..common.blender import scratch
from . import movie


def play(path: Path, frames: range) -> None:
    """Blender's operator plays what a scene has rendered, so it gets one with this output."""
    with scratch.blocks() as new:
        scene = new(bpy.data.scenes)
        render = scene.render
        movie.set_rate(render, frames.step)
        # Braces are doubled, or Blender would read them as templates.
        render.filepath = str(path).replace("{", "{{").replace("}", "}}")
        render.use_file_extension = path.suffix.lower() in movie.VIDEO_FORMATS
        if render.use_file_extension:
            movie.set_video_format(render, path.suffix)
            scene.frame_end = len(frames)
        else:
            scene.frame_start, scene.frame_end = frames.start, frames[-1]
            scene.frame_step = frames.step
        try:
            with bpy.context.temp_override(scene=scene):
                bpy.ops.render.play_rendered_anim()
        except RuntimeError as error:
            reason = str(error).removeprefix("Error: ").splitlines()[0]
            raise OSError(f"cannot play '{path.name}': {reason}") from error
