"""The shadows that a terrain casts, with its hills and its craters, from maps of its height.

Craters are mostly not in the mesh, so no shadow map would hold them. Each cascade draws the
ground and its craters from above, and sweeps the top of their shadow across the map. A map takes
the shadows of what lies beyond its edge from the next coarser one.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import count

import gpu
import numpy as np
from gpu.types import GPUTexture

from ...common.gpu import gpu_data, screen
from ...common.gpu.gpu_data import Inputs
from ...common.maths.arrays import Floats, bounds, transform_points, unit
from ...common.maths.screen_bounds import Rectangle
from ...common.maths.view import View
from ..model import billboard, formulas
from . import packing
from . import shadow_cascades as cascades
from .draw_list import GroundToDraw
from .layering import sum_layers
from .shadow_cascades import Cascade, Receivers, Window

_LONGEST_SIDE = 2048
# Texels by which a map reaches towards the light, past what it has to shade.
_LEAD = 96
# A smaller crater spans few texels, and its billboard draws a better shadow of its rim.
_LEAST_PIXELS = 12.0
# How far a transformed point may be off, as a share of the ground's size.
_ROUNDING = 2e-7
# A round ground is mapped from one of a few directions, so that its maps seldom change.
_DIRECTION_STEPS = 4
# Under this key, crater sets keep the lists of what the last map drew.
_LISTS = "height map"


@dataclass
class _HeightMap:
    window: Window
    texel: float
    # Filled in once it is drawn: what height_lookup.frag reads.
    inputs: Inputs | None = None

    @property
    def middle(self) -> Floats:
        return self.window.corners.mean(axis=0) * self.texel


def applies_to(ground: GroundToDraw) -> bool:
    return ground.has_shadows and ground.casts_shadow and ground.mesh.is_terrain


def least_pixels(ground: GroundToDraw, view: View) -> float:
    """The least diameter on the screen whose shadow is left to the maps, or 0 if there are none."""
    return _LEAST_PIXELS * _coarseness(view) * applies_to(ground)


def _coarseness(view: View) -> int:
    """A large view has coarser maps, beside its pixels, to bound their memory."""
    return 1 if max(view.size) < 768 else 2


class HeightMaps:
    """Those of one ground in one viewport. They are drawn again only where the view leaves them."""

    def __init__(self) -> None:
        self._signature: Hashable = None
        self._maps: dict[int, _HeightMap] = {}

    def lookups(
        self, ground: GroundToDraw, view: View, receivers: Receivers, time: float
    ) -> list[tuple[Cascade, Rectangle, Inputs]]:
        """What to draw with height_lookup.frag, in order. The view is from the ground's origin."""
        terrain = _Terrain(ground, view, time)
        coarseness = _coarseness(view)
        signature = (
            ground.shape_signature,
            ground.lighting.light,
            terrain.axes.tobytes(),
            coarseness,
        )
        before = self._maps if signature == self._signature else {}
        self._signature, self._maps = signature, {}
        wanted = []
        finer, was_whole = None, True
        for level in count(receivers.first_level):
            cascade = receivers.cascade(level)
            texel = cascade.texel * coarseness
            places = cascade.points @ terrain.axes[:2].T
            needed, is_led_to_edge = terrain.needed(bounds(places), finer, texel)
            if needed is not None:
                old = before.get(level)
                window, is_whole = cascades.window_for(
                    needed / texel, places[0] / texel, _LONGEST_SIDE, old.window if old else None
                )
                finer = old if old and old.window == window else _HeightMap(window, texel)
                self._maps[level] = finer
                rectangle = cascade.rectangle if was_whole else cascade.rectangle_with_nearer
                if rectangle:
                    wanted.append((cascade, rectangle, finer))
                was_whole = is_whole
            if cascade.is_last and was_whole and is_led_to_edge:
                break
        coarser = None
        for each in reversed(self._maps.values()):
            each.inputs = each.inputs or terrain.draw(each, coarser)
            coarser = each
        return [(cascade, part, each.inputs or {}) for cascade, part, each in reversed(wanted)]


