"""Edge anti-aliasing, for the outlines of a mirror and of objects in front of it.

Blender's anti-aliasing has mixed the mirror's plain colour into those pixels, and the depth test
keeps the reflection out of them. Finding them takes Blender's depth, which Python can only copy
through main memory. That stalls the GPU, so it is read only where something can hide a mirror,
and only when it has changed.
"""

from collections.abc import Hashable, Sequence
from functools import reduce

import gpu
import numpy as np
from gpu.types import GPUTexture

from ...common.gpu import gpu_data, screen
from ...common.gpu.frame import Frame
from ...common.maths.screen_bounds import Rectangle, box_rectangles
from ...common.solid import environment
from ...common.solid.batched_scene import BatchedScene
from . import shaders
from .composite import Composite
from .visibility import VisibleMirror

# A half float holds whole numbers up to here.
_MOST_MIRRORS = 2048


class EdgeAntialiasing:
    def __init__(self) -> None:
        self._textures = screen.Textures()
        self._signature: Hashable = None
        self._edges: GPUTexture | None = None

    def apply(
        self,
        frame: Frame,
        batched: BatchedScene,
        composites: Sequence[Composite],
        signature: Hashable,
    ) -> None:
        """The edges are found again only when the signature changes."""
        if signature != self._signature:
            self._signature, self._edges = signature, None
        composites = composites[:_MOST_MIRRORS]
        if self._edges is None:
            self._edges = self._find(frame, batched, composites)
        gpu.state.blend_set("ALPHA")
        for number, composite in enumerate(composites, start=1):
            part = composite.mirror.part.padded(2, frame.view.size)
            shaders.cover(
                part,
                "edge_blend",
                *composite.defines,
                edges=self._edges,
                number=number,
                **composite.inputs,
            )

    def _find(
        self, frame: Frame, batched: BatchedScene, composites: Sequence[Composite]
    ) -> GPUTexture:
        size = frame.view.size
        mirrors = [each.mirror for each in composites]
        part = reduce(Rectangle.union, (each.part for each in mirrors)).padded(2, size)
        hidden = _may_be_hidden(frame, batched, mirrors, part)
        depth, place = environment.blank(), (0, 0, 0, 0)
        if hidden:
            place = hidden.pixels(size)
            depth = gpu_data.copied_depth(frame.framebuffer, *place)
        mask = self._textures.get("mask", size, "R16F")
        edges = self._textures.get("edges", size, "RG16F")
        gpu.state.blend_set("NONE")
        gpu.state.depth_test_set("NONE")
        with screen.drawing_into(mask):
            for number, composite in enumerate(composites, start=1):
                inputs = {name: composite.inputs[name] for name in ("finish", "foreground")}
                inputs |= {"scene_depth": depth, "depth_place": place, "number": number}
                composite.draw_faces("edge_mask", **inputs)
        with screen.drawing_into(edges):
            shaders.cover(part, "edge_find", mask=mask)
        return edges


def _may_be_hidden(
    frame: Frame, batched: BatchedScene, mirrors: list[VisibleMirror], part: Rectangle
) -> Rectangle | None:
    """Where, within `part`, anything can stand before the mirrors."""
    if batched.scene_cache.undrawn():
        return part
    # In one plane, mirrors cannot hide each other.
    is_one_plane = all(mirrors[0].is_coplanar(each) for each in mirrors[1:])
    harmless = (each.placed.uid for each in mirrors if each.is_all_behind and is_one_plane)
    others = batched.mask(frozenset(harmless))
    boxes = np.stack((batched.low[others], batched.high[others]), axis=1)
    covered = box_rectangles(frame.view, boxes, np.identity(4))
    covered = covered.clip(part[:2] * 2, part[2:] * 2)
    covered = covered[(covered[:, :2] < covered[:, 2:]).all(axis=1)]
    return Rectangle.around(covered) if len(covered) else None
