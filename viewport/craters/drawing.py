"""The entry points of the craters pass."""

from collections.abc import Hashable

from ..frame import Frame


def draw(frame: Frame) -> None:
    """Draw into the frame's buffer, which is bound."""


def signature(frame: Frame) -> Hashable:
    """Changes whenever the craters would look different from the same view."""
    return None


def close_viewport(viewport: Hashable) -> None:
    """Free the buffers of a viewport that is gone."""


def forget() -> None:
    """Free everything."""
