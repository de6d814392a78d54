"""When the render data of a ground's craters is brought up to date, and when it is cleared away."""

from collections.abc import Sequence
from typing import Any

import bpy
from bpy.types import Object

from ...common.blender import jobs, roles
from ...common.blender.changes import Changes
from ...common.nodes import owned
from ...common.nodes.graph import Graph
from ..storage import collection_sync, records, relief, store
from . import atlas, clock, modifier, stored_views, tables

# Of the modifier that hides a set's own vertices. In format 1 it made the craters of a render.
_OF_SET = "Craters"
_CONCERNS = {"ACTION", "COLLECTION", "IMAGE", "MATERIAL", "NODETREE", "SCENE"}
_LINKED = "its ground is linked, so renders cannot follow it. Give the ground a library override"


def sync(obj: Object) -> None:
    """Call when a set is made, and when its craters or its look have changed."""
    if roles.may_change(obj):
        if not owned.modifier_of(obj, _OF_SET):
            _hide_vertices(obj)
        update_later(obj)


def remove(obj: Object) -> None:
    """Call before a set is deleted."""
    owned.remove_modifier(obj, _OF_SET)
    others = [other for other in roles.find("CRATERS") if other != obj]
    tidy(others)
    if neighbours := [other for other in others if other.parent and other.parent == obj.parent]:
        update_later(neighbours[0])
    owned.sweep()


def on_edit(obj: Object, changes: Changes) -> None:
    related = {block.session_uid for block in (obj, obj.data, obj.parent) if block}
    if related & changes.geometry or related & changes.transform:
        update_later(obj)
    elif related & changes.touched or changes.types & _CONCERNS:
        # Each set's update is such an edit to all the others, so this has to cost little.
        uid = obj.parent and obj.parent.session_uid
        is_waiting = any(jobs.renew((_keep_ground, uid, final)) for final in (False, True))
        if not (is_waiting and jobs.renew((_keep_set, obj.session_uid))):
            update_later(obj)
    elif obj.parent and (
        "LIGHT" in changes.types or stored_views.concerns(obj.parent, changes.touched)
    ):
        _request(obj.parent, is_final=False)


def update_later(obj: Object, *, is_final: bool = False) -> None:
    """`is_final` also samples again what may have changed without a sign."""
    jobs.request_for(obj, "Render data", _keep_set, jobs.Need.RENDER)
    if ground := store.ground_of(obj):
        _request(ground, is_final=is_final)


def tidy(sets: Sequence[Object]) -> None:
    """Take back what was done to any ground but those of these sets."""
    for obj in sets:
        collection_sync.release(obj)
    owned.remove_copied_modifiers(_OF_SET, set(sets))
    in_use = {obj.parent for obj in sets if obj.users_collection}
    in_use |= {obj.parent for obj in roles.search(bpy.data.objects) if roles.is_newer(obj)}
    for obj in bpy.data.objects:
        if owned.kind_of(obj) == tables.KIND:  # Append puts all that it brings into the scene
            for collection in filter(roles.may_change, obj.users_collection):
                collection.objects.unlink(obj)
        elif obj not in in_use and obj.is_editable and modifier.is_on(obj):
            modifier.remove(obj)


def _request(ground: Object, *, is_final: bool) -> None:
    uid = ground.session_uid

    def start() -> jobs.Steps:
        if not all(map(relief.has_custom_textures, _sets_to_keep(uid))):
            yield from atlas.prepare_built_in()
        if sets := _sets_to_keep(uid):
            assert sets[0].parent
            yield from _keep_ground(sets[0].parent, sets, is_final=is_final)

    # A final update does all that another would.
    if is_final := is_final or jobs.renew((_keep_ground, uid, True)):
        jobs.cancel((_keep_ground, uid, False))
    # Otherwise the viewport does not show the modifier, and a playblast need not wait for it.
    here = store.sets_on(ground)
    shown = modifier.shows_in_viewport(here) or modifier.is_shown(ground)
    has_rocks = any(store.settings_of(obj).rocks for obj in here)
    need = jobs.Need.ALL if shown or has_rocks else jobs.Need.RENDER
    jobs.request((_keep_ground, uid, is_final), "Dicing", start, need)


def _sets_to_keep(uid: int) -> list[Object]:
    """The sets on the ground with this `session_uid`, if its render data may be written now."""
    parent = roles.with_uid(uid)
    children = [it for it in roles.search(bpy.data.objects) if parent and it.parent == parent]
    sets = [it for it in children if roles.role_of(it) == "CRATERS" and it.users_collection]
    ground = store.living_ground(sets[0]) if sets else None
    is_due = any(map(roles.may_change, sets)) and all(obj.mode != "EDIT" for obj in sets)
    return sets if ground and ground.is_editable and is_due else []


def _keep_set(obj: Object) -> None:
    ground = store.living_ground(obj)
    if ground and obj.mode != "EDIT":
        collection_sync.follow(ground, obj)
    if ground and not ground.is_editable:
        records.put(obj, problem=_LINKED)
    else:
        _hide_vertices(obj)
        if roles.format_of(obj) == 1:
            _reset_look(obj)
        roles.upgrade(obj)


def _reset_look(obj: Any) -> None:
    """In format 1 a set drew its craters as patches, with object settings to match its ground."""
    obj.color, obj.pass_index, obj.display_type = (1, 1, 1, 1), 0, "TEXTURED"
    obj.is_holdout = obj.is_shadow_catcher = False
    obj.visible_camera = obj.visible_glossy = obj.visible_diffuse = obj.visible_shadow = True


def _keep_ground(ground: Object, sets: list[Object], *, is_final: bool) -> jobs.Steps:
    tree = modifier.keep(ground, sets)
    yield from stored_views.keep(ground, sets, tree, is_final=is_final)
    modifier.show(ground, sets)
    clock.keep(tree, sets)


def _hide_vertices(obj: Object) -> None:
    owned.keep_modifier(obj, _OF_SET, _build_nothing, "nothing")


def _build_nothing(graph: Graph) -> None:
    graph.input("Geometry", "Geometry")
    graph.output("Geometry", "Geometry", graph.node("JoinGeometry"))
