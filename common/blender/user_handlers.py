"""The application handlers of the user's scripts and of other add-ons."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from bpy.app import handlers

_EXTENSION = __name__.rpartition(".common.")[0] + "."
_SCENE_EVENTS = ("depsgraph_update_", "frame_change_", "render_", "composite_")


def on_frame_change() -> list[Callable[..., object]]:
    """Those that run on each frame. They may move or reshape anything."""
    listed = (*handlers.frame_change_pre, *handlers.frame_change_post)
    return [it for it in listed if not str(getattr(it, "__module__", "")).startswith(_EXTENSION)]


@contextmanager
def muted() -> Iterator[None]:
    """Turn all scene handlers off, because they would mistake a temporary scene for the user's."""
    lists = [getattr(handlers, name) for name in dir(handlers) if name.startswith(_SCENE_EVENTS)]
    held = [listed.copy() for listed in lists]
    for listed in lists:
        listed.clear()
    try:
        yield
    finally:
        for listed, before in zip(lists, held, strict=True):
            listed[:0] = before
