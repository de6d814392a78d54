"""Labelled images, beside the same frames without labels and from Cycles."""

import json
import runpy
import tempfile
from collections.abc import Iterator
from pathlib import Path

import bpy

import harness
import scratch_profile
from bl_ext.user_default.perilune import api
from harness import Row, seconds, sized

# Cycles takes too long for all the frames, so a few are timed and scaled up.
CYCLES_FRAMES = 3


def _cycles_frame_seconds(folder: Path) -> float:
    scene = bpy.context.scene
    scene.render.engine, scene.render.filepath = "CYCLES", str(folder / "cycles")
    scene.cycles.samples, scene.cycles.use_denoising = sized(16, 1), False
    scene.frame_end = sized(CYCLES_FRAMES, 1)
    api.update()
    return seconds(lambda: bpy.ops.render.render(animation=True), 1) / scene.frame_end


def _playblast_seconds(folder: Path, frames: int, **options: object) -> float:
    return seconds(lambda: api.playblast(folder / "moon.png", end=frames, **options), 1)


def labelling() -> Iterator[Row]:
    """The example's camera jumps on every frame, which is the worst case for the kept rims."""
    example = runpy.run_path(str(scratch_profile.REPOSITORY / "examples" / "data_set.py"))
    settings, render = example["craters"].settings, bpy.context.scene.render
    frames, side = sized(50, 2), sized(640, 64)
    render.resolution_x = render.resolution_y = side
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        peer = _cycles_frame_seconds(folder) * frames
        cycles = f"Cycles, 16 samples, no denoising, scaled up from {CYCLES_FRAMES} frames"
        for kind, smooth, has_shadows in (
            ("at the defaults", True, True),
            ("without anti-aliasing", False, True),
            ("without anti-aliasing or shadows", False, False),
        ):
            settings.shadows = has_shadows
            _playblast_seconds(folder, 1, anti_aliasing=smooth)  # compiles shaders, off the clock
            plain = _playblast_seconds(folder, frames, anti_aliasing=smooth)
            labelled = _playblast_seconds(folder, frames, anti_aliasing=smooth, labels="COCO")
            count = len(json.loads(next(folder.glob("*.json")).read_text())["annotations"])
            work = f"{frames} images of {side} × {side} with {count:,} COCO labels, {kind}"
            yield Row(work, labelled, cycles, peer, faster=20)
            yield Row("the same", labelled, "without labels", plain, within=1.2)


if __name__ == "__main__":
    harness.main(labelling)
