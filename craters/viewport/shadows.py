"""Cast shadows in Solid shading: how much of a ground's light reaches each pixel."""

from collections.abc import Hashable, Iterable

import gpu
import numpy as np
from gpu.types import GPUTexture

from ...common.gpu import gpu_data, screen
from ...common.gpu.gpu_data import Inputs
from ...common.maths.arrays import Floats, transform_points
from ...common.maths.screen_bounds import Rectangle
from ...common.maths.view import View
from . import shadow_heights
from .draw_list import GroundToDraw
from .shadow_cascades import Cascade, Receivers
from .shadow_casters import Casters
from .shadow_heights import HeightMaps
from .shadow_maps import ShadowMaps

# Cascades are fitted to this many tiles a side. The GPU measures smaller ones, to use more cores.
_TILES, _PARTS = 24, 4
# The side of a ground that is small on the screen, of which the whole is 2.
_SMALL = 0.6


class Shadows:
    """One viewport's maps and buffers."""

    def __init__(self) -> None:
        self._maps: dict[Hashable, tuple[HeightMaps, ShadowMaps]] = {}
        self._textures = screen.Textures()

    def keep(self, grounds: Iterable[GroundToDraw]) -> None:
        """Free the maps of all other grounds."""
        keys = {ground.key for ground in grounds if ground.has_shadows}
        self._maps = {key: maps for key, maps in self._maps.items() if key in keys}

    def visibilities(
        self,
        ground: GroundToDraw,
        casters: Casters,
        view: View,
        rectangle: Rectangle,
        inputs: Inputs,
        drawn_normals: GPUTexture,
        time: float,
    ) -> GPUTexture:
        """What shadows/visibility.glsl reads.

        The view is from the ground's origin, and `inputs` holds its buffers and uniform blocks.
        """
        gpu.state.blend_set("NONE")
        gpu.state.depth_test_set("NONE")
        depths = _depths_of_bounds(ground, view, rectangle)
        if depths is None:
            depths = self._measured_depths(view, rectangle, inputs)
        receivers = Receivers(view, rectangle, depths)
        heights, maps = self._maps.setdefault(ground.key, (HeightMaps(), ShadowMaps()))
        of_ground, of_objects = [], []
        if receivers:
            if shadow_heights.applies_to(ground):
                of_ground = heights.lookups(ground, view, receivers, time)
            of_objects = maps.lookups(ground, receivers, casters)
        result = self._textures.get("visibilities", view.size, "RG16F")
        with gpu_data.restored_state(), screen.drawing_into(result, clear=False) as framebuffer:
            framebuffer.clear(color=(1, 1, 1, 1))
            gpu.state.depth_test_set("NONE")
            gpu.state.blend_set("ALPHA")
            gpu.state.color_mask_set(True, False, False, False)
            _look_up("shadows/height_lookup", of_ground, inputs)
            gpu.state.color_mask_set(False, True, False, False)
            _look_up("shadows/map_lookup", of_objects, {**inputs, "drawn_normals": drawn_normals})
        return result

    def _measured_depths(self, view: View, rectangle: Rectangle, inputs: Inputs) -> Floats:
        """Only the picture tells how near the ground is, so a small one is read back."""
        side = _TILES * _PARTS
        left, bottom, width, height = rectangle.pixels(view.size)
        tiling = left, bottom, width / side, height / side
        read = {name: value for name, value in inputs.items() if name != "ground_normals"}
        ranges = self._textures.get("ranges", (side, side), "RGBA32F")
        with screen.drawing_into(ranges, clear=False) as framebuffer:
            screen.cover(Rectangle(), "shadows/depth_range", {**read, "tiling": tiling})
        parts = gpu_data.read_colour(framebuffer, (side, side)).reshape(
            _TILES, _PARTS, _TILES, _PARTS, 4
        )
        return np.dstack((parts[..., 0].min(axis=(1, 3)), parts[..., 1].max(axis=(1, 3))))


def _depths_of_bounds(ground: GroundToDraw, view: View, rectangle: Rectangle) -> Floats | None:
    """One tile for a small or distant ground. Reading back for each of many would be slow."""
    left, bottom, right, top = rectangle
    if max(right - left, top - bottom) > _SMALL:
        return None
    linear = ground.matrix[:3, :3]
    depth = -transform_points(view.view_matrix, linear @ ground.mesh.bounds.mean(axis=0))[2]
    # Twice its radius holds the objects that it lights too.
    reach = np.linalg.norm(linear @ np.ptp(ground.mesh.bounds, axis=0))
    if view.is_perspective and depth < 2 * reach:
        return None
    return np.array([[(depth - reach, depth + reach)]])


def _look_up(shader: str, draws: list[tuple[Cascade, Rectangle, Inputs]], inputs: Inputs) -> None:
    for cascade, rectangle, own in draws:
        screen.cover(rectangle, shader, {**inputs, **own, "fade": cascade.fade})


def darken(shares: GPUTexture, visibilities: GPUTexture, rectangle: Rectangle) -> None:
    """Add cast shadows to the sum of the billboards."""
    with gpu_data.restored_state(), screen.drawing_into(shares, clear=False):
        gpu.state.blend_set("ADDITIVE_PREMULT")
        screen.cover(rectangle, "shadows/darken", {"visibilities": visibilities})
