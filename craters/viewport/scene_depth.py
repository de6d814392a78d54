"""Gives the scene's buffer its depth where Blender has not.

With overlays off, EEVEE and Cycles leave none, and craters would be laid over all that stands on
their ground, or over nothing. So the scene is drawn again, depth only, by common/solid.
"""

from collections.abc import Hashable
from dataclasses import replace

import gpu
import numpy as np

from ...common.blender import state
from ...common.gpu import gpu_data
from ...common.gpu.frame import Frame
from ...common.maths.queues import build_queues
from ...common.solid import studio
from ...common.solid.batched_scene import BatchedScene, sharing_key
from ...common.solid.renderer import SolidRenderer

_NO_CLIPPING = (0.0, 0.0, 0.0, 1.0)

_models: state.Slot[dict[Hashable, tuple[Hashable, BatchedScene]]] = state.Slot(dict)


def ensure_depth(frame: Frame) -> None:
    if frame.space.shading.type == "SOLID" or frame.space.overlay.show_overlays:
        close_viewport(frame.viewport)
        return
    key = sharing_key(frame)
    if frame.viewport not in _models() or _models()[frame.viewport][0] != key:
        _models()[frame.viewport] = key, BatchedScene(frame)
    model = _models()[frame.viewport][1]
    model.update(frame)
    everything = model.mask(frozenset())
    queues = build_queues(frame.view, model.low, model.high, model.queues, everything)
    unclipped = replace(frame, clip_plane=np.array(_NO_CLIPPING))
    with gpu_data.restored_state(), gpu_data.bound(frame.framebuffer):
        gpu.state.depth_mask_set(True)
        frame.framebuffer.clear(depth=1.0)
        gpu.state.color_mask_set(False, False, False, False)
        renderer = SolidRenderer(unclipped, model, studio.lights(frame), 0)
        renderer.draw(np.concatenate(queues[:2]), "opaque")


def close_viewport(viewport: Hashable) -> None:
    _models().pop(viewport, None)


def free_models() -> None:
    _models.drop()
