"""The solve over the whole shot."""

from bpy.types import Object, Scene

from ..jobs import Steps
from . import controls, survey, wiring


def solve(camera: Object, scene: Scene, *, at_once: bool) -> Steps:
    settings = controls.settings_of(camera)
    for name, centre in zip(
        ("centre", "second_centre"), survey.centres(camera, scene), strict=False
    ):
        setattr(settings, name, centre)
    wiring.wire(camera, scene)
    yield
