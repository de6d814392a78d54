"""A crater set on the GPU."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from bpy.types import Object
from gpu.types import GPUTexture

from ...common.gpu import gpu_data
from ...common.gpu.gpu_data import Inputs
from ...common.maths.arrays import Floats
from ...common.maths.view import View
from ..model import atlas_texture
from ..model.crater_arrays import ALWAYS, CraterArrays
from ..model.triangle_mesh import TriangleMesh
from ..settings import CraterSettings
from ..storage import custom_textures, look, relief, store
from . import packing, resources, riding
from .culling import Cells, VisibleCraters
from .grounds import UploadedGround
from .lifts import Lifts
from .packing import QUADS, Look, Tiles

# Added craters are uploaded on their own, until there are this many and an eighth of the rest.
_LONGEST_TAIL = 4096
_FORMATS = {1: "R32F", 2: "RG32F", 4: "RGBA32F"}


def data_texture(texels: Floats) -> GPUTexture:
    return gpu_data.texture(texels, _FORMATS[texels.shape[2]])


def crater_textures(craters: CraterArrays) -> dict[str, GPUTexture]:
    packed = packing.crater_textures(craters)
    return {name: data_texture(texels) for name, texels in packed.items()}


class InstanceLists:
    """For each layer, the craters of a segment that one viewport draws."""

    def __init__(self, visible: VisibleCraters) -> None:
        self.visible = visible
        self._lists: dict[int, GPUTexture | None] = {}

    def of_layer(self, layer: int) -> GPUTexture | None:
        """One row of entries for each instance of the batch of quads."""
        if layer not in self._lists:
            entries = self.visible.entries(layer)
            is_empty = not len(entries)
            self._lists[layer] = None if is_empty else data_texture(packing.in_rows(QUADS, entries))
        return self._lists[layer]


class Segment:
    """Consecutive craters of a set that were uploaded together."""

    def __init__(self, craters: CraterArrays, shifts: Floats | None, lifts: Lifts | None) -> None:
        self.count = len(craters)
        self.textures = crater_textures(craters)
        self.births = np.unique(craters.births[craters.births > ALWAYS])
        self.lists_by_viewport: dict[Hashable, dict[int, InstanceLists]] = {}
        if lifts:
            # A copy lies beside the ground, and rises as the crater that it repeats does.
            centres = craters.positions if shifts is None else craters.positions - shifts
            found = lifts.at(centres, craters.diameters)
            self.textures["crater_lifts"] = data_texture(packing.per_crater(found))
            self._cells = Cells(craters.positions + found[:, :3], craters.diameters, lifts.widening)
        else:
            self.textures["crater_lifts"] = self.textures["crater_places"]  # bound, but not read
            self._cells = Cells(craters.positions, craters.diameters)

    def instance_lists(
        self, viewport: Hashable, number: int, view: View, matrix: Floats
    ) -> InstanceLists:
        needed, spare = self._cells.seen(view, matrix)
        lists = self.lists_by_viewport.setdefault(viewport, {})
        found = lists.get(number)
        if found is None or not found.visible.can_reuse(needed, spare):
            found = lists[number] = InstanceLists(VisibleCraters(self._cells, spare))
        return found


class UploadedAtlas:
    """The built-in atlas, or a set's custom textures, on the GPU."""

    def __init__(self, settings: CraterSettings) -> None:
        self.signature = custom_textures.signature(settings)
        self.images = {image.session_uid for image in custom_textures.images_of(settings)}
        pixels = custom_textures.read(settings)
        self.tiles = Tiles()
        self._custom: GPUTexture | None = None
        self._colours: GPUTexture | None = None
        if pixels is not None:
            texels = atlas_texture.of_custom_textures(pixels)
            self.tiles = Tiles(len(texels), is_custom=True)
            self._custom = gpu_data.texture(texels, "RGBA16F")
            colours = atlas_texture.of_square(custom_textures.soil(settings, pixels[..., 2]))
            self._colours = gpu_data.texture(colours, "RGBA16F")

    @property
    def texture(self) -> GPUTexture:
        return self._custom or resources.atlas()

    @property
    def textures(self) -> Inputs:
        """With the detail map, or for the user's own images the atlas of their colours."""
        return {"atlas": self.texture, "detail_map": self._colours or resources.detail_map()}


def look_of(obj: Object, *, is_diced: bool) -> Look:
    """For the viewport. `is_diced` is whether the ground's modifier shows there."""
    raised_above = relief.raised_above(obj) if is_diced else np.inf
    return _look(obj, raised_above, relief.applied_above(obj))


def baked_look_of(obj: Object, colour_only_above: float) -> Look:
    return _look(obj, np.inf, colour_only_above)


def _look(obj: Object, raised_above: float, colour_only_above: float) -> Look:
    derived: dict[str, Any] = {"raised_above": raised_above, "colour_only_above": colour_only_above}
    derived["soil"], derived["soil_colour"] = look.soil_of(obj)
    settings = store.settings_of(obj)
    own = {name: getattr(settings, name) for name in Look._fields if name not in derived}
    return Look(**own | derived)


class UploadedSet:
    """Keeps in step with a set, and uploads no more than has changed."""

    def __init__(self) -> None:
        self.segments: list[Segment] = []
        self.atlas: UploadedAtlas | None = None
        self._revision: store.Revision | None = None
        self._lifts: Lifts | None = None
        # The shape of the mesh that the uploaded craters ride on, if they do.
        self._shape: int | None = None

    def update(self, obj: Object, ground: UploadedGround) -> UploadedAtlas:
        mesh = (
            ground.undiced if ground.undiced and riding.has_to_ride(obj, ground.undiced) else None
        )
        if (ground.lifts, mesh and mesh.shape) != (self._lifts, self._shape):
            self._revision, self._lifts, self._shape = (
                None,
                ground.lifts,
                mesh.shape if mesh else None,
            )
        self._update_segments(obj, mesh)
        settings = store.settings_of(obj)
        if self.atlas is None or self.atlas.signature != custom_textures.signature(settings):
            self.atlas = UploadedAtlas(settings)
        return self.atlas

    def births_until(self, frame: float) -> tuple[int, ...]:
        return tuple(int(segment.births.searchsorted(frame, "right")) for segment in self.segments)

    def _update_segments(self, obj: Object, ridden: TriangleMesh | None) -> None:
        def segment(craters: CraterArrays, shifts: Floats | None = None) -> Segment:
            moved = riding.ridden(craters, shifts, ridden) if ridden else craters
            return Segment(moved, shifts, self._lifts)

        before, now = self._revision, store.revision(obj)
        if before == now:
            return
        kept = (
            self.segments[0].count if self.segments and before and before.epoch == now.epoch else 0
        )
        if kept and 0 < now.length - kept <= max(_LONGEST_TAIL, kept // 8):
            self.segments = [self.segments[0], segment(store.read_since(obj, kept))]
        else:
            craters, shifts = store.drawn(obj)
            self.segments = [segment(craters, shifts)] if len(craters) else []
        self._revision = now
