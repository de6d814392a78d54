"""Draws craters into a ground's UV map, with the viewport's shaders."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import product
from typing import Any, Literal

import numpy as np
from bpy.types import Object
from gpu.types import GPUBatch, GPUFrameBuffer, GPUTexture

from ...common import progress
from ...common.blender import current
from ...common.gpu import gpu_data, screen
from ...common.gpu.gpu_data import Inputs
from ...common.maths import arrays
from ...common.maths.arrays import Floats
from ...common.maths.colour import display_to_linear, linear_to_display
from ...common.maths.screen_bounds import Rectangle
from ..model import billboard, formulas, layers
from ..storage import look, store
from ..viewport import layering, packing, resources, sets
from ..viewport.packing import QUADS, in_rows
from . import uv_layout
from .layout import UnwrappedMesh

Kind = Literal["HEIGHT", "COLOUR", "NORMAL"]

# The greatest side of the squares that a large map is drawn in, to bound the GPU's memory.
_SQUARE = 2048
# Smaller craters would only be noise.
_LEAST_TEXELS = 1.0
# What a map holds where there is no ground. Alpha marks that until the seams are padded.
_BLANKS = {"HEIGHT": (0, 0, 0, 0), "COLOUR": (0.5, 0.5, 0.5, 0), "NORMAL": (0.5, 0.5, 1, 0)}


class Baker:
    """The craters of some sets, listed by where they fall in a UV map.

    `limits` has each set, with the diameter from which its craters have only colour.
    """

    def __init__(
        self, ground: UnwrappedMesh, limits: dict[Object, float], size: int, colours: Floats
    ) -> None:
        self._ground, self._size = ground, size
        self._map_batch: GPUBatch = ground.map_batch(colours)
        self._layers = {obj: list(self._layers_of(obj, limit)) for obj, limit in limits.items()}
        self._soiled = [obj for obj in limits if look.has_soil([obj])]
        self._regolith = None
        if (rough := look.regolith_set(list(limits))) and (own := look.regolith_of(rough)):
            has_relief = limits[rough] > 0
            self._regolith = packing.regolith_fields(ground.matrix, own, has_relief=has_relief)

    def _layers_of(self, obj: Object, flat_above: float) -> Iterator[Inputs]:
        uv_index, settings = self._ground.uv_index, store.settings_of(obj)
        matrix = packing.from_origin(store.ground_matrix(obj), self._ground.matrix[:3, 3])
        scale, craters = billboard.mean_scale(matrix), store.drawn(obj).craters
        texels = craters.diameters * (scale * uv_index.finest_stretch * self._size)
        craters = craters[texels >= _LEAST_TEXELS]
        if not len(craters):
            return
        maps, own_look = sets.UploadedAtlas(settings), sets.baked_look_of(obj, flat_above)
        diameters = craters.diameters * scale
        shape = formulas.shape_of(0, craters.colours[:, 3], diameters / own_look.complex_above)
        own, wiped = layers.layer_of(craters.diameters), layers.coarsest_wiped(craters.diameters)
        # A crater has one sphere for its relief, and a smaller one in layers that it only wipes.
        has_sphere = np.column_stack((np.ones(len(own), dtype=bool), wiped > own.min()))
        indices, only_wipes = np.nonzero(has_sphere)
        reaches = np.where(only_wipes, layers.WIPE_END, shape.tile[2, indices])
        radii = diameters[indices] / 2 * (2**0.5 if maps.tiles.is_custom else reaches)
        centres = arrays.transform_points(matrix, craters.positions[indices])
        found = uv_index.footprints(centres.astype(np.float32), radii.astype(np.float32))
        rectangles = found.rectangles + np.array((-1, -1, 1, 1)) / self._size
        indices, only_wipes = indices[found.spheres], only_wipes[found.spheres]

        fields = packing.set_fields(matrix, own_look, maps.tiles, current.scene().frame_float)
        shared: Inputs = {
            **sets.crater_textures(craters),
            "crater_set": gpu_data.uniform_buffer("craters/set_data.glsl", fields),
            **maps.textures,
        }
        for layer in sorted(layers.present(own[indices])):
            listed, entries = layers.listed(layer, indices, own[indices], wiped[indices])
            is_its_sphere = (entries < 0) == only_wipes[listed]
            listed, entries = listed[is_its_sphere], entries[is_its_sphere]
            if not len(listed):
                continue
            yield {
                **shared,
                "crater_list": sets.data_texture(in_rows(QUADS, entries, found.islands[listed])),
                "crater_rectangles": sets.data_texture(in_rows(QUADS, rectangles[listed])),
            }

    def bake(self, kind: Kind, base_map: Floats | None, green_sign: int, margin: int) -> Floats:
        """The pixels (size, size, 4) of a map, over the ground's own if it has one."""
        size, side = self._size, math.ceil(self._size / math.ceil(self._size / _SQUARE))
        pixels = np.empty((size, size, 4), dtype=np.float32)
        covered = np.empty((size, size), dtype=bool)
        textures = _Textures(side, "RGBA32F" if kind == "HEIGHT" else "RGBA16F")
        linear = packing.from_origin(self._ground.matrix, self._ground.matrix[:3, 3])
        inputs: dict[str, Any] = {"shares": textures.shares, "base_map": textures.normals}
        if kind == "NORMAL":
            inputs |= {"to_world": linear.T.ravel().tolist(), "green_sign": green_sign}
        soil = textures.soil if self._soiled and kind != "HEIGHT" else {}
        inputs |= dict.fromkeys(layering.SOIL_SUMS, textures.normals) | soil
        defines = kind, *("BASE_MAP",) * (base_map is not None), *("SOIL",) * bool(soil)
        # The last square of a row overlaps the one before it, rather than overhang.
        starts = np.minimum(np.arange(0, size, side), size - side).tolist()
        for done, (bottom, left) in enumerate(product(starts, repeat=2), start=1):
            place = np.s_[bottom : bottom + side, left : left + side]
            inputs["uv_square"] = square = left / size, bottom / size, side / size
            if base_map is not None:
                inputs["base_map"] = gpu_data.texture(base_map[place])
            with gpu_data.restored_state():
                self._sum_craters(kind, square, textures, soil)
                # The positions have been used, so their texture takes the result.
                with gpu_data.bound(target := GPUFrameBuffer(color_slots=[textures.positions])):
                    target.clear(color=_BLANKS[kind])
                    self._map_batch.draw(resources.shader("bake_map", "bake_map", inputs, *defines))
            drawn = gpu_data.read_colour(target, (side, side))
            covered[place] = drawn[..., 3] > 0
            drawn[..., 3] = 1
            pixels[place] = drawn
            progress.report(done / len(starts) ** 2)
        uv_layout.pad(pixels, covered, margin)
        return pixels

    def tone_maps(self, neutral: float, margin: int) -> dict[str, Floats]:
        """A factor on any colour, which is `neutral` for 1; and any soil to add."""

        def over(grey: float) -> Floats:
            base_map = np.broadcast_to(np.float32(grey), (self._size, self._size, 4))
            return self.bake("COLOUR", base_map, 1, margin)

        if not self._soiled:
            return {"TONE": over(neutral)}
        tone, soil = over(neutral), over(0)
        left = display_to_linear(tone[..., :3]) - display_to_linear(soil[..., :3])
        tone[..., :3] = linear_to_display(left.clip(0))
        return {"TONE": tone, "SOIL": soil}

    def _sum_craters(
        self,
        kind: Kind,
        square: tuple[float, ...],
        textures: "_Textures",
        soil: dict[str, GPUTexture],
    ) -> None:
        target = GPUFrameBuffer(color_slots=[textures.positions, textures.normals])
        with gpu_data.bound(target):
            target.clear(color=screen.NOTHING)
            shader = resources.shader("bake_ground", "bake_ground", {"uv_square": square})
            self._ground.ground_batch.draw(shader)
        ground: Inputs = {
            "ground_positions": textures.positions,
            "ground_normals": textures.normals,
        }

        def add_up(sets: Iterable[Object], total: GPUTexture, *defines: str, **more: Any) -> None:
            more |= {**ground, "uv_square": square}
            draws = ([{**layer, **more}] for obj in sets for layer in self._layers[obj])
            shader = "bake_billboard", *defines
            layering.sum_layers(draws, shader, (total, textures.layer), Rectangle())

        defines = ("NORMAL",) * (kind == "NORMAL")
        add_up(self._layers, textures.shares, *defines)
        for sums_cover, total in enumerate(soil.values()):
            add_up(self._soiled, total, "SOIL", sums_cover=float(sums_cover))
        if self._regolith:
            where = textures.shares, Rectangle(), ground
            layering.add_regolith("bake_regolith", self._regolith, *where, *defines)


class _Textures:
    def __init__(self, side: int, sum_format: Any) -> None:
        size = side, side
        self.positions = GPUTexture(size, format="RGBA32F")
        self.normals = GPUTexture(size, format="RGBA16F")
        self.shares, self.layer = (GPUTexture(size, format=sum_format) for _ in range(2))

    @cached_property
    def soil(self) -> dict[str, GPUTexture]:
        size = self.layer.width, self.layer.height
        return {name: GPUTexture(size, format="RGBA16F") for name in layering.SOIL_SUMS}
