"""Keeps a set's rocks in step with its settings, its craters, its ground and the camera's path."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import bpy
import numpy as np
from bpy.types import Material, Object

from ...common.blender import bulk, current, jobs, roles
from ...common.maths.arrays import Floats
from ...common.nodes import materials, owned
from ...common.nodes.graph import Graph
from ..model import views
from ..model.crater_arrays import ALWAYS
from ..render import ground_tree, riding, tables, timeline
from ..scatter import masks
from ..storage import ground as grounds
from ..storage import records, relief, store
from . import instancing, material, objects, path, points

# Each of the user's shapes takes a few nodes.
MOST_SHAPES = 100
# Records of the rocks' mesh: what its points were made from, and the views that were last read.
_SOURCE, _VIEWS, _PATH, _HAS_BIRTHS = "source", "views", "path", "has_births"


def request(*sets: Object) -> None:
    """Catch up once the edit has ended."""
    may_exist = bool(sets) and _may_exist()
    for craters in sets:
        if (may_exist or store.settings_of(craters).rocks) and roles.may_change(craters):
            _request(craters)


def _request(craters: Object) -> None:
    uid = craters.session_uid

    def start() -> jobs.Steps | None:
        found = roles.with_uid(uid)
        is_due = found and roles.role_of(found) == "CRATERS" and found.users_collection
        return _keep(found) if found and is_due else None

    jobs.request((_keep, uid), "Rocks", start, jobs.Need.ALL)


def tidy_later() -> None:
    if _may_exist():
        jobs.request(objects.tidy, "Rocks", objects.tidy, jobs.Need.ALL)


def shapes_of(craters: Object) -> list[Object]:
    """The meshes of the set's collection. Its ground or its rocks would make a cycle."""
    collection = store.settings_of(craters).rock_collection
    meshes: list[Any] = (
        [it for it in collection.all_objects if it.type == "MESH"] if collection else []
    )
    usable = [
        obj
        for obj in meshes
        if len(obj.data.polygons) or obj.modifiers
        if obj != craters.parent and not owned.kind_of(obj) and roles.role_of(obj) != "CRATERS"
    ]
    return usable[:MOST_SHAPES]


def _may_exist() -> bool:
    """Without a loop over all objects."""
    return any(owned.kind_of(tree) == objects.KIND for tree in bpy.data.node_groups)


def _keep(craters: Object) -> jobs.Steps:
    ground = store.living_ground(craters)
    if not (ground and store.settings_of(craters).rocks):
        objects.remove(craters)
        return
    sets = [it for it in roles.find("CRATERS") if it.parent == ground and it.users_collection]
    obj, surface = objects.of(craters), owned.tree_of(ground, ground_tree.KIND)
    if obj and roles.may_change(obj):
        objects.follow(obj, craters, ground)
    elif obj:
        return
    # The ground's tables are reported as an edit once they are made, and that leads back here.
    if not path.views_table(surface) or any(it.mode == "EDIT" for it in (ground, *sets)):
        return
    if not bulk.is_evaluated(ground, bpy.context.evaluated_depsgraph_get()):
        return
    stretch = views.stretches_of(store.matrix_of(ground)[None])[0]
    with suppress(ReferenceError):  # the set may be deleted between two steps
        if obj := (yield from _keep_points(obj, craters, sets, surface, stretch)):
            _keep_modifier(obj, craters, sets, surface, stretch)
            objects.follow(obj, craters, ground)


def _keep_points(
    obj: Any, craters: Any, sets: Sequence[Object], surface: Any, stretch: Floats
) -> Any:
    source, seen = (
        _source(craters, sets, surface, stretch),
        owned.stamp_of(path.views_table(surface)),
    )
    is_same = obj and records.get(obj, _SOURCE) == source
    if is_same and records.get(obj, _VIEWS) == seen:
        return obj
    try:
        ground = grounds.of(craters.parent)
        allowed = masks.of(store.settings_of(craters), ground)
    except ValueError:  # such as a ground with no faces for now: the rocks wait as they are
        return obj
    way = path.of(surface, ground, stretch, min(store.settings_of(it).dicing for it in sets))
    if not (is_same and path.still_serves(records.rows(obj, _PATH, path.WIDTH), way)):
        positions, columns = yield from points.placed(craters, sets, ground, stretch, way, allowed)
        obj = objects.of(craters) or objects.new(craters)
        points.write(obj.data, positions, columns)
        has_births = bool((columns[points.BIRTH] > ALWAYS).any())
        records.put(obj, **{_SOURCE: source, _PATH: way, _HAS_BIRTHS: has_births})
    records.put(obj, **{_VIEWS: seen})
    return obj


def _source(craters: Object, sets: Sequence[Object], surface: Any, stretch: Floats) -> str:
    """Only relief makes the points depend on the craters' look."""
    own = store.settings_of(craters)
    skipped = [ground_tree.POSES, ground_tree.VIEWS, ground_tree.PATH]
    skipped += [] if relief.is_any_raised(sets) else [ground_tree.SETTINGS]
    image = own.density_map and own.density_map.name_full
    return tables.checksum(
        (
            (own.rocks, own.rock_scale, own.max_rocks, own.seed),
            (own.vertex_group, own.invert_group, image, own.slope[:]),
            [records.get(craters, name) for name in ("shape", "group")],
            records.erased(craters).tolist(),
            tables.stamps(surface, skipped=skipped),
            [relief.has_custom_textures(obj) for obj in sets],
            (stretch.tolist(), current.scene().unit_settings.scale_length),
        )
    )


def _keep_modifier(
    obj: Object, craters: Any, sets: Sequence[Object], surface: Any, stretch: Floats
) -> None:
    ground, shapes = craters.parent, shapes_of(craters)
    moves = riding.may_move(ground) or timeline.changes_shape(sets)
    plan = instancing.Plan(
        tuple(map(tuple, stretch.tolist())),
        store.settings_of(craters).viewport_rocks,
        len(shapes),
        bool(records.get(obj, _HAS_BIRTHS)),
        snaps_in_viewport=moves or relief.is_any_raised(sets),
        snaps_in_render=moves,
    )
    base = _main_material(ground, surface)

    def build(graph: Graph) -> None:
        instancing.build(plan, None if shapes else material.made_from(base, ground), graph)

    # The material holds the ground's texture space, which changes with its shape.
    look = None if shapes else (materials.states([base]), records.get(craters, "shape"))
    tree = owned.keep_modifier(obj, objects.KIND, build, (plan, look)).node_group
    instancing.point_at(tree, ground, shapes)


def _main_material(ground: Any, surface: Any) -> Material | None:
    """The one that most of the ground's faces have."""
    assigned = materials.without_ours(ground, bpy.context.evaluated_depsgraph_get(), surface)
    slots = ground.data.attributes.get("material_index")
    if not slots or len(assigned) == 1:
        return assigned[-1] if not ground.data.materials else assigned[0]
    numbers = bulk.array(slots.data, "value", dtype=np.intc).clip(0, len(assigned) - 1)
    return assigned[int(np.bincount(numbers, minlength=1).argmax())]
