"""Lights the objects near a relit ground with its light, so that they lie in its shadows."""

from typing import NamedTuple

import gpu
import numpy as np
from gpu.types import GPUFrameBuffer, GPUTexture

from ...common.gpu import gpu_data, screen
from ...common.gpu.frame import Frame
from ...common.gpu.gpu_data import Inputs
from ...common.maths.arrays import Floats, Ints
from ...common.maths.screen_bounds import Rectangle, box_rectangles
from ..model import billboard
from .draw_list import GroundToDraw
from .packing import Display
from .shadow_casters import Casters

# The distances from a ground, as shares of its diagonal, between which its light fades out.
_REACH = np.array((0.25, 0.5))


class LitObjects(NamedTuple):
    ground: GroundToDraw
    casters: Casters
    items: Ints
    rectangle: Rectangle

    def draw(self, target: GPUFrameBuffer) -> None:
        """Into the buffers that solid/receiver.frag writes."""
        with gpu_data.restored_state(), gpu_data.bound(target):
            gpu.state.blend_set("NONE")
            gpu.state.depth_mask_set(True)
            self.casters.draw_receivers(self.items)

    def light(self, inputs: Inputs, factors: GPUTexture, scratch: GPUTexture) -> None:
        """Put their factors among the ground's, which are bound."""
        ground = self.ground
        up: Floats = np.zeros(3)
        if ground.mesh.up is not None:
            up = billboard.transform_normals(ground.matrix, ground.mesh.up)
        shared = {name: inputs[name] for name in ("view", "ground", "ground_positions")}
        read = {name: inputs[name] for name in ("ground_normals", "visibilities", "unlighting")}
        own = {"reach": (_REACH * _diagonal(ground)).tolist(), "ground_up": up.tolist()}
        with screen.drawing_into(scratch, clear=False):
            wider = self.rectangle.padded(2, (scratch.width, scratch.height))
            screen.cover(
                wider, "shadows/object_light", {**shared, **read, **own, "factors": factors}
            )
        screen.cover(self.rectangle, "shadows/object_edges", {**shared, "lighting": scratch})


def in_sight(
    frame: Frame, grounds: list[GroundToDraw], casters: Casters | None
) -> LitObjects | None:
    """They take the light of the largest ground, even when that is out of sight."""
    ground = max(filter(_lights_objects, grounds), key=_diagonal, default=None)
    if not (ground and casters):
        return None
    items = casters.objects_near(ground, _REACH[1] * _diagonal(ground))
    items = items[frame.view.sees(casters.low[items], casters.high[items])]
    if not len(items):
        return None
    boxes = np.stack((casters.low[items], casters.high[items]), axis=1)
    rectangle = Rectangle.around(box_rectangles(frame.view, boxes, np.eye(4)))
    return None if rectangle.is_empty else LitObjects(ground, casters, items, rectangle)


def _lights_objects(ground: GroundToDraw) -> bool:
    """A wall with decals is no reason to relight a room."""
    has_craters = any(not each.atlas.tiles.is_custom for each in ground.sets)
    return has_craters and ground.has_shadows and ground.lighting.display == Display.RELIT


def _diagonal(ground: GroundToDraw) -> float:
    return float(np.linalg.norm(ground.matrix[:3, :3] @ np.ptp(ground.mesh.bounds, axis=0)))
