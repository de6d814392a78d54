"""The application handlers of the user's scripts and of other add-ons."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bpy.app import handlers

_EXTENSION = __name__.rsplit(".", 2)[0] + "."
_TOLD_OF_SCENES = ("depsgraph_update_", "frame_change_", "render_", "composite_")


def on_frame_change() -> list[Any]:
    """Those that run on each frame. They may move or reshape anything."""
    listed = (*handlers.frame_change_pre, *handlers.frame_change_post)
    return [it for it in listed if not str(getattr(it, "__module__", "")).startswith(_EXTENSION)]


@contextmanager
def muted() -> Iterator[None]:
    """Keep all handlers from hearing of a temporary scene, which they would take for the user's."""
    lists = [getattr(handlers, name) for name in dir(handlers) if name.startswith(_TOLD_OF_SCENES)]
    held = [listed.copy() for listed in lists]
    for listed in lists:
        listed.clear()
    try:
        yield
    finally:
        for listed, before in zip(lists, held, strict=True):
            listed[:0] = before
