"""A ground's relief as a plain mesh, for an export."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...common.blender import current, scratch
from ...common.nodes import owned
from ..storage import diced, store
from . import atlas, ground_tree, material_copies, modifier, riding, tables, timeline


def made_from(
    mesh: Mesh, ground: Object, least: Mapping[Object, float], *, has_bare_normals: bool
) -> Mesh:
    """A new mesh with the viewport's relief on this frame, whatever the viewport is set to show.

    `mesh` is a copy of the undiced ground. `least` has each of the ground's sets, in the order of
    `roles.find`, with the least diameter to raise. Bare normals leave the slopes to a normal map.
    """
    sets = list(least)
    settings = [store.settings_of(obj) for obj in sets]
    faces = max(each.viewport_faces for each in settings)
    plan = ground_tree.Plan(
        tuple(map(atlas.of, settings)),
        modifier.carried_by(mesh),
        faces,
        faces,
        previews_render=False,
        is_deformed=False,
        copies=material_copies.Changes(),
        rough=timeline.regolith_number(sets),
    )
    columns = dict(timeline.columns(sets, len(mesh.vertices) * riding.may_move(ground)))
    for number, diameter in enumerate(least.values()):
        columns[timeline.showing(number).name][:, 1] = np.minimum(diameter, timeline.NEVER)
    build = partial(ground_tree.build, plan)
    tree = owned.new_tree(ground_tree.KIND, "GeometryNodeTree", build)
    tables.hand_on(tables.of(owned.tree_of(ground, ground_tree.KIND)), tree)
    tables.put(tree, ground_tree.SETTINGS, columns)
    tree.nodes[ground_tree.CLOCK].mute = False
    frame = current.scene().frame_current
    try:
        with scratch.lone_object(mesh) as (obj, layer):
            scene: Any = layer.id_data
            scene.frame_current = frame
            obj.modifiers.new("Relief", "NODES").node_group = tree
            layer.update()
            assert layer.depsgraph
            made: Any = bpy.data.meshes.new_from_object(obj.evaluated_get(layer.depsgraph))
    finally:
        owned.sweep()
    attributes = made.attributes
    if has_bare_normals and diced.BARE_NORMAL in attributes:
        attributes.remove(attributes["custom_normal"])
        attributes[diced.BARE_NORMAL].name = "custom_normal"
    for name in [name for name in attributes.keys() if name.startswith("perilune_")]:
        attributes.remove(attributes[name])
    made.update()
    return made
