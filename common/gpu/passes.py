"""The passes in their order, for windows and for captures alike."""

from collections.abc import Callable, Hashable

from ...craters.viewport import drawing as craters
from ...mirror.viewport import drawing as mirrors
from . import gpu_data, screen
from .frame import Frame

Pass = Callable[[Frame], None]

# Craters come first, so that a polished ground reflects over its own craters.
PASSES: dict[str, Pass] = {"Craters": craters.draw, "Mirror": mirrors.draw}


def run(draw: Pass, frame: Frame) -> None:
    with gpu_data.restored_state(), gpu_data.bound(frame.framebuffer):
        draw(frame)


def close_viewport(viewport: Hashable) -> None:
    """Free the buffers of a viewport that is gone."""
    craters.close_viewport(viewport)
    mirrors.close_viewport(viewport)


def forget() -> None:
    craters.forget()
    mirrors.forget()
    screen.forget()
