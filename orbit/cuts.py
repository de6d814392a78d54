"""The markers at which a scene cuts to a rig."""

import json
from typing import Any

from bpy.types import Object, Scene, TimelineMarker

from .settings import settings_of

# A marker can hold no custom property, so ours are known by these names.
_CUT, _OPENING = "Orbit Cut", "Orbit Opening"


def add(camera: Object, scene: Scene, frame: int, previous: Object | None) -> TimelineMarker:
    """Cut to the camera on a frame. `previous` is the scene's camera while it has no cuts."""
    bound = _bound(scene)
    # Before the first marker, Blender shows that marker's camera too.
    opening = bound[0].camera if bound else previous
    is_first = not bound or bound[0].frame >= frame
    if is_first and frame > scene.frame_start and opening not in (None, camera):
        _new(scene, opening, scene.frame_start, _OPENING)
    marker = next((marker for marker in bound if marker.frame == frame), None)
    if marker is None:
        marker = _new(scene, camera, frame, _CUT)
    elif marker.camera != camera:
        replaced = _replaced(camera) | {str(frame): marker.camera.name}
        settings_of(camera).replaced_cameras = json.dumps(replaced)
        marker.camera = camera
    shown = [other for other in _bound(scene) if other.frame <= scene.frame_current]
    scene.camera = (shown or _bound(scene)[:1])[-1].camera
    return marker


def remove(camera: Object, scene: Scene) -> None:
    """Take back what `add` did for this camera."""
    ours = [marker for marker in _bound(scene) if marker.camera == camera]
    for marker in ours:
        if old := scene.objects.get(_replaced(camera).get(str(marker.frame), "")):
            marker.camera = old
        elif marker.name in {_CUT, _OPENING}:
            scene.timeline_markers.remove(marker)
    left = _bound(scene)[:2]
    if ours and left and left[0].name == _OPENING and left[0].camera == left[-1].camera:
        scene.timeline_markers.remove(left[0])


def _replaced(camera: Object) -> dict[str, str]:
    """By frame, the names of the cameras whose markers this one has taken over."""
    return json.loads(settings_of(camera).replaced_cameras or "{}")


def _bound(scene: Scene) -> list[Any]:
    found = (marker for marker in scene.timeline_markers if marker.camera)
    return sorted(found, key=lambda marker: marker.frame)


def _new(scene: Scene, camera: Any, frame: int, name: str) -> Any:
    marker = scene.timeline_markers.new(name, frame=frame)
    marker.camera, marker.select = camera, False
    return marker
