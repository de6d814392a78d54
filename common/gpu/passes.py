"""The tools' draw passes, for windows and for captures alike."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from . import gpu_data
from .frame import Frame


class Pass(NamedTuple):
    name: str
    # Draws into the frame's buffer, which is bound.
    draw: Callable[[Frame], None]
    # Frees the buffers of a viewport that is gone.
    close_viewport: Callable[[Hashable], None]
    # Frees all that the pass keeps on the GPU.
    close_all: Callable[[], None]
    # Given by a pass that is also drawn in reflections. Its result changes whenever the pass
    # would look different from the same view.
    reflection_signature: Callable[[Frame], Hashable] | None = None


# By name, in drawing order. It changes only when the extension is enabled or disabled.
PASSES: dict[str, Pass] = {}


def register(passes: Sequence[Pass], undo: ExitStack) -> None:
    PASSES.update({each.name: each for each in passes})
    undo.callback(PASSES.clear)


def run(draw_pass: Pass, frame: Frame) -> None:
    with gpu_data.restored_state(), gpu_data.bound(frame.framebuffer):
        draw_pass.draw(frame)


def in_reflections() -> list[Pass]:
    return [each for each in PASSES.values() if each.reflection_signature]


def reflection_signature(frame: Frame) -> Hashable:
    signatures = (each.reflection_signature for each in PASSES.values())
    return tuple(signature(frame) for signature in signatures if signature)
