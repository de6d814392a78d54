"""Text over a playblast's frames, in the colours and size of the scene's metadata."""

import textwrap
import time
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import blf
import gpu
import numpy as np
from bpy.types import Object
from gpu.types import GPUTexture
from mathutils import Matrix

from ..common.blender import current
from ..common.gpu import gpu_data, screen
from ..common.maths.arrays import Floats
from ..common.maths.colour import linear_to_display

# Monospaced, so that the text does not shift as the frame counts up.
_FONT = 1
# For a scene that has not chosen its own. The names are those of its `use_stamp_` settings.
_USUAL_FIELDS = "filename", "note", "camera", "lens", "frame"
_GAP = 3  # characters between fields, at least
_LINE_HEIGHT = 1.5


class Fields(NamedTuple):
    top: list[str]
    bottom: list[str]


def fields(camera: Object, frames: range, note: str) -> Fields:
    """The text of the current frame."""
    scene = current.scene()
    render, frame = scene.render, scene.frame_current
    lens: Any = camera.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    passed = [marker for marker in scene.timeline_markers if marker.frame <= frame]
    top = {
        # Not its folder, which tells of the user's machine and is seldom short enough.
        "filename": Path(bpy.data.filepath).name or "Untitled",
        "scene": scene.name,
        "note": note or (render.stamp_note_text if render.use_stamp_note else ""),
        "date": time.strftime("%Y/%m/%d %H:%M"),
    }
    bottom = {
        "camera": camera.name,
        "lens": f"Ortho {lens.ortho_scale:.4g}" if lens.type == "ORTHO" else f"{lens.lens:.1f} mm",
        "marker": max(passed, key=lambda marker: marker.frame).name if passed else "",
        "time": bpy.utils.smpte_from_frame(frame),
        "frame_range": f"{frames.start}:{frames[-1]}",
        "frame": f"Frame {frame:0{len(str(frames[-1]))}}",
    }

    def is_wanted(name: str) -> bool:
        if render.use_stamp and name != "note":
            return getattr(render, f"use_stamp_{name}")
        return name in _USUAL_FIELDS

    return Fields(
        *([text for name, text in bar.items() if text and is_wanted(name)] for bar in (top, bottom))
    )


def draw(pixels: Floats, text: Fields) -> None:
    """Lay a bar along the top and the bottom of display colours with straight alpha."""
    render = current.scene().render
    height, width = pixels.shape[:2]
    blf.size(_FONT, render.stamp_font_size)
    line_height = round(render.stamp_font_size * _LINE_HEIGHT)
    for bar, is_top in ((text.top, True), (text.bottom, False)):
        # A long note must leave most of the picture free.
        lines = _lines(bar, width)[: max(height // 4 // line_height, 1)]
        if not lines:
            continue
        coverage = _coverage(lines, width, line_height)[:height]
        part = pixels[height - len(coverage) :] if is_top else pixels[: len(coverage)]
        _lay_over(part, render.stamp_background, np.ones_like(coverage))
        _lay_over(part, render.stamp_foreground, coverage)


def _width(text: str) -> float:
    return blf.dimensions(_FONT, text)[0]


def _lines(bar: list[str], width: int) -> list[list[str]]:
    """As many fields to a line as fit. One that is longer than a line is wrapped."""
    room, lines = width - _width("00"), list[list[str]]()
    for field in bar:
        characters = max(int(len(field) * room / max(_width(field), 1)), 1)
        for piece in textwrap.wrap(field, characters):
            if lines and _width(("0" * _GAP).join([*lines[-1], piece])) <= room:
                lines[-1].append(piece)
            else:
                lines.append([piece])
    return lines


def _coverage(lines: list[list[str]], width: int, line_height: int) -> Floats:
    """(rows, width, 1), bottom row first. Each line's fields are spread over the width."""
    size, margin = (width, line_height * len(lines)), _width("0")
    to_clip = Matrix.Translation((-1, -1, 0)) @ Matrix.Diagonal((2 / size[0], 2 / size[1], 1, 1))
    texture = GPUTexture(size, format="RGBA16F")
    matrices: Any = gpu.matrix
    with (
        gpu_data.restored_state(),
        screen.drawing_into(texture) as framebuffer,
        matrices.push_pop(),
        matrices.push_pop_projection(),
    ):
        matrices.load_identity()
        matrices.load_projection_matrix(to_clip)
        blf.color(_FONT, 1, 1, 1, 1)
        for row, line in enumerate(reversed(lines)):
            x, spare = margin, width - 2 * margin - sum(map(_width, line))
            for field in line:
                blf.position(_FONT, round(x), round((row + 0.28) * line_height), 0)
                blf.draw(_FONT, field)
                x += _width(field) + spare / max(len(line) - 1, 1)
        return gpu_data.read_colour(framebuffer, size)[..., 3:]


def _lay_over(pixels: Floats, colour: Any, coverage: Floats) -> None:
    over = coverage.clip(0, 1) * colour[3]
    under = pixels[..., 3:] * (1 - over)
    mixed = linear_to_display(np.array(colour[:3])) * over + pixels[..., :3] * under
    pixels[..., :3], pixels[..., 3:] = mixed / np.maximum(over + under, 1e-6), over + under
