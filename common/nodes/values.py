"""Value nodes that follow settings.

A driver cannot read a setting once the extension is absent, so values are copied, and the curves of
animated ones are sampled into an action of the tree's own.
"""

import math
from typing import Any, cast

import numpy as np
from bpy.types import NodeTree

from ..blender import current, curves
from . import owned
from .graph import Graph, Value

_PREFIX = "Setting "
_MOST_SAMPLES = 10_000


def setting(graph: Graph, name: str, index: int = 0) -> Value:
    """A node for a number among the settings, or for one component of a colour."""
    return graph.node("Value", name=f"{_PREFIX}{name} {index}", label=name)


def follow(tree: NodeTree, settings: Any) -> None:
    """Bring a tree's setting nodes up to date, touching nothing that is right already."""
    keyed = {(c.data_path, c.array_index): c for c in curves.of_action(settings.id_data)}
    keys = {}
    nodes: Any = tree.nodes
    for node in nodes:
        if node.name.startswith(_PREFIX):
            _, name, index = node.name.split()
            socket = node.outputs[0]
            curve = keyed.get((settings.path_from_id(name), int(index)))
            value = np.ravel(getattr(settings, name))[int(index)]
            if curve and not curve.mute:
                keys[socket.path_from_id("default_value")] = _samples(curve)
            elif socket.default_value != value:
                socket.default_value = value
    action = tree.animation_data and tree.animation_data.action
    if action and not owned.is_made_from(action, keys):
        action = cast(Any, tree).animation_data.action = None
        owned.sweep_later()
    if keys and not action:
        for path, samples in keys.items():
            curves.set_keys(tree, path, 0, np.reshape(samples, (-1, 2)))
        owned.claim(cast(Any, tree).animation_data.action, "Action", keys)


def _samples(curve: Any) -> list[float]:
    """Frames and values in turn."""
    scene = current.scene()
    first, last = curve.range()
    if curve.modifiers or curve.extrapolation != "CONSTANT":
        first, last = min(first, scene.frame_start), max(last, scene.frame_end)
    first, last = math.floor(first), math.ceil(last)
    frames = np.linspace(first, last, min(last - first + 1, _MOST_SAMPLES)).tolist()
    return [number for frame in frames for number in (frame, curve.evaluate(frame))]
