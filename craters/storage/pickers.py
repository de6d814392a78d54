"""Finds the collections that a particle system or Geometry Nodes pick single objects from."""

from typing import Any

import bpy
from bpy.types import Collection, GeometryNodeTree, Object, ParticleSettings


def picked_among(obj: Object) -> set[Collection]:
    """Those of an object's collections in which it may be picked, as it may in their children."""
    own = {it for it in obj.users_collection if not it.is_embedded_data}
    if not own:
        return own
    scenes: Any = bpy.data.scenes
    in_scenes = {it for scene in scenes for it in scene.collection.children_recursive}
    # The search for users reads the whole file. A collection with only a parent has no others.
    used = [it for it in bpy.data.collections if it.users > (it in in_scenes)]
    reached = {it: found for it in used if (found := own & {it, *it.children_recursive})}
    users: Any = bpy.data.user_map(subset=list(reached)) if reached else {}
    picked = (it for it in reached if any(_picks(user, it) for user in users[it]))
    return {each for it in picked for each in reached[it]}


def _picks(user: Any, collection: Collection) -> bool:
    if isinstance(user, ParticleSettings):
        is_picking = user.render_type == "COLLECTION" and not user.use_whole_collection
        return bool(user.users) and is_picking and user.instance_collection == collection
    if isinstance(user, Object):  # the collection may be an input of a modifier
        return any(_separates(getattr(it, "node_group", None), set()) for it in user.modifiers)
    return isinstance(user, GeometryNodeTree) and _separates(user, set())


def _separates(tree: Any, seen: set[Any]) -> bool:
    """Whether a tree, or a group in it, makes an instance of each child of a collection."""
    if tree is None or tree in seen:
        return False
    seen.add(tree)
    for node in tree.nodes:
        if node.bl_idname == "GeometryNodeCollectionInfo":
            switch = node.inputs["Separate Children"]
            if switch.is_linked or switch.default_value:
                return True
        elif _separates(getattr(node, "node_tree", None), seen):
            return True
    return False