class _Terrain:
    """A ground in the space of its maps, where z is up and a sun lies towards +x."""

    def __init__(self, ground: GroundToDraw, view: View, time: float) -> None:
        self._ground, self._time = ground, time
        origin = ground.matrix[:3, 3]
        matrix = packing.from_origin(ground.matrix, origin)
        centre = transform_points(matrix, ground.mesh.bounds.mean(axis=0))
        if ground.mesh.up is not None:
            up = billboard.transform_normals(matrix, ground.mesh.up)
        else:
            outwards = view.eye - centre if view.is_perspective else -view.forward
            outwards = outwards if outwards.any() else -view.forward
            up = unit(np.round(unit(outwards) * _DIRECTION_STEPS) + 0.0)
        light, self._is_lamp = np.array(ground.lighting.light[:3]), bool(ground.lighting.light[3])
        self.axes = cascades.axes_about(up, np.eye(3)[0] if self._is_lamp else light)
        self._light = self.axes @ (light - origin * self._is_lamp)
        if not self._is_lamp:
            self._light[:2] = max(self._light[0], 1e-6), 0
        self._centre = self.axes @ centre
        corners = transform_points(matrix, cascades.box_corners(*ground.mesh.bounds))
        self._bounds = bounds(corners @ self.axes.T)

    def needed(
        self, seen: Floats, finer: _HeightMap | None, texel: float
    ) -> tuple[Floats | None, bool]:
        """The bounds that a map has to hold, and whether they reach a lamp or the edge."""
        whole = self._bounds[:, :2]
        if finer:
            seen = bounds(np.vstack((seen, finer.window.corners * finer.texel)))
        part = cascades.overlap(seen, whole)
        if part is None:
            return None, True
        reach = _LEAD * texel
        if self._is_lamp:
            all_of_it = bounds(np.vstack((part, self._light[:2].clip(*whole))))
        else:
            all_of_it = np.array((part[0], (whole[1, 0], part[1, 1])))
        led = all_of_it.clip(part[0] - reach, part[1] + reach)
        return led, np.array_equal(led, all_of_it)

    def draw(self, target: _HeightMap, coarser: _HeightMap | None) -> Inputs:
        size, ground = target.window.size, self._ground
        from_ground = np.eye(4)
        from_ground[:3, :3], from_ground[:2, 3] = self.axes, -target.middle
        shift = from_ground[:3, 3]
        from_mesh = from_ground @ packing.from_origin(ground.matrix, ground.matrix[:3, 3])
        extent = float(np.abs(self._bounds).max())
        fields = {
            "from_mesh": from_mesh,
            "normal_from_mesh": np.linalg.inv(from_mesh).T * billboard.mean_scale(from_mesh),
            "from_ground": from_ground,
            "light": (*(self._light + shift * self._is_lamp), self._is_lamp),
            "centre": (*(self._centre + shift), ground.mesh.up is None),
            "coarser": (*(coarser.middle - target.middle), coarser.texel, 0)
            if coarser
            else (0,) * 4,
            "size": size,
            "z_range": self._bounds[:, 2] + np.array((-0.01, 0.01)) * extent,
            "texel": target.texel,
            "rounding": _ROUNDING * extent,
            "parallax": formulas.PARALLAX,
        }
        block: Inputs = {"height_map": gpu_data.uniform_buffer("shadows/height_map.glsl", fields)}
        positions, normals, bare = self._draw_bare(size, block)
        sums = GPUTexture(size, format="RGBA32F"), GPUTexture(size, format="RGBA32F")
        half_sides = np.array(size) * target.texel / 2
        view = View(np.eye(4), cascades.orthographic(half_sides, -1, 1), size)
        inputs = {**block, "ground_positions": positions}
        layers = self._layers(view, from_ground, {**inputs, "ground_normals": normals})
        sum_layers(layers, ("height_billboard",), sums, Rectangle())
        surface = sums[1]
        with screen.drawing_into(surface, clear=False):
            heights = {"ground_heights": bare, "crater_heights": sums[0]}
            screen.cover(Rectangle(), "shadows/surface", {**inputs, **heights})
        shadow = self._sweep(surface, block, coarser.inputs if coarser else None)
        return {**block, "surface": surface, "shadow_top": shadow}

    def _draw_bare(self, size: tuple[int, int], block: Inputs) -> list[GPUTexture]:
        mesh = self._ground.mesh
        assert mesh.batch
        made = [GPUTexture(size, format=kind) for kind in ("RGBA32F", "RGBA16F", "RG32F")]
        depth = GPUTexture(size, format="DEPTH_COMPONENT32F")
        with screen.drawing_into(*made, depth=depth, clear=False) as framebuffer:
            gpu.state.blend_set("NONE")
            gpu.state.depth_test_set("LESS_EQUAL")
            gpu.state.depth_mask_set(True)
            framebuffer.clear(color=screen.NOTHING, depth=1.0)
            vertex = "shadows/diced_terrain.vert" if mesh.lifts else "shadows/terrain.vert"
            mesh.batch.draw(gpu_data.bound_shader(vertex, "shadows/terrain.frag", block))
        return made

    def _layers(self, view: View, from_ground: Floats, inputs: Inputs) -> Iterator[list[Inputs]]:
        for each in self._ground.sets:
            if each.look.shadows and not each.atlas.tiles.is_custom:
                matrix = from_ground @ packing.from_origin(each.matrix, self._ground.matrix[:3, 3])
                shared = {**inputs, **each.inputs(matrix, self._time)}
                for _, draws in each.layers(_LISTS, view, matrix):
                    yield [{**shared, **_without_lifts(draw)} for draw in draws]

    def _sweep(self, surface: GPUTexture, block: Inputs, coarser: Inputs | None) -> GPUTexture:
        size = surface.width, surface.height
        done, spare = GPUTexture(size, format="R32F"), GPUTexture(size, format="R32F")
        defines = ("LAMP",) if self._is_lamp else ()
        inputs = {
            "heights": surface,
            # Every sampler has to be bound, even one that is not read.
            "coarser_surface": coarser["surface"] if coarser else surface,
            "coarser_shadow": coarser["shadow_top"] if coarser else surface,
        }
        with screen.drawing_into(done, clear=False):
            screen.cover(Rectangle(), "shadows/sweep_start", {**block, **inputs}, *defines)
        stride = 4
        while stride < (np.hypot(*size) if self._is_lamp else size[0]):
            with screen.drawing_into(spare, clear=False):
                inputs = {**block, "heights": done, "stride": stride}
                screen.cover(Rectangle(), "shadows/sweep", inputs, *defines)
            done, spare, stride = spare, done, stride * 4
        return done


def _without_lifts(draw: Inputs) -> Inputs:
    """The maps are of the bare ground, where craters are stored."""
    return {name: value for name, value in draw.items() if name != "crater_lifts"}
