"""Which of a set's craters are relief, and the surface that they give their ground."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Object

from ...common.blender import bulk, current
from ...common.maths.arrays import Floats, transform_points, unit
from ...common.nodes import owned
from ..model import atlas_texture, billboard, heights, regolith, views
from ..model.heights import Shaping
from ..model.triangle_mesh import interpolate
from . import custom_textures, look, records, store
from .diced import BARE_CHECKSUM, BARE_NORMAL, BARE_POSITION, LOOK, OFFSET
from .ground import Ground

# The name that OFFSET takes once the user has applied the modifier. Format 1 called it the second.
APPLIED, _CARVED = "perilune_carving_applied", "perilune_carved"
# An applied mesh holds the craters that are this many of its edges across.
_EDGES_ACROSS = 6


def has_custom_textures(obj: Object) -> bool:
    return bool(custom_textures.images_of(store.settings_of(obj)))


def raised_above(obj: Object) -> float:
    """The least diameter that moves the ground. The user's own images have no heights."""
    settings = store.settings_of(obj)
    if has_custom_textures(obj) or _is_applied(obj):
        return np.inf
    return settings.carve_above or (0 if settings.relief else np.inf)


def is_any_raised(sets: Sequence[Object]) -> bool:
    return any(raised_above(obj) < np.inf for obj in sets)


def applied_above(obj: Object) -> float:
    """The least diameter that the ground's own mesh holds, since its modifier was applied."""
    settings = store.settings_of(obj)
    if has_custom_textures(obj) or not _is_applied(obj):
        return np.inf
    mesh: Any = obj.parent and obj.parent.data
    finest = mesh.get(APPLIED, 0) * store.ground_scale(obj)
    return max(settings.carve_above, finest) if settings.relief or settings.carve_above else np.inf


def carved_above(obj: Object) -> float:
    """The least diameter that a bake leaves to the geometry."""
    is_carved = store.settings_of(obj).carve_above > 0
    return min(raised_above(obj) if is_carved else np.inf, applied_above(obj))


def shaping_of(obj: Object) -> Shaping:
    settings = store.settings_of(obj)
    limits = raised_above(obj), applied_above(obj)
    own = settings.small_depth, look.regolith_of(obj)
    return Shaping(settings.depth, settings.complex_above, settings.rays, *limits, *own)


def notice_applied(ground: Object) -> None:
    """Take note if the user has applied the modifier. The relief is then the mesh's own shape."""
    mesh: Any = ground.data
    names = [name for name in (OFFSET, _CARVED) if name in mesh.attributes]
    if not names or not mesh.is_editable or mesh.is_editmode:
        return
    if bulk.array(mesh.attributes[names[0]].data, "vector", 3).any():
        if APPLIED in mesh.attributes:
            mesh.attributes.remove(mesh.attributes[APPLIED])
        mesh.attributes[names[0]].name = APPLIED
        areas = bulk.array(mesh.polygons, "area")
        mesh[APPLIED] = float(np.sqrt(np.median(areas))) * _EDGES_ACROSS * (names[0] == OFFSET)
    # The craters' shading is in these normals, and would be added to them again.
    for name in (
        OFFSET,
        _CARVED,
        BARE_NORMAL,
        BARE_POSITION,
        BARE_CHECKSUM,
        *LOOK,
        "custom_normal",
    ):
        if name in mesh.attributes:
            mesh.attributes.remove(mesh.attributes[name])
    _restore_materials(mesh)
    mesh.shade_smooth()
    mesh.update()


def _restore_materials(mesh: Any) -> None:
    """A preview of the render adds a copy of each material, and moves all faces to the copies."""
    own, slots = len(mesh.materials) // 2, mesh.attributes.get("material_index")
    if not (own and slots and all(map(owned.kind_of, mesh.materials[own:]))):
        return
    indices = bulk.array(slots.data, "value", dtype=np.intc)
    if (indices >= own).all():
        bulk.write(slots.data, "value", indices - own)
        while len(mesh.materials) > own:
            mesh.materials.pop()


def is_shown(obj: Object, *, in_render: bool) -> bool:
    """Whether a set shows wherever its ground does."""
    if obj.hide_render if in_render else obj.hide_viewport or _is_hidden(obj):
        return False
    ground = obj.parent
    if not ground or set(ground.users_collection) & set(obj.users_collection):
        return True
    layers = [layer for scene in obj.users_scene for layer in scene.view_layers]
    return not layers or any(_holds(layer.layer_collection, obj, in_render) for layer in layers)


def least_shown(obj: Object, *, in_render: bool) -> float:
    """The least diameter that shows. A bake hides a set, but leaves it what it has carved."""
    if is_shown(obj, in_render=in_render):
        return 0
    return carved_above(obj) if records.get(obj, "baked") else np.inf


def regolith_set(sets: Sequence[Object]) -> Object | None:
    """The set whose regolith a render has. One that is hidden now may be keyed to show."""
    shown = [obj for obj in sets if is_shown(obj, in_render=True)]
    return look.regolith_set(shown) or look.regolith_set(sets)


def lifts(ground: Ground, sets: Sequence[Object], points: Floats) -> tuple[Floats, Floats]:
    """The nearest points of the ground, and how far a render moves them. All are in its space."""
    mesh, matrix = ground.mesh, np.eye(4)
    stretch = views.stretches_of(ground.matrix[None])[0]
    bindings = ground.finder.nearest(points)
    feet, normals = mesh.at(*bindings)
    # The rotation that is left out may mirror the ground, and craters are never mirrored.
    matrix[:3, :3] = stretch * np.sign(np.linalg.det(ground.matrix))
    places = transform_points(matrix, feet.astype(np.float64))
    normals = billboard.transform_normals(matrix, normals)
    total = np.zeros(len(points))
    for obj in sets:
        shaping, craters = shaping_of(obj), store.drawn(obj).craters
        least = max(shaping.raised_above, least_shown(obj, in_render=True))
        diameters = craters.diameters * billboard.mean_scale(matrix)
        exists = (diameters > 0) & (craters.births <= current.scene().frame_float)
        craters = craters[exists & (diameters >= least)]
        if len(craters):
            total += heights.sums_at(places, normals, craters, matrix, shaping).heights
    rough = regolith_set(sets)
    if rough and max(raised_above(rough), least_shown(rough, in_render=True)) == 0:
        own, sign = look.regolith_of(rough), np.sign(np.linalg.det(ground.matrix))
        assert own
        sample, finest = atlas_texture.detail_sampler(), regolith.finest_height(own)
        total += regolith.sums_at(own, sample, places * sign, normals, finest)[0]
    ups = unit(interpolate(mesh.ups(stretch), mesh.triangles[bindings[0]], bindings[1]))
    return feet, (ups * total[:, None]) @ np.linalg.inv(stretch)


def _is_applied(obj: Object) -> bool:
    mesh: Any = obj.parent and obj.parent.data
    return APPLIED in getattr(mesh, "attributes", ())


def _is_hidden(obj: Object) -> bool:
    layers = [layer for scene in obj.users_scene for layer in scene.view_layers]
    return bool(layers) and all(obj.hide_get(view_layer=layer) for layer in layers)


def _holds(layer: Any, obj: Object, in_render: bool) -> bool:
    collection = layer.collection
    is_off = (
        collection.hide_render if in_render else collection.hide_viewport or layer.hide_viewport
    )
    if is_off:
        return False
    is_here = not layer.exclude and collection in obj.users_collection
    return is_here or any(_holds(child, obj, in_render) for child in layer.children)
