"""Edge anti-aliasing, for the outlines of a mirror and of objects in front of it.

Blender's anti-aliasing has mixed the mirror's plain colour into those pixels, and the depth test
keeps the reflection out of them. Finding them takes Blender's depth, which Python can only copy
through main memory, so only the part that mirrors cover is read, and only when it has changed.
"""

from collections.abc import Hashable, Sequence
from functools import reduce

import gpu
from gpu.types import GPUTexture

from ...common.gpu import gpu_data, screen
from ...common.gpu.frame import Frame
from ...common.maths.screen_bounds import Rectangle
from . import shaders
from .composite import Composite

# A half float holds whole numbers up to here.
_MOST_MIRRORS = 2048


class EdgeAntialiasing:
    def __init__(self) -> None:
        self._textures = screen.Textures()
        self._signature: Hashable = None
        self._edges: GPUTexture | None = None

    def apply(self, frame: Frame, composites: Sequence[Composite], signature: Hashable) -> None:
        """The edges are found again only when the signature changes."""
        if signature != self._signature:
            self._signature, self._edges = signature, None
        composites = composites[:_MOST_MIRRORS]
        if self._edges is None:
            self._edges = self._find(frame, composites)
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

    def _find(self, frame: Frame, composites: Sequence[Composite]) -> GPUTexture:
        size = frame.view.size
        part = reduce(Rectangle.union, (each.mirror.part for each in composites)).padded(2, size)
        x, y, width, height = part.pixels(size)
        depth = gpu_data.copied_depth(frame.framebuffer, x, y, width, height)
        mask = self._textures.get("mask", size, "R16F")
        edges = self._textures.get("edges", size, "RG16F")
        gpu.state.blend_set("NONE")
        gpu.state.depth_test_set("NONE")
        with screen.drawing_into(mask):
            for number, composite in enumerate(composites, start=1):
                inputs = {name: composite.inputs[name] for name in ("finish", "foreground")}
                inputs |= {"scene_depth": depth, "depth_corner": (x, y), "number": number}
                composite.draw_faces("edge_mask", **inputs)
        with screen.drawing_into(edges):
            shaders.cover(part, "edge_find", mask=mask)
        return edges
