"""Keeps the modifier on a ground, and the tables that it reads, in step with the ground's sets."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

import bpy
from bpy.types import Depsgraph, Material, Object

from ...common.blender import bulk, state
from ...common.nodes import material_layers, materials, owned
from ..storage import ground as grounds
from ..storage import look, records, relief, store
from ..storage.ground import Ground
from . import atlas, decoding, ground_tree, material_copies, physics, riding, tables, timeline
from .ground_tree import KIND, Plan

# Format 1 carved a ground with a modifier of this kind.
_CARVE = "Carve"
# A custom property of the tree: the attributes that the ground had when it was last in sight.
_CARRIED = "carried"
# Another: whether the sets last asked to see the modifier in viewports.
_WAS_WANTED = "was_wanted"
_BLENDED_TYPES = {"FLOAT", "FLOAT2", "FLOAT_VECTOR", "FLOAT_COLOR", "BYTE_COLOR"}

# By a tree's `session_uid` and a table's name: what that table was last made from.
_tabled: state.Slot[dict[tuple[int, str], Hashable]] = state.Slot(dict)


def shows_in_viewport(sets: Sequence[Object]) -> bool:
    return relief.is_any_raised(sets) or timeline.previews_render(sets)


def keep(ground: Object, sets: Sequence[Object]) -> Any:
    """Bring all but the stored views up to date, and give the tree."""
    relief.notice_applied(ground)
    owned.remove_modifier(ground, _CARVE)
    layers = material_layers.added_to(ground)
    depsgraph, old = bpy.context.evaluated_depsgraph_get(), owned.tree_of(ground, KIND)
    assigned, is_deformed = (
        materials.without_ours(ground, depsgraph, old),
        riding.is_deformed(ground),
    )
    is_raised = relief.is_any_raised(sets)
    physics.keep(ground, is_raised=is_raised)
    is_moved = is_deformed or is_raised
    copies = material_copies.changes_for(ground, sets, assigned, is_moved=is_moved)
    reads_rest = is_deformed and copies.texture_space is not None
    riding.keep_rest_position(ground, reads_rest or riding.needs_rest_position(ground))
    bare = _bound_ground(ground)
    settings = timeline.columns(sets, _bound_vertices(ground, bare))
    tree = _keep_tree(ground, sets, copies, assigned, layers, is_deformed=is_deformed)
    for number, obj in enumerate(sets):
        _keep_craters(tree, ground_tree.craters_table(number), obj, bare)
    tables.put(tree, ground_tree.SETTINGS, settings)
    ground_tree.sign(tree, is_shown=shows_in_viewport(sets))
    return tree


def show(ground: Object, sets: Sequence[Object]) -> None:
    """Switch the modifier on or off in viewports, but leave a choice that the user has made."""
    modifier, is_wanted = owned.modifier_of(ground, KIND), shows_in_viewport(sets)
    if modifier.node_group.get(_WAS_WANTED) != is_wanted:
        modifier.show_viewport = modifier.node_group[_WAS_WANTED] = is_wanted


def is_shown(ground: Object) -> bool:
    modifier = owned.modifier_of(ground, KIND)
    return bool(modifier and modifier.show_viewport)


def remove(ground: Object) -> None:
    for kind in (KIND, _CARVE):
        owned.remove_modifier(ground, kind)
    riding.keep_rest_position(ground, False)
    physics.keep(ground, is_raised=False)


def is_on(obj: Object) -> bool:
    """Whether an object has anything that `remove` would take off it."""
    kinds = (KIND, _CARVE) if obj.modifiers else ()
    return any(owned.modifier_of(obj, kind) for kind in kinds) or riding.keeps_rest_position(obj)


def _keep_tree(
    ground: Object,
    sets: Sequence[Object],
    copies: material_copies.Changes,
    assigned: Sequence[Material | None],
    layers: Sequence[Material],
    *,
    is_deformed: bool,
) -> Any:
    depsgraph, old = bpy.context.evaluated_depsgraph_get(), owned.tree_of(ground, KIND)
    settings = [store.settings_of(obj) for obj in sets]
    plan = Plan(
        tuple(map(atlas.of, settings)),
        _carried(ground, depsgraph, old),
        max(each.max_faces for each in settings),
        max(each.viewport_faces for each in settings),
        timeline.previews_render(sets),
        is_deformed,
        copies,
        tuple(number for number, obj in enumerate(sets) if look.has_soil([obj])),
        timeline.regolith_number(sets),
        (len(assigned) + len(layers)) * any(copies),
    )
    images = [owned.identity(image) for each in plan.atlases for image in each[:2]]
    shapes = [each[2:] for each in plan.atlases]
    source = images, shapes, plan[1:]
    kept = tables.of(old)
    build = partial(ground_tree.build, plan)
    modifier = owned.keep_modifier(ground, KIND, build, source, reset=ground_tree.reset)
    tree = modifier.node_group
    if tree != old:
        if old is None:
            modifier.show_viewport = False  # until it has its tables
        tables.hand_on(kept, tree)
        tree[_CARRIED] = [part for attribute in plan.carried for part in attribute]
    sockets = zip(ground_tree.material_sockets(tree), (*assigned, *layers), strict=False)
    renewed = [material_copies.keep(socket, material, copies) for socket, material in sockets]
    if tree != old or any(renewed):
        materials.remember(tree, ground, assigned)
    _put_last(ground, modifier)
    return tree


def _put_last(ground: Object, modifier: Any) -> None:
    """A mirror's modifier finds its flat faces, and so has to come before relief moves them."""
    modifiers: Any = ground.modifiers
    if modifiers[-1] != modifier and not ground.override_library:
        modifiers.move(modifiers.find(modifier.name), len(modifiers) - 1)


