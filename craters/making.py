"""New crater sets."""

import itertools
from typing import Any

import bpy
from bpy.types import Collection, Object

from ..common.blender import arguments, current, roles
from ..common.nodes import owned
from . import look_settings, presets
from .handle import CraterSet, checked
from .render import updates
from .scatter import scattering
from .storage import custom_textures, links, selection, store
from .storage import ground as grounds


def scatter(ground: Object, *, preset: str = "MOON", **settings: Any) -> CraterSet:
    """Cover a mesh in craters. Settings that are left out come from the preset, fitted to it."""
    return _new_set(ground, preset, checked(settings))


def craters(ground: Object, **settings: Any) -> CraterSet:
    """An empty set on a mesh, to `add` craters to."""
    return _new_set(ground, "MOON", {"count": 0, "regolith": 0, "rays": 1} | checked(settings))


def checked_ground(ground: Any) -> grounds.Ground:
    roles.refuse_newer(arguments.existing_object("ground", ground, "MESH"))
    if roles.role_of(ground) == "CRATERS":
        raise ValueError(f"ground '{ground.name}' is a crater set. Use the mesh that it lies on")
    if owned.kind_of(ground):
        raise ValueError(f"ground '{ground.name}' is Perilune's own. Use the mesh that it lies on")
    if not ground.is_editable:
        raise ValueError(
            f"ground '{ground.name}' is linked from another file, so it cannot take the modifier "
            "that renders craters. Make it local, or give it a library override"
        )
    return grounds.of(ground)


def free_seed(ground: Object | None, start: int = 0) -> int:
    """The first seed from `start` that no scatter on the ground has, and so gives other craters."""
    used = [store.settings_of(obj) for obj in roles.find("CRATERS") if obj.parent == ground]
    taken = {it.seed for it in used if it.count or it.amount != "COUNT"}
    seeds = (seed % 2**31 for seed in itertools.count(start))
    return next(seed for seed in seeds if seed not in taken)


def collection_for(neighbour: Object | None = None) -> Collection:
    """Where a new object goes: beside its neighbour, else where Blender's own would."""
    scene = current.scene()
    in_scene = [scene.collection, *scene.collection.children_recursive]
    choices = [*(neighbour.users_collection if neighbour else ()), bpy.context.collection]
    for collection in (*choices, scene.collection):
        if collection in in_scene and roles.may_change(collection):
            return collection
    raise ValueError(f"the scene '{scene.name}' is linked from another file. Make it local first")


def _new_set(ground: Object, preset: str, values: dict[str, Any]) -> CraterSet:
    if any(map(values.get, custom_textures.IMAGES)):
        values = {"regolith": 0} | values
    values = presets.values(preset, checked_ground(ground), values.get("count")) | values
    values.setdefault("seed", free_seed(ground))
    collection = collection_for(ground)
    obj: Any = bpy.data.objects.new("Craters", bpy.data.meshes.new("Craters"))
    collection.objects.link(obj)
    obj.parent = ground
    obj.lock_location = obj.lock_rotation = obj.lock_scale = (True, True, True)
    roles.mark(obj, "CRATERS")
    selection.lock(obj)
    links.link(obj, ground)
    store.choose(obj)
    made = CraterSet(obj)
    try:
        arguments.assign(store.settings_of(obj), values)
        look_settings.fit_regolith(obj)
        # Its modifier comes now, so that Blender relates the scene's objects anew only once.
        updates.sync(obj)
        scattering.rescatter(obj)
    except Exception:
        made.remove()
        raise
    return made
