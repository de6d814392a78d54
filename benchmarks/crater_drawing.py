"""Drawing craters in a real window, adding one to many, and baking them."""

import time
from collections.abc import Callable, Iterator

import bpy
import numpy as np

import harness
from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.gpu import gpu_context
from bl_ext.user_default.perilune.common.gpu.frame import Frame
from bl_ext.user_default.perilune.craters.viewport import draw_list
from harness import Row, seconds
from support import relief, scenes
from support.window import Window


def _hills(side: int = 200) -> bpy.types.Object:
    """10 units across, with 2 × side² triangles."""
    ground = scenes.add("grid", (0.6, 0.6, 0.6), size=10, x_subdivisions=side, y_subdivisions=side)
    points = np.empty((len(ground.data.vertices), 3))
    ground.data.vertices.foreach_get("co", points.ravel())
    points[:, 2] = 0.25 * np.sin(points[:, 0] * 1.1) * np.cos(points[:, 1] * 0.8)
    ground.data.vertices.foreach_set("co", points.ravel())
    ground.data.shade_smooth()
    return ground


def _stage(side: int) -> None:
    _hills(side).name = "Ground"
    scenes.sun((1, 0.3, 0.4))
    scenes.look((0, -7, 7))
    bpy.ops.object.select_all(action="DESELECT")
    overlay = scenes.viewport()[2].overlay
    # Lines over the ground would pass for craters.
    overlay.show_floor = overlay.show_axis_x = overlay.show_axis_y = overlay.show_cursor = False
    overlay.show_extras = False


def _scatter(count: int) -> None:
    api.scatter(bpy.data.objects["Ground"], count=count).object.name = "Set"
    api.update()


def _show_in_eevee() -> None:
    """The geometry that a render of this view uses, in place of the viewport's pass."""
    _, region, _ = scenes.viewport()
    scenes.camera((0, -7, 7), lens=25)
    render = bpy.context.scene.render
    render.resolution_x, render.resolution_y = region.width, region.height
    api.get(bpy.data.objects["Set"]).settings.render_in_viewport = True
    api.update()
    scenes.viewport()[2].shading.type = "RENDERED"


def _eevee_is_drawing(solid_seconds: float) -> bool:
    """Until its shaders are ready it draws nothing, which is quicker than Solid shading."""
    return harness.orbiting_frame_seconds(1) > solid_seconds


def _detail(window: Window) -> float:
    """How much neighbouring pixels differ in the middle of the viewport."""
    return float(np.abs(np.diff(window.screenshot()[300:500, 300:500, 1], axis=0)).mean())


def drawing() -> Iterator[Row]:
    with Window() as window:
        for count in (harness.sized(100_000, 2000), harness.sized(1_000_000, 4000)):
            window.reset()
            window.run(_stage, harness.sized(200, 20))
            bare, smooth = window.run(harness.orbiting_frame_seconds), _detail(window)
            window.run(_scatter, count)
            ours = window.run(harness.orbiting_frame_seconds)
            assert _detail(window) > 1.5 * smooth, "we drew no craters"
            yield Row(f"drawing {count:,} craters, real window", ours, "the bare ground", bare)
            yield Row(f"time that {count:,} craters add to a frame", ours - bare)
            if count > harness.sized(100_000, 2000):
                continue
            window.run(_show_in_eevee)
            deadline = time.monotonic() + 600
            while window.run(harness.is_compiling) or not window.run(_eevee_is_drawing, bare):
                assert time.monotonic() < deadline, "EEVEE never drew"
                time.sleep(0.5)
            peer = window.run(harness.orbiting_frame_seconds, 5)
            assert _detail(window) > 1.5 * smooth, "EEVEE drew no craters"
            yield Row(f"drawing {count:,} craters, real window", ours, "EEVEE", peer, faster=3)


def adding() -> Iterator[Row]:
    count = harness.sized(1_000_000, 5000)
    craters = api.scatter(_hills(harness.sized(500, 20)), count=count)
    scenes.camera((0, -7, 7))

    def uploaded_after(change: Callable[[], object]) -> float:
        def work() -> None:
            change()
            draw_list.gather(frame)

        return seconds(work)

    gpu_context.ensure()
    view = api.View.from_camera(bpy.context.scene.camera)
    depsgraph, space = bpy.context.evaluated_depsgraph_get(), scenes.viewport()[2]
    frame = Frame("bench", bpy.context.scene, bpy.context.view_layer, depsgraph, space, view, None)
    anew = uploaded_after(lambda: setattr(craters.settings, "seed", craters.settings.seed + 1))
    added = uploaded_after(lambda: craters.add((0, 0, 0), [0.5]))
    yield Row(
        f"adding one crater to {count:,}, until it is on the GPU", added, "a full scatter", anew
    )


def baking() -> Iterator[Row]:
    for size in (harness.sized(1024, 64), harness.sized(4096, 128)):
        scenes.reset()
        yield from _baking(size)


def _baking(size: int) -> Iterator[Row]:
    ground = scenes.add("plane", (0.6, 0.6, 0.6))
    craters = api.scatter(ground, count=harness.sized(10_000, 100))
    api.bake(ground, size=16)  # compiles the shaders
    ours = seconds(lambda: api.bake(ground, size=size, colour=False, height=False))
    yield Row(f"baking three {size}² maps", seconds(lambda: api.bake(ground, size=size), 1))
    scenes.select(ground)
    button = seconds(lambda: bpy.ops.perilune.bake(size=size, colour=False, height=False), 1)
    yield Row(f"baking a {size}² normal map by the button", button)
    # One vertex to four texels, and the time to make it is not counted.
    detailed = relief.displaced(craters, size // 2)
    craters.remove()
    images = []
    peer = seconds(lambda: images.append(relief.cycles_normal_map(detailed, ground, size)), 1)
    assert relief.pixels_of(images[0])[..., 0].std() > 0.005, "Cycles baked no craters"
    peer += seconds(images[0].pack, 1)
    target = 10 if size == 4096 else None
    yield Row(f"baking and packing a {size}² normal map", ours, "Cycles", peer, faster=target)


if __name__ == "__main__":
    harness.main(drawing, adding, baking)
