"""Which light shines on a ground's craters."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object

from ...common.blender.placements import Placement
from ...common.gpu.frame import Frame
from ...common.maths.arrays import Floats, unit
from ...common.solid import studio


class Light(NamedTuple):
    # Towards a sun with w = 0, or a lamp's place with w = 1.
    source: tuple[float, ...]
    colour: tuple[float, ...]
    # The key light casts none: a room or a sky dome would leave the ground in the dark.
    casts_shadows: bool


def is_shown(obj: Object, frame: Frame) -> bool:
    """Whether an object is visible, or would be but for local view."""
    if obj.visible_get(view_layer=frame.view_layer, viewport=frame.space):
        return True
    hidden = obj.hide_viewport or obj.hide_get(view_layer=frame.view_layer)
    return frame.space.local_view is not None and not hidden


class LightFinder:
    """Caches which objects are lights. Make a new one when that may have changed."""

    def __init__(self) -> None:
        self._ranked: dict[int, list[Object]] = {}

    def light(
        self,
        chosen: Object | None,
        placement: Placement,
        frame: Frame,
        is_well_placed: Callable[[Floats], bool],
    ) -> Light:
        offsets: dict[Object, Floats] = {}
        lamps = self._ranked_lights(frame.scene.session_uid, frame.scene.objects)
        collection = placement.instancer and placement.instancer.instance_collection
        if collection and placement.obj.name in collection.all_objects:
            beside = self._ranked_lights(collection.session_uid, collection.all_objects)
            offsets = {lamp: placement.offset for lamp in beside if not lamp.hide_viewport}
            lamps = sorted([*lamps, *offsets], key=_rank)
        if chosen in lamps:
            return _light_of(chosen, offsets.get(chosen, np.eye(4)), frame)
        for lamp in lamps:
            if lamp in offsets or is_shown(lamp, frame):
                light = _light_of(lamp, offsets.get(lamp, np.eye(4)), frame)
                if not light.source[3] or is_well_placed(np.array(light.source[:3])):
                    return light
        return Light((*_key_light(frame), 0), (1, 1, 1), casts_shadows=False)

    def _ranked_lights(self, owner: int, objects: Iterable[Object]) -> list[Object]:
        if owner not in self._ranked:
            self._ranked[owner] = sorted((obj for obj in objects if obj.type == "LIGHT"), key=_rank)
        return self._ranked[owner]


def _rank(lamp: Any) -> tuple[bool, float, str]:
    """Suns first, and the stronger before the weaker."""
    return lamp.data.type != "SUN", -lamp.data.energy, lamp.name


def _light_of(obj: Any, offset: Floats, frame: Frame) -> Light:
    lamp: Any = obj.evaluated_get(frame.depsgraph)
    matrix = offset @ np.array(lamp.matrix_world)
    if lamp.data.type != "SUN":
        source = *matrix[:3, 3], 1
    else:
        source = *(unit(matrix[:3, 2]) if matrix[:3, 2].any() else (0, 0, 1)), 0
    return Light(source, lamp.data.color[:], lamp.data.use_shadow)


def _key_light(frame: Frame) -> tuple[float, ...]:
    """The brightest of the studio lights, or one at the upper left where there are none."""
    lights = studio.lights(frame)
    direction = lights.directions[:3, lights.diffuse.sum(axis=0).argmax()]
    if not lights.diffuse.any():
        direction = frame.view.inverse_view[:3, :3] @ np.array((-1, 1, 1))
    # A reflection has its lights mirrored. The craters in it keep the ones that they have.
    for plane in reversed(frame.mirror_planes):
        direction = direction - 2 * plane[:3] * (plane[:3] @ direction)
    return tuple(unit(direction))
