"""Value nodes that follow settings.

A driver cannot read a setting once the extension is absent. So values and drivers are copied, and
other animation is sampled into an action of the tree's own.
"""

import math
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import NodeTree

from ..blender import current, curves, plain_values, sampling, scratch, user_handlers
from . import owned
from .graph import Graph, Value

_PREFIX = "Setting "
# A custom property of the tree: a checksum of the drivers that it has copies of.
_DRIVERS = "drivers"
_MOST_SAMPLES = 10_000

# The data path and the index of one number among the settings.
_Channel = tuple[str, int]


def setting(graph: Graph, name: str, index: int = 0) -> Value:
    """A node for a number among the settings, or for one component of a colour."""
    return graph.node("Value", name=f"{_PREFIX}{name} {index}", label=name)


def copy(tree: NodeTree, settings: Any) -> None:
    """Give the nodes that are not animated their values, touching none that is right already."""
    animated = {curve.data_path for curve in curves.every(tree)}
    for channel, socket in _sockets(tree, settings):
        value = _value(settings.id_data, channel)
        if socket.path_from_id("default_value") not in animated and socket.default_value != value:
            socket.default_value = value


def animate(tree: NodeTree, settings: Any) -> None:
    """Animate the nodes as the settings are. It may evaluate other frames, so call it in a job."""
    owner = settings.id_data
    paths = {channel: it.path_from_id("default_value") for channel, it in _sockets(tree, settings)}
    driven = {_channel(it): it for it in curves.drivers(owner) if not it.mute}
    keyed = {_channel(it): it for it in curves.of_action(owner) if not it.mute}
    copied = {it: driven[it] for it in paths if it in driven and _stands_alone(driven[it].driver)}
    mixed = _mixed(owner, list(paths))
    evaluated = [it for it in paths if it not in copied and (it in driven or it in mixed)]
    keys = {it: _samples(keyed[it]) for it in paths if it in keyed and it not in driven}
    keys |= _evaluated_samples(owner, evaluated) if evaluated else {}
    _keep_keys(tree, {paths[channel]: samples for channel, samples in keys.items()})
    _keep_drivers(tree, {paths[channel]: curve for channel, curve in copied.items()})
    copy(tree, settings)


def _sockets(tree: Any, settings: Any) -> Iterator[tuple[_Channel, Any]]:
    for node in tree.nodes:
        if node.name.startswith(_PREFIX):
            _, name, index = node.name.split()
            yield (settings.path_from_id(name), int(index)), node.outputs[0]


def _channel(curve: Any) -> _Channel:
    return curve.data_path, curve.array_index


def _value(owner: Any, channel: _Channel) -> float:
    return float(np.ravel(owner.path_resolve(channel[0]))[channel[1]])


def _stands_alone(driver: Any) -> bool:
    """Whether a copy of a driver gives the same values, with no extension and no scripts."""
    paths = (target.data_path for variable in driver.variables for target in variable.targets)
    is_simple = driver.type != "SCRIPTED" or driver.is_simple_expression
    return is_simple and not any("perilune_" in path for path in paths)


def _mixed(owner: Any, channels: list[_Channel]) -> set[_Channel]:
    """The channels whose values take the NLA to work out."""
    strips = curves.strips(owner)
    if any(strip.type == "META" for strip in strips):
        return set(channels)
    is_mixed = strips or (owner.animation_data and owner.animation_data.action_influence < 1)
    return set(map(_channel, curves.keyed(owner))) if is_mixed else set()


def _samples(curve: Any) -> list[float]:
    """Frames and values in turn."""
    scene = current.scene()
    first, last = curve.range()
    if curve.modifiers or curve.extrapolation != "CONSTANT":
        first, last = min(first, scene.frame_start), max(last, scene.frame_end)
    first, last = math.floor(first), math.ceil(last)
    frames = np.linspace(first, last, min(last - first + 1, _MOST_SAMPLES)).tolist()
    return [number for frame in frames for number in (frame, curve.evaluate(frame))]


def _evaluated_samples(owner: Any, channels: list[_Channel]) -> dict[_Channel, list[float]]:
    """As `_samples`, from Blender's own evaluation over the scene's frames and the strips'."""
    scene = next(iter(owner.users_scene), current.scene())
    ends = [end for strip in curves.strips(owner) for end in (strip.frame_start, strip.frame_end)]
    ends += scene.frame_start, scene.frame_end
    frames = sampling.spread(math.floor(min(ends)), math.ceil(max(ends)), _MOST_SAMPLES)
    rows: list[list[float]] = []

    def setup(stage: sampling.Stage) -> Callable[[], None]:
        depsgraph = stage.evaluate()
        return lambda: rows.append([_value(owner.evaluated_get(depsgraph), it) for it in channels])

    bpy.context.evaluated_depsgraph_get()
    sampling.run(sampling.visit(scene, [owner], frames, setup, at_once=True))
    # Blender reports the temporary scene as an edit, which would have us sample again.
    with user_handlers.muted():
        bpy.context.evaluated_depsgraph_get()
    return {
        channel: np.column_stack((frames, column)).ravel().tolist()
        for channel, column in zip(channels, np.transpose(rows), strict=True)
    }


def _keep_keys(tree: Any, keys: dict[str, list[float]]) -> None:
    action = tree.animation_data and tree.animation_data.action
    if action and not owned.is_made_from(action, keys):
        action = tree.animation_data.action = None
        owned.sweep_later()
    if keys and not action:
        for path, samples in keys.items():
            curves.set_keys(tree, path, 0, np.reshape(samples, (-1, 2)))
        owned.claim(tree.animation_data.action, "Action", keys)


def _keep_drivers(tree: Any, drivers: dict[str, Any]) -> None:
    # Five levels reach the targets of a driver's variables.
    state = {path: plain_values.of(curve, owned.identity, 5) for path, curve in drivers.items()}
    checksum = f"{zlib.crc32(repr(state).encode(errors='replace')):x}" if drivers else ""
    if tree.get(_DRIVERS, "") == checksum:
        return
    with scratch.writing_drivers():
        listed = (tree.animation_data or tree.animation_data_create()).drivers
        for curve in list(listed):
            listed.remove(curve)
        for path, curve in drivers.items():
            made = listed.from_existing(src_driver=curve)
            made.data_path, made.array_index = path, 0
    tree[_DRIVERS] = checksum
