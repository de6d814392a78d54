"""Labelled images, beside the same frames without labels and from Cycles."""

import json
import runpy
import tempfile
from collections.abc import Iterator
from itertools import product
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


def labelling() -> Iterator[Row]:
    """The example's camera jumps on every frame, which is the worst case for the kept rims."""
    runpy.run_path(str(scratch_profile.REPOSITORY / "examples" / "data_set.py"))
    render, frames = bpy.context.scene.render, sized(100, 2)
    render.resolution_x = render.resolution_y = side = sized(640, 64)
    api.capture()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        times: dict[tuple[bool, str | None], float] = {}
        # In turn, so that a slow spell of the machine falls on all alike.
        for _, smooth, labels in product(range(sized(2, 1)), (True, False), (None, "COCO")):
            job = api.Playblast(folder / "a.png", end=frames, labels=labels, anti_aliasing=smooth)
            taken = seconds(lambda job=job: list(job.steps()), 1)
            times[smooth, labels] = min(taken, times.get((smooth, labels), taken))
        count = len(json.loads(job.written[-1].read_text())["annotations"])
        peer = _cycles_frame_seconds(folder) * frames
    cycles = f"Cycles, 16 samples, no denoising, scaled up from {CYCLES_FRAMES} frames"
    for smooth, work in (
        (True, f"{frames} images of {side} × {side} with {count:,} COCO labels"),
        (False, "the same without anti-aliasing, as in the example"),
    ):
        yield Row(work, times[smooth, "COCO"], cycles, peer, faster=20)
        yield Row(work, times[smooth, "COCO"], "without labels", times[smooth, None], within=1.2)


if __name__ == "__main__":
    harness.main(labelling)
