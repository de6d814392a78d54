"""A crater set on the GPU."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
from bpy.types import Object
from gpu.types import GPUTexture

from ...common.gpu import gpu_data
from ...common.maths.arrays import Floats
from ...common.maths.view import View
from ..model.crater_arrays import ALWAYS, CraterArrays
from ..settings import CraterSettings
from ..storage import custom_textures, store
from . import packing, resources
from .culling import Cells, VisibleCraters
from .grounds import Carving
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

    def __init__(self, craters: CraterArrays, carving: Carving | None) -> None:
        if carving:
            craters = replace(craters, positions=carving.moved(craters.positions))
        self.count = len(craters)
        self.textures = crater_textures(craters)
        self.births = np.unique(craters.births[craters.births > ALWAYS])
        self.lists_by_viewport: dict[Hashable, dict[int, InstanceLists]] = {}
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
        self.images = {image.session_uid for image in (settings.normal_map, settings.mask) if image}
        pixels = custom_textures.read(settings)
        self.tiles = Tiles()
        self._custom: GPUTexture | None = None
        if pixels is not None:
            texels, self.tiles = packing.custom_texture(pixels)
            self._custom = gpu_data.texture(texels, "RGBA16F")

    @property
    def texture(self) -> GPUTexture:
        return self._custom or resources.atlas()


def look_of(settings: CraterSettings) -> Look:
    return Look(*(getattr(settings, name) for name in Look._fields))


class UploadedSet:
    """Keeps in step with a set, and uploads no more than has changed."""

    def __init__(self) -> None:
        self.segments: list[Segment] = []
        self.atlas: UploadedAtlas | None = None
        self._revision: store.Revision | None = None
        self._carving: Carving | None = None

    def update(self, obj: Object, carving: Carving | None) -> UploadedAtlas:
        if carving is not self._carving:
            self._revision, self._carving = None, carving
        self._update_segments(obj)
        settings = store.settings_of(obj)
        if self.atlas is None or self.atlas.signature != custom_textures.signature(settings):
            self.atlas = UploadedAtlas(settings)
        return self.atlas

    def births_until(self, frame: float) -> tuple[int, ...]:
        return tuple(int(segment.births.searchsorted(frame, "right")) for segment in self.segments)

    def _update_segments(self, obj: Object) -> None:
        before, now = self._revision, store.revision(obj)
        if before == now:
            return
        kept = (
            self.segments[0].count if self.segments and before and before.epoch == now.epoch else 0
        )
        if kept and 0 < now.length - kept <= max(_LONGEST_TAIL, kept // 8):
            self.segments = [self.segments[0], Segment(store.read_since(obj, kept), self._carving)]
        else:
            craters = store.read(obj)
            self.segments = [Segment(craters, self._carving)] if len(craters) else []
        self._revision = now
