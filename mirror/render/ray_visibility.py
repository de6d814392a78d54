"""Carries Only and Leave Out out through Blender's own switches, and puts those back.

The switches belong to an object and not to a mirror, so what one mirror leaves out, all do.
"""

from collections.abc import Iterable, Set
from typing import Any

import bpy
import numpy as np
from bpy.props import IntProperty
from bpy.types import ID, Collection, Object, Scene

from ...common.blender import bulk, roles, state, versions
from ...common.nodes import materials
from ..settings import settings_of
from . import finish

# Each object has a bit for each switch that we have changed. The numbers are saved in files.
_RECORD = "perilune_switches"
PROPERTY = (
    Object,
    _RECORD,
    IntProperty(
        name="Perilune Switches",
        description="The visibility settings that a mirror has changed, and will put back",
        options={"HIDDEN"},
        override={"LIBRARY_OVERRIDABLE"},
    ),
)
_GLOSSY, _PROBE, _RAYCAST = 1, 2, 4
# The name of each, and its value for an object that is left out. Cycles and our viewport obey the
# first, EEVEE the second, and Fade the third.
_SWITCHES = {
    _GLOSSY: ("visible_glossy", False),
    _PROBE: ("hide_probe_plane", True),
    _RAYCAST: ("visible_raycast", False),
}
_DRAWN = {
    *("MESH", "CURVE", "SURFACE", "FONT", "META"),
    *("CURVES", "POINTCLOUD", "VOLUME", "GREASEPENCIL"),
}

_out_of_reach: state.Slot[list[str]] = state.Slot(list)


def follow(mirrors: Set[Object]) -> None:
    """Make the switches what these mirrors, which are all that the file has, ask for."""
    if any(map(roles.is_newer, mirrors)):
        return
    wanted: dict[Object, int] = {}
    if mirrors:
        others = _PROBE | _RAYCAST * any(map(finish.fades, mirrors))
        left_out = {
            obj
            for scene in bpy.data.scenes
            for mirror in mirrors & set(roles.marked(scene))
            for obj in _left_out(mirror, scene)
        }
        hidden = left_out.union(_hidden_by_user())
        wanted = dict.fromkeys(hidden | _only_instanced_by(hidden), others)
        wanted |= dict.fromkeys(left_out, _GLOSSY | others)
    for obj in {*wanted, *roles.search(bpy.data.objects, _RECORD)}:
        if obj.is_editable:
            _switch(obj, wanted.get(obj, 0))
    _out_of_reach()[:] = sorted(obj.name for obj in wanted if not obj.hide_probe_plane)


def out_of_reach() -> list[str]:
    """The names of the objects that could not be left out, because they are linked."""
    return _out_of_reach()


def is_switched(block: ID) -> bool:
    return bool(getattr(block, _RECORD, 0))


def _hidden_by_user() -> list[Object]:
    is_hidden = ~bulk.array(bpy.data.objects, "visible_glossy", dtype=bool)
    objects = bpy.data.objects.values() if is_hidden.any() else []
    hidden = (objects[index] for index in np.flatnonzero(is_hidden))
    return [obj for obj in hidden if _is_drawn(obj) and not getattr(obj, _RECORD) & _GLOSSY]


def _left_out(mirror: Object, scene: Scene) -> set[Object]:
    settings = settings_of(mirror)
    found = set(settings.exclude.all_objects) if settings.exclude else set()
    if settings.include:
        kept = set(settings.include.all_objects)
        # An instance is hidden along with its source, so sources are spared.
        found |= _shown_in(scene) - kept - _sources(kept)
    return set(filter(_is_drawn, found))


def _only_instanced_by(hidden: Set[Object]) -> set[Object]:
    """EEVEE reads the switch of an instance's source, and not that of the object that makes it."""
    sources = set(filter(_is_drawn, _sources(hidden)))
    kept = (
        {obj for scene in bpy.data.scenes for obj in _shown_in(scene)} - hidden
        if sources
        else set()
    )
    return sources - kept - _sources(kept)


def _shown_in(scene: Scene) -> set[Object]:
    return {obj for layer in scene.view_layers for obj in _shown(layer.layer_collection)}


def _shown(layer: Any) -> Iterable[Object]:
    """The objects of a layer collection that a viewport or a render may show."""
    if not (layer.exclude or _is_disabled(layer.collection)):
        yield from (obj for obj in layer.collection.objects if not _is_disabled(obj))
    for child in () if _is_disabled(layer.collection) else layer.children:
        yield from _shown(child)


def _is_disabled(block: Any) -> bool:
    return block.hide_render and block.hide_viewport


def _sources(instancers: Set[Object]) -> set[Object]:
    """What these objects make instances of, as collections, particles or in nodes, at any depth."""
    found: set[Object] = set()
    waiting: list[Any] = list(instancers)
    while waiting:
        obj = waiting.pop()
        particles = [system.settings for system in obj.particle_systems]
        collections: list[Collection] = [it.instance_collection for it in (obj, *particles)]
        sources = {it for held in filter(None, collections) for it in held.all_objects}
        sources |= {it.instance_object for it in particles if it.instance_object}
        sources |= _read_by_nodes(obj)
        waiting += sources - found
        found |= sources
    return found


def _read_by_nodes(obj: Any) -> set[Object]:
    values: list[Any] = []
    for modifier in obj.modifiers:
        if modifier.type == "NODES" and modifier.node_group:
            nodes = (
                node for tree in materials.trees_in(modifier.node_group) for node in tree.nodes
            )
            infos: Any = (node for node in nodes if node.type in ("OBJECT_INFO", "COLLECTION_INFO"))
            values += [node.inputs[0].default_value for node in infos]
            values += [
                versions.modifier_input(modifier, item.identifier)
                for item in modifier.node_group.interface.items_tree
                if getattr(item, "socket_type", "") in ("NodeSocketObject", "NodeSocketCollection")
                if item.in_out == "INPUT"
            ]
    return {it for value in filter(None, values) for it in getattr(value, "all_objects", [value])}


def _is_drawn(obj: Object) -> bool:
    """Lights are not: their switch would take their highlights off every surface."""
    return obj.type in _DRAWN or obj.instance_type != "NONE"


def _switch(obj: Object, wanted: int) -> None:
    record = before = getattr(obj, _RECORD)
    for bit, (name, left_out) in _SWITCHES.items():
        if wanted & bit and getattr(obj, name) != left_out:
            setattr(obj, name, left_out)
            record |= bit
        elif record & bit and not wanted & bit and hasattr(obj, name):
            setattr(obj, name, not left_out)
            record &= ~bit
    if record and record != before:
        setattr(obj, _RECORD, record)
    elif before and not record:
        obj.property_unset(_RECORD)
