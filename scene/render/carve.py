"""Turns a ground's largest craters into real relief, through a modifier on the ground."""

from collections.abc import Iterator
from contextlib import contextmanager

from bpy.types import Object

from . import owned

_KIND = "Carve"


@contextmanager
def suspended(ground: Object) -> Iterator[None]:
    """The ground as it is without its carving, once the scene has been evaluated in the block."""
    modifier = owned.modifier_of(ground, _KIND)
    if not (modifier and modifier.show_viewport):
        yield
        return
    modifier.show_viewport = False
    try:
        yield
    finally:
        modifier.show_viewport = True
