"""A crater set on the GPU."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object
from gpu.types import GPUTexture

from ...common.gpu import gpu_data
from ...common.maths.arrays import Floats
from ...common.maths.view import View
from ..model.crater_arrays import ALWAYS, CraterArrays
from ..storage import custom_textures, store
from . import packing, resources
from .cells import Cells, Choice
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


class Listing:
    """The craters of a piece that one viewport draws."""

    def __init__(self, choice: Choice) -> None:
        self.choice = choice
        self._lists: dict[int, GPUTexture | None] = {}

    def of_layer(self, layer: int) -> GPUTexture | None:
        """One row of entries for each instance of the batch of quads."""
        if layer not in self._lists:
            entries = self.choice.entries(layer)
            is_empty = not len(entries)
            self._lists[layer] = None if is_empty else data_texture(packing.in_rows(QUADS, entries))
        return self._lists[layer]


class Piece:
    """A run of craters that were uploaded together."""

    def __init__(self, craters: CraterArrays, carving: Carving | None) -> None:
        if carving:
            craters = replace(craters, positions=carving.moved(craters.positions))
        self.count = len(craters)
        self.textures = crater_textures(craters)
        self.births = np.unique(craters.births[craters.births > ALWAYS])
        self.listings: dict[Hashable, dict[int, Listing]] = {}
        self._cells = Cells(craters.positions, craters.diameters)

    def listing(self, viewport: Hashable, number: int, view: View, matrix: Floats) -> Listing:
        needed, spare = self._cells.seen(view, matrix)
        listings = self.listings.setdefault(viewport, {})
        listing = listings.get(number)
        if listing is None or not listing.choice.serves(needed, spare):
            listing = listings[number] = Listing(Choice(self._cells, spare))
        return listing


class Maps:
    """The built-in atlas, or the user's own images."""

    def __init__(self, settings: Any) -> None:
        self.signature = custom_textures.signature(settings)
        self.images = {image.session_uid for image in (settings.normal_map, settings.mask) if image}
        mark = custom_textures.read(settings)
        self.tiles = Tiles()
        self._own: GPUTexture | None = None
        if mark is not None:
            texels, self.tiles = packing.mark_texture(mark)
            self._own = gpu_data.texture(texels, "RGBA16F")

    @property
    def texture(self) -> GPUTexture:
        return self._own or resources.atlas()


def look_of(settings: Any) -> Look:
    return Look(*(getattr(settings, name) for name in Look._fields))


class UploadedSet:
    """Keeps in step with a set, and uploads no more than has changed."""

    def __init__(self) -> None:
        self.pieces: list[Piece] = []
        self.maps: Maps | None = None
        self._revision: store.Revision | None = None
        self._carving: Carving | None = None

    def update(self, obj: Object, carving: Carving | None) -> Maps:
        if carving is not self._carving:
            self._revision, self._carving = None, carving
        self._update_pieces(obj)
        settings = store.settings_of(obj)
        if self.maps is None or self.maps.signature != custom_textures.signature(settings):
            self.maps = Maps(settings)
        return self.maps

    def births_until(self, frame: float) -> tuple[int, ...]:
        return tuple(int(piece.births.searchsorted(frame, "right")) for piece in self.pieces)

    def _update_pieces(self, obj: Object) -> None:
        before, now = self._revision, store.revision(obj)
        if before == now:
            return
        kept = self.pieces[0].count if self.pieces and before and before.epoch == now.epoch else 0
        if kept and 0 < now.length - kept <= max(_LONGEST_TAIL, kept // 8):
            self.pieces = [self.pieces[0], Piece(store.read_since(obj, kept), self._carving)]
        else:
            craters = store.read(obj)
            self.pieces = [Piece(craters, self._carving)] if len(craters) else []
        self._revision = now
