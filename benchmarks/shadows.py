"""What cast shadows add to a frame in a real window."""

from collections.abc import Iterator

import bpy

import harness
from bl_ext.user_default.perilune import api
from harness import Row
from support import scenes
from support.window import Window


def _stage(count: int, rocks: float) -> None:
    """A site of 200 m from eye level, with a block of 2 m on it."""
    ground = scenes.add("grid", size=200, x_subdivisions=100, y_subdivisions=100)
    scenes.sun((1, 0.3, 0.2))
    scenes.camera((0, -12, 3))
    api.scatter(ground, count=count, diameter=(0.2, 20), rocks=rocks).object.name = "Set"
    scenes.add("cube", location=(0, 0, 2)).name = "Block"
    scenes.look((0, -12, 3), (0, 0, 1))
    api.update()


def _frame_seconds(shadows: bool, repeats: int) -> tuple[float, float]:
    """While the view turns, and while an object moves."""

    def move() -> None:
        bpy.data.objects["Block"].location.x += 0.01

    api.get(bpy.data.objects["Set"]).settings.shadows = shadows
    harness.redraw()
    return harness.orbiting_frame_seconds(repeats), harness.seconds(harness.redraw, repeats, move)


def frames() -> Iterator[Row]:
    count, repeats = harness.sized(100_000, 500), harness.sized(7, 1)
    with Window() as window:
        for rocks in (0, 0.04)[: harness.sized(2, 1)]:
            window.reset()
            window.run(_stage, count, rocks)
            off, on = (window.run(_frame_seconds, shadows, repeats) for shadows in (False, True))
            scene = f"{count:,} craters" + " and rocks" * bool(rocks)
            for moving, ours, peer in zip(("the view", "an object"), on, off, strict=True):
                yield Row(f"shadows of {scene}, as {moving} moves", ours, "without them", peer)


if __name__ == "__main__":
    harness.main(frames)
