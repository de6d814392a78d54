"""Smooths the outline of what stands before a mirror, and the mirror's own.

Blender's anti-aliasing has mixed the mirror's plain colour into those pixels, and the depth test
keeps the reflection out of them. Finding them takes Blender's depth, which Python can only copy
through main memory, so it is done for a picture at rest.
"""

from collections.abc import Hashable, Sequence

import gpu
from gpu.types import GPUTexture

from ...common.gpu import gpu_data, screen
from ...common.gpu.frame import Frame
from ...common.maths.screen_bounds import Rectangle
from . import shaders
from .composite import Coat

# A half float holds whole numbers up to here.
_MOST_MIRRORS = 2048


class Seams:
    def __init__(self) -> None:
        self._textures = screen.Textures()
        self._signature: Hashable = None
        self._seams: GPUTexture | None = None

    def mend(self, frame: Frame, coats: Sequence[Coat], signature: Hashable) -> None:
        """The seams are found again only when the signature changes."""
        if signature != self._signature:
            self._signature, self._seams = signature, None
        coats = coats[:_MOST_MIRRORS]
        if self._seams is None:
            self._seams = self._find(frame, coats)
        gpu.state.blend_set("ALPHA")
        for number, coat in enumerate(coats, start=1):
            part = coat.mirror.part.padded(2, frame.view.size)
            shaders.cover(
                part, "seam", *coat.defines, seams=self._seams, number=number, **coat.inputs
            )

    def _find(self, frame: Frame, coats: Sequence[Coat]) -> GPUTexture:
        size = frame.view.size
        depth = gpu_data.copied_depth(frame.framebuffer, 0, 0, *size)
        mask = self._textures.get("mask", size, "R16F")
        seams = self._textures.get("seams", size, "RG16F")
        gpu.state.blend_set("NONE")
        gpu.state.depth_test_set("NONE")
        with screen.drawing_into(mask):
            for number, coat in enumerate(coats, start=1):
                inputs = {name: coat.inputs[name] for name in ("finish", "veil")}
                coat.draw_faces("seam_mask", scene_depth=depth, number=number, **inputs)
        with screen.drawing_into(seams):
            shaders.cover(Rectangle(), "seam_find", mask=mask)
        return seams