def _carried(ground: Object, depsgraph: Depsgraph, tree: Any) -> tuple[tuple[str, str, str], ...]:
    is_unknown = ground.mode == "EDIT" or not bulk.is_evaluated(ground, depsgraph)
    if tree and _CARRIED in tree and is_unknown:
        parts = list(tree[_CARRIED])
        return tuple(zip(parts[::3], parts[1::3], parts[2::3], strict=True))
    return carried_by(ground.evaluated_get(depsgraph).data)


def carried_by(mesh: Any) -> tuple[tuple[str, str, str], ...]:
    """The name, type and domain of each attribute that dicing has to blend across a face."""
    found = {
        (attribute.name, attribute.data_type, attribute.domain)
        for attribute in mesh.attributes
        if attribute.data_type in _BLENDED_TYPES and attribute.domain in {"POINT", "CORNER"}
        if not attribute.name.startswith((".", "perilune_"))
        if attribute.name not in {"position", "custom_normal", "velocity"}
    }
    return tuple(sorted(found))


def _bound_ground(ground: Object) -> Ground | None:
    """The undiced ground, where craters have to follow its mesh and that can be read."""
    try:
        return grounds.of(ground) if riding.may_move(ground) else None
    except ValueError:  # it is out of sight, or has no faces for now
        return None


def _bound_vertices(ground: Object, bare: Ground | None) -> int:
    if bare or not riding.may_move(ground):
        return len(bare.mesh.positions) if bare else 0
    tree = owned.tree_of(ground, KIND)
    stored: Any = tables.read(tree, ground_tree.SETTINGS, timeline.showing(0).name) if tree else ()
    return max(int(stored[0][2]) if len(stored) else 0, 1)


def _keep_craters(tree: Any, name: str, obj: Object, bare: Ground | None) -> None:
    if bare and records.get(obj, "topology") != bare.mesh.topology:
        bare = None  # the craters have yet to be bound to these faces
    source = store.revision(obj), bare and (bare.mesh.topology, bare.rest_positions is None)
    if _tabled().get((tree.session_uid, name)) == source:
        return
    craters, shifts = store.drawn(obj)
    columns: dict[str, Any] = {
        "position": craters.positions,
        decoding.ORIENTATION.name: craters.colours,
        decoding.DIAMETER.name: craters.diameters,
        decoding.NUMBER.name: craters.ids,
    }
    if store.has_births(obj):
        columns[decoding.BIRTH.name] = craters.births
    # A ground that is out of sight keeps the binding that the same craters had.
    tables.put(tree, name, columns, riding.columns(craters, shifts, bare) if bare else None)
    _tabled()[tree.session_uid, name] = source
