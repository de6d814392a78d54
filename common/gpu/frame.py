"""All that a pass needs to know of the picture it draws into."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Depsgraph, RegionView3D, Scene, SpaceView3D, ViewLayer
from gpu.types import GPUFrameBuffer

from ..maths.arrays import Floats
from ..maths.view import View


@dataclass(frozen=True)
class Frame:
    # The same from redraw to redraw of one viewport region. Passes key their buffers by it.
    viewport: Hashable
    scene: Scene
    view_layer: ViewLayer
    depsgraph: Depsgraph
    space: SpaceView3D
    view: View
    # Linear colour and depth of `view.size` pixels, with the scene already in it.
    framebuffer: GPUFrameBuffer
    # It is drawn once, so a pass cannot wait for the view to come to rest.
    is_final: bool = False
    # In a reflection: the world plane (normal, offset) whose negative side is not drawn.
    clip_plane: Floats | None = None
    # In a reflection: the planes of all the mirrors that it is seen through, from the eye on.
    mirror_planes: tuple[Floats, ...] = ()
    # Which of a quad view's regions it is. By default the space's main one.
    region_data: RegionView3D | None = None

    @property
    def clipping_region(self) -> Floats:
        """Alt+B's six world planes, whose negative sides are not drawn. Unused ones are zeros."""
        region: Any = self.region_data or self.space.region_3d
        is_clipped = region.use_clip_planes and self.space.shading.type == "SOLID"
        return np.array(region.clip_planes) if is_clipped else np.zeros((6, 4))

    def mirrored(self, directions: Floats) -> Floats:
        """Directions (3, n) as the mirrors that this frame is seen through turn them."""
        for plane in self.mirror_planes:
            directions = directions - 2 * np.outer(plane[:3], plane[:3] @ directions)
        return directions
