"""The path of a rig's camera over its shot, sampled between redraws for the viewport to draw."""

from contextlib import suppress
from dataclasses import dataclass

from bpy.types import Object

from ..common.blender import jobs, sampling, state
from ..common.maths.arrays import Floats
from . import update_handlers
from .settings import frame_range, settings_of

_MOST_POINTS = 1000


@dataclass
class _Path:
    points: Floats | None = None
    edits: int = -1
    signature: str = ""


# By the camera's `session_uid`.
_paths: state.Slot[dict[int, _Path]] = state.Slot(dict)


def points(camera: Object) -> Floats | None:
    """The path as it was last sampled. If it may have moved since, sampling is asked for."""
    path = _paths().setdefault(camera.session_uid, _Path())
    key = "orbit path", camera.session_uid
    if path.edits != update_handlers.edits(camera) and not jobs.is_pending(key):
        jobs.request(key, "Orbit path", lambda: _sample(camera, path))
    return path.points


def _sample(camera: Object, path: _Path) -> jobs.Steps:
    with suppress(ReferenceError):  # deleted between two steps
        scene = update_handlers.scene_of(camera)
        path.edits = update_handlers.edits(camera)
        signature = update_handlers.signature(camera, scene, with_camera=True)
        signature += settings_of(camera).signature
        if signature == path.signature:
            return
        start, end = frame_range(camera)
        frames = sampling.spread(start, end, _MOST_POINTS)
        poses = sampling.Poses(len(frames))

        def setup(stage: sampling.Stage) -> sampling.Reader:
            return poses.reader(camera.evaluated_get(stage.evaluate()))

        yield from sampling.visit(scene, [camera], frames, setup, at_once=False)
        path.points, path.signature = poses.matrices()[:, :3, 3], signature
