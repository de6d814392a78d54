"""Which light shines on a ground's craters."""

from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...core.arrays import unit
from .. import studio
from ..frame import Frame

Light = tuple[tuple[float, ...], tuple[float, ...]]


def ranked(scene: Scene) -> list[Object]:
    """A scene's lamps: suns first, and the stronger before the weaker."""
    lamps: list[Any] = [obj for obj in scene.objects if obj.type == "LIGHT"]
    return sorted(lamps, key=lambda lamp: (lamp.data.type != "SUN", -lamp.data.energy, lamp.name))


def is_shown(obj: Object, frame: Frame) -> bool:
    """Whether an object is visible, or would be but for local view."""
    if obj.visible_get(view_layer=frame.view_layer, viewport=frame.space):
        return True
    hidden = obj.hide_viewport or obj.hide_get(view_layer=frame.view_layer)
    return frame.space.local_view is not None and not hidden


def light(chosen: Object | None, lamps: list[Object], frame: Frame) -> Light:
    """The light as `Lighting` holds it, and its colour."""
    if chosen not in lamps:
        chosen = next((lamp for lamp in lamps if is_shown(lamp, frame)), None)
    if chosen is None:
        return (*_key_light(frame), 0), (1, 1, 1)
    lamp: Any = chosen.evaluated_get(frame.depsgraph)
    matrix = lamp.matrix_world
    if lamp.data.type == "SUN":
        return (*(matrix.col[2].xyz.normalized() or (0, 0, 1)), 0), tuple(lamp.data.color)
    return (*matrix.translation, 1), tuple(lamp.data.color)


def _key_light(frame: Frame) -> tuple[float, ...]:
    """The brightest of the studio lights, or one at the upper left where there are none."""
    directions, colours = studio.uniform_block(frame)[:8, :3].reshape(2, 4, 3)
    direction = directions[colours.sum(axis=1).argmax()].astype(np.float64)
    if not colours.any():
        direction = frame.view.inverse_view[:3, :3] @ np.array((-1, 1, 1))
    if frame.clip_plane is not None:
        # A reflection has its lights mirrored. The craters in it keep the ones that they have.
        normal = frame.clip_plane[:3]
        direction -= 2 * normal * (normal @ direction)
    return tuple(unit(direction))
