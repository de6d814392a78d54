"""Records the extension's draw calls at 1920 × 1080, for gpu_replay.py to time on another machine.

tools/python benchmarks/gpu_record.py FILE [--quick] [craters] [mirror]
"""

import argparse
from pathlib import Path

import bpy
import gpu
import gpu_recorder
import numpy as np
from mathutils import Matrix, Vector

import mirror as mirror_scenes
from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.gpu import gpu_context
from bl_ext.user_default.perilune.common.gpu.frame import Frame
from bl_ext.user_default.perilune.common.maths.view import View
from support import scenes

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file", type=Path)
parser.add_argument("--quick", action="store_true", help="tiny inputs, to see that it all runs")
parser.add_argument("only", nargs="*", help="craters or mirror")
options = parser.parse_intermixed_args()

SIZE = (320, 180) if options.quick else (1920, 1080)
PROJECTION = np.array(((1.35, 0, 0, 0), (0, 2.4, 0, 0), (0, 0, -1.0002, -0.2), (0, 0, -1, 0)))
# Half the sides of a ground that fills the picture from above.
HALF = np.array((160, 90))
VIEWS = {
    "from above": ((0, 0, 216), (0, 0, 0)),
    "oblique": ((0, -135, 63), (0, -18, 0)),
    "low fly-over": ((0, -81, 9), (0, -50, 0)),
    "close": ((0, 0, 27), (0, 0, 0)),
}
active_framebuffer = gpu.state.active_framebuffer_get


def draw(name: str | None, eye: tuple[float, ...], target: tuple[float, ...]) -> None:
    """One redraw of a view that has moved."""
    back = Vector(eye) - Vector(target)
    pose = Matrix.LocRotScale(Vector(eye), back.to_track_quat("Z", "Y"), None)
    view = View(np.array(pose.inverted()), PROJECTION, SIZE)
    _, region, space = scenes.viewport()
    api.update()
    context = bpy.context
    offscreen = gpu.types.GPUOffScreen(*SIZE, format="RGBA16F")
    matrices = Matrix(view.view_matrix.tolist()), Matrix(view.projection.tolist())
    context.preferences.system.viewport_aa = "FXAA"  # as while the view moves
    space.overlay.show_overlays = False
    offscreen.draw_view3d(context.scene, context.view_layer, space, region, *matrices)
    with offscreen.bind():
        drawn = context.scene, context.view_layer, context.evaluated_depsgraph_get(), space
        gpu_recorder.record(name, Frame("benchmark", *drawn, view, active_framebuffer()))
    offscreen.free()


def craters() -> None:
    """N(≥D) ~ D⁻², down to the size at which the ground is in Trask's equilibrium."""
    count = 2000 if options.quick else 1_000_000
    ground = scenes.add("plane", (0.6, 0.6, 0.6))
    ground.data.transform(Matrix.Diagonal((*HALF, 1, 1)))
    scenes.sun((0.86, 0.35, 0.37))
    least = (10**-1.1 * 4 * HALF.prod() / count) ** 0.5
    settings = api.scatter(ground, count=count, diameter=(least, 36), regolith=1).settings
    settings.shadows = False
    for name, (eye, target) in VIEWS.items():
        draw(f"craters, {name}", eye, target)
    settings.shadows = True
    for name, (eye, target) in VIEWS.items():
        draw(f"with shadows, {name}, first frame", eye, target)
        draw(f"with shadows, {name}", np.add(eye, (0, 0, 0.002 * eye[2])), target)


def mirror() -> None:
    mirror_scenes._balls(*((4, 12) if options.quick else (100, 64)))
    floor, eye = bpy.data.objects["Plane"], (7, -15, 7)
    settings = api.mirror(floor).settings
    draw("mirror, default finish", eye, (0, 0, 0))
    settings.roughness = 0
    draw("mirror, polished", eye, (0, 0, 0.1))
    api.get(floor).remove()
    mirror_scenes._ripple()
    draw(None, eye, (0, 0, 0))
    draw("mirror, rippled puddles", eye, (0, 0, 0.1))
    mirror_scenes._stage()
    api.mirror(bpy.data.objects["Plane"])
    scenes.add("monkey", (0.8, 0.3, 0.1), size=4, location=(0, 0, 2))
    draw("mirror, one object", eye, (0, 0, 0))


gpu_context.ensure()
gpu_recorder.install()
for stage in (craters, mirror):
    if not options.only or stage.__name__ in options.only:
        scenes.reset()
        stage()
gpu_recorder.recording.save(options.file)
