"""What a crater set's patches take from its ground, and the one flag that they may set on it."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object

from ...common.blender import bulk, roles
from ...common.nodes import owned
from .readings import Needs

_TURNED_ON = "perilune_turned_on_rest_position"
# A custom property of a set's tree.
_LAYER_NAMES = "layer_names"
# Generated coordinates go through these along with the vertices.
_SHAPING = {
    *("ARRAY", "BEVEL", "BOOLEAN", "DECIMATE", "EDGE_SPLIT", "MIRROR", "MULTIRES", "REMESH"),
    *("SOLIDIFY", "SUBSURF", "TRIANGULATE", "WEIGHTED_NORMAL", "WELD"),
}
_LOOK = (
    "color",
    "pass_index",
    "is_holdout",
    "is_shadow_catcher",
    "visible_camera",
    "visible_glossy",
)


def offer(ground: Object, depsgraph: Depsgraph, tree: Any) -> Needs:
    """Out of sight, this relies on what `tree` remembers."""
    original: Any = ground.data
    size = np.array(original.texspace_size) * 2
    if tree and _LAYER_NAMES in tree and not bulk.is_evaluated(ground, depsgraph):
        names = tree[_LAYER_NAMES]
    else:
        with bulk.evaluated_mesh(ground, depsgraph) as mesh:
            names = _layer_names(mesh)
    default_uv_map, colours, *uv_maps = names
    deforms = any(
        modifier.show_render
        and modifier.type not in _SHAPING
        and not owned.kind_of(getattr(modifier, "node_group", None))
        for modifier in ground.modifiers
    )
    return Needs(
        ground,
        uv_maps,
        default_uv_map,
        colours,
        tuple(size.tolist()),
        tuple((0.5 - np.array(original.texspace_location) / size).tolist()),
        deforms or bool(original.shape_keys),
    )


def remember(tree: Any, needs: Needs) -> None:
    """Note the layers that the ground's modifiers give it, unless its own mesh has the same."""
    names = [needs.default_uv_map, needs.default_colours, *needs.offered_uv_maps]
    if names != _layer_names(needs.ground.data):
        tree[_LAYER_NAMES] = names


def _layer_names(mesh: Any) -> list[str]:
    """The UV map and the colours that a material reads by default, and then all the UV maps."""
    uv_maps = [layer.name for layer in mesh.uv_layers]
    for_render = [layer.name for layer in mesh.uv_layers if layer.active_render]
    return [[*for_render, *uv_maps, ""][0], mesh.attributes.default_color_name, *uv_maps]


def lend_look(ground: Object, obj: Object, *, in_viewport: bool) -> None:
    """Have the set look like part of the ground, which it must neither shade nor light."""
    wanted = {name: getattr(ground, name) for name in _LOOK}
    wanted |= {"visible_shadow": False, "visible_diffuse": False}
    # Nodes cannot tell one viewport from another, but only Rendered shading ignores this.
    wanted["display_type"] = "BOUNDS" if in_viewport else "TEXTURED"
    for name, value in wanted.items():
        if not np.array_equal(getattr(obj, name), value):
            setattr(obj, name, value)


def keeps_rest_position(ground: Object) -> bool:
    return bool(ground.get(_TURNED_ON))


def keep_rest_position(ground: Object, needed: bool) -> None:
    """Nodes can find a deformed mesh's generated coordinates only from its rest positions."""
    if needed and not ground.add_rest_position_attribute and roles.may_change(ground):
        ground.add_rest_position_attribute = ground[_TURNED_ON] = True
    elif not needed and keeps_rest_position(ground):
        ground.add_rest_position_attribute = False
        del ground[_TURNED_ON]


def has_newer_sets(ground: Object) -> bool:
    return any(roles.is_newer(child) for child in ground.children)


def release(ground: Object | None) -> None:
    """Finish deleting a ground that only our nodes kept in the file."""
    if ground and not ground.users_collection and ground.users:
        owned.sweep()
        if not ground.users:
            bpy.data.objects.remove(ground)
