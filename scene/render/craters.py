"""Keeps a crater set's render data in step with the set."""

from bpy.types import Object


def sync(obj: Object) -> None:
    """Call when a set is made, and when its craters or its look have changed."""


def remove(obj: Object) -> None:
    """Call before a set is deleted."""
