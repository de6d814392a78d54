"""Keeps rigs wired and solved as the file changes."""

from bpy.types import Object, Scene

from .. import current
from . import sampling, solve, wiring


def scene_of(camera: Object) -> Scene:
    scenes = camera.users_scene
    return current.scene() if current.scene() in scenes or not scenes else scenes[0]


def changed(camera: Object) -> None:
    wiring.wire(camera, scene_of(camera))


def update(camera: Object) -> None:
    changed(camera)
    sampling.run(solve.solve(camera, scene_of(camera), at_once=True))
