"""Keeps a mirror's render data in step with the mirror."""

from bpy.types import Object


def sync(obj: Object) -> list[str]:
    """Call when a mirror is made or its settings change. Returns what the user should be told."""
    return []


def remove(obj: Object) -> None:
    """Call before an object stops being a mirror."""
