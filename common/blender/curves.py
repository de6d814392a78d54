"""The curves that animate a data-block: its action's, its NLA strips' and its drivers'."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, FCurve, NlaStrip

from ..maths.arrays import Floats
from . import bulk

CONSTANT, LINEAR = 0, 1


def lists_of(owner: ID) -> Iterator[Any]:
    """The collections that hold the curves of its action."""
    return _lists(getattr(owner, "animation_data", None))


def of_action(owner: ID) -> Iterator[FCurve]:
    return (curve for listed in lists_of(owner) for curve in listed)


def strips(owner: ID) -> list[NlaStrip]:
    animation = getattr(owner, "animation_data", None)
    tracks = animation.nla_tracks if animation else ()
    return [strip for track in tracks if not track.mute for strip in track.strips]


def keyed(owner: ID) -> Iterator[FCurve]:
    """The curves of its action and of its NLA strips."""
    yield from of_action(owner)
    yield from (curve for strip in strips(owner) for curve in played_by(strip))


def drivers(owner: ID) -> list[Any]:
    animation = getattr(owner, "animation_data", None)
    return list(animation.drivers) if animation else []


def every(owner: ID) -> list[Any]:
    return [*keyed(owner), *drivers(owner)]


def is_animated(owner: ID, path: str, index: int | None = None) -> bool:
    return any(it.data_path == path and index in (None, it.array_index) for it in every(owner))


def ensure(owner: ID, path: str, index: int) -> FCurve:
    """A channel's curve in the action. Either is made if there is none."""
    block: Any = owner
    animation = block.animation_data or block.animation_data_create()
    if not animation.action:
        animation.action = bpy.data.actions.new(owner.name)
    return animation.action.fcurve_ensure_for_datablock(owner, path, index=index)


def set_keys(owner: ID, path: str, index: int, keys: Floats, interpolation: int = LINEAR) -> None:
    """Replace a channel's keys by rows of frame and value."""
    fill(ensure(owner, path, index), keys, interpolation)


def fill(curve: FCurve, keys: Floats, interpolation: int = LINEAR) -> None:
    points = curve.keyframe_points
    points.clear()
    points.add(len(keys))
    for name in ("co", "handle_left", "handle_right"):
        bulk.write(points, name, keys)
    bulk.write(points, "interpolation", np.full(len(keys), interpolation, dtype=np.intc))


def played_by(player: Any) -> Iterator[FCurve]:
    """The curves that animation data or an NLA strip plays."""
    return (curve for listed in _lists(player) for curve in listed)


def _lists(player: Any) -> Iterator[Any]:
    """The curves of the action slot that animation data or an NLA strip plays, by channelbag."""
    if player and player.action and player.action_slot:
        for layer in player.action.layers:
            for strip in layer.strips:
                if bag := strip.channelbag(player.action_slot):
                    yield bag.fcurves
