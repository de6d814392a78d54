"""Keeps a crater set's render data in step with the set.

A modifier on the set turns its vertices into patches that lie on the ground and wear copies of the
ground's materials. Its tree is built once an edit has ended, so that editing never waits for it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import bpy
from bpy.types import Material, Object

from ...common.blender import jobs, roles
from ...common.blender.changes import Changes
from ...common.nodes import fields, material_layers, materials, owned, values
from ...common.nodes.graph import Graph, Value
from ..model.crater_arrays import ALWAYS
from ..storage import carving, collection_sync, store
from . import atlas, beneath, billboards, carve, crater_material, dress, grounds, patches, suns
from .atlas import Maps
from .readings import Needs

_KIND = "Craters"
# A custom property of the modifier's tree.
_RELIEF = "relief"
_GROUND = "Object Info"  # the name of a node, which files hold
_CONCERNS = {"ACTION", "COLLECTION", "IMAGE", "LIGHT", "MATERIAL", "NODETREE"}


@dataclass(frozen=True)
class _Plan:
    """All that the modifier's tree is built from, besides the ground's materials."""

    ground: Object
    maps: Maps
    needs: Needs
    sun: Object | None
    # A tree that reads the frame is evaluated on every frame, so it does only where it must.
    has_births: bool
    is_carved: bool
    in_viewport: bool


def sync(obj: Object) -> None:
    """Call when a set is made, and when its craters or its look have changed."""
    if not roles.may_change(obj):
        return
    if not owned.modifier_of(obj, _KIND):
        owned.keep_modifier(obj, _KIND, partial(_build_nothing, obj.parent), obj.parent)
    _carve(obj)
    refit_later(obj)


def remove(obj: Object) -> None:
    """Call before a set is deleted."""
    owned.remove_modifier(obj, _KIND)
    others = [other for other in roles.find("CRATERS") if other != obj]
    if ground := store.living_ground(obj):
        carve.keep(ground, [other for other in others if other.parent == ground])
    tidy(others)
    owned.sweep()


def is_converted(obj: Object) -> bool:
    """Whether the modifier and the craters are gone: the only sign of Convert to Mesh."""
    return owned.modifier_of(obj, _KIND) is None and not store.is_intact(obj)


def last_ground(obj: Object) -> Object | None:
    """The ground that the render data was last built for."""
    tree = owned.tree_of(obj, _KIND)
    node = tree and tree.nodes.get(_GROUND)
    return node.inputs["Object"].default_value if node else None


def on_edit(obj: Object, changes: Changes) -> None:
    related = {block.session_uid for block in (obj, obj.data, obj.parent) if block}
    if related & changes.touched or changes.types & _CONCERNS:
        refit_later(obj)


def refit_later(obj: Object) -> None:
    jobs.request_for(obj, "Carve", _carve, jobs.Need.ALL)
    jobs.request_for(obj, "Render data", _refit, jobs.Need.RENDER)


def tidy(sets: Sequence[Object]) -> None:
    """Take back what was done to any ground but those of these sets."""
    for obj in sets:
        collection_sync.release(obj)
    owned.remove_copied_modifiers(_KIND, set(sets))
    in_use = {obj.parent for obj in sets if obj.users_collection}
    for obj in bpy.data.objects:
        is_stray = obj not in in_use and (
            carving.is_carved(obj) or grounds.keeps_rest_position(obj)
        )
        if is_stray and roles.may_change(obj) and not grounds.has_newer_sets(obj):
            carve.keep(obj, [])
            grounds.keep_rest_position(obj, False)


def _carve(obj: Object) -> None:
    ground = store.living_ground(obj)
    if ground and (store.settings_of(obj).carve_above or carving.is_carved(ground)):
        sets = [other for other in roles.find("CRATERS") if other.parent == ground]
        carve.keep(ground, [other for other in sets if other.users_collection])


def _refit(obj: Object) -> None:
    if is_converted(obj):
        return  # seating mends it, and asks for this again
    ground, settings = store.living_ground(obj), store.settings_of(obj)
    if ground is None:
        owned.keep_modifier(obj, _KIND, partial(_build_nothing, None), None)
        grounds.release(obj.parent)
        return
    if obj.mode == "EDIT":
        return
    collection_sync.follow(ground, obj)  # first, because the sun is that of its scene
    layers = material_layers.added_to(ground)
    depsgraph, tree = bpy.context.evaluated_depsgraph_get(), owned.tree_of(obj, _KIND)
    worn = materials.without_ours(ground, depsgraph, tree)
    plan = _Plan(
        ground,
        atlas.maps_of(settings),
        grounds.offer(ground, depsgraph, tree),
        suns.of(obj),
        store.has_births(obj),
        carving.is_carved(ground),
        settings.render_in_viewport,
    )
    source = plan, materials.states([*worn, *layers])
    tree = owned.keep_modifier(obj, _KIND, partial(_build, plan, worn, layers), source).node_group
    values.follow(tree, settings)
    values.follow(tree[_RELIEF], settings)
    grounds.lend_look(ground, obj, in_viewport=plan.in_viewport)


def _build_nothing(ground: Object | None, graph: Graph) -> None:
    graph.input("Geometry", "Geometry")
    graph.node("ObjectInfo", ground, name=_GROUND)
    graph.output("Geometry", "Geometry", graph.node("JoinGeometry"))


def _build(plan: _Plan, worn: list[Material | None], layers: list[Material], graph: Graph) -> None:
    def group(kind: str, build: Any, *inputs: Any, maps: Maps | None = None) -> Value:
        tree = owned.shared_tree(kind, partial(build, maps=maps) if maps else build, maps)
        return graph.group(tree, *inputs)

    craters, maps = graph.input("Geometry", "Geometry"), plan.maps
    info = graph.node("ObjectInfo", plan.ground, name=_GROUND)
    ground, matrix = info["Geometry"], info["Transform"]
    carve_above = values.setting(graph, "carve_above")
    choices = (
        graph.node("InputSceneTime")["Frame"] if plan.has_births else -ALWAYS,
        values.setting(graph, "depth"),
        values.setting(graph, "complex_above"),
        graph.choose(carve_above > 0, carve_above, 1e38),
    )
    craters = group("Decode", billboards.build_decode, craters, matrix)
    craters = group("Choose", billboards.build_choose, craters, *choices, maps=maps)
    if plan.is_carved:
        craters = carve.sunk(craters, ground, fields.Space(matrix))
    triangles = group("Ground", patches.build_ground, ground, matrix)
    # The craters were seated on the viewport's mesh, and a render's may be finer or smoother.
    position = graph.node("InputPosition")
    uncarved = billboards.RELIEF.read(graph) > 0 if plan.is_carved else None
    craters = fields.moved(craters, fields.nearest_value(triangles, position, position), uncarved)
    mesh = group("Patches", patches.build_patches, craters, triangles, matrix, maps=maps)
    sun = suns.towards(graph, plan.sun)
    mesh = group("Beneath", beneath.build, mesh, craters, matrix, sun, maps=maps)

    build_relief = partial(crater_material.build_relief, maps=maps, sun=plan.sun)
    relief = graph.tree[_RELIEF] = owned.new_tree("Relief", "ShaderNodeTree", build_relief)
    materials.remember(graph.tree, plan.ground, worn)
    grounds.remember(graph.tree, plan.needs)
    copies = [crater_material.made_from(source, relief, plan.needs) for source in worn + layers]
    mesh = dress.dressed(mesh, ground, copies, plan.needs)
    grounds.keep_rest_position(plan.ground, plan.needs.generated and plan.needs.is_deformed)

    in_viewport = graph.node("IsViewport")
    hidden_in_viewport = (
        values.driven(graph, plan.ground, "hide_viewport") if plan.in_viewport else 1
    )
    is_hidden = graph.choose(
        in_viewport, hidden_in_viewport, values.driven(graph, plan.ground, "hide_render")
    )
    graph.output(
        "Geometry", "Geometry", graph.node("Switch", is_hidden, mesh, input_type="GEOMETRY")
    )
