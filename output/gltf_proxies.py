"""Export proxies: temporary, plain objects in place of those that glTF cannot express."""

import math
from collections.abc import Container, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
from bpy.types import Collection, Object

from ..common import progress
from ..common.blender import arguments, current, roles, staging
from ..common.blender.overrides import overridden
from ..common.nodes import material_layers, materials, owned
from ..craters.bake import baked_materials, layout, mesh_copies
from ..craters.bake.baking import bake_sets
from ..craters.bake.settings import BakeSettings
from ..craters.render import relief_mesh
from ..craters.storage import diced, relief, store
from ..orbit.public import Rig
from . import gltf_materials, gltf_quads, gltf_rocks, gltf_shape_keys

_HOLDERS = ("objects", "meshes", "collections")
_HELD = ("cameras", "materials", "node_groups", "images", "actions")
# The side of the maps for what is not a ground, if its material has to be baked.
_PROP_SIZE = 512


@contextmanager
def for_export(objects: list[Object], *, craters: str, size: int) -> Iterator[list[Object]]:
    """What to export for these objects. The scene is as it was once the block ends."""
    with _removed_afterwards(), ExitStack() as undo:
        with progress.part(0, 0.8):
            exported = _Proxies(craters == "QUADS", size, undo).for_all(objects)
        progress.report(0.8)
        yield exported


class _Proxies:
    def __init__(self, as_quads: bool, size: int, undo: ExitStack) -> None:
        self._as_quads, self._size, self._undo = as_quads, size, undo
        self._sets = roles.find("CRATERS")
        self._materials = gltf_materials.Translator(undo)
        self._collections: dict[Collection, Collection] = {}

    def for_all(self, objects: Sequence[Object]) -> list[Object]:
        """A ground brings its craters along, and a set its ground."""
        chosen = set(objects)
        grounds = (
            store.living_ground(obj) for obj in self._sets if obj in chosen and store.count(obj)
        )
        sets = {obj: self._sets_on(obj, chosen) for obj in (*objects, *filter(None, grounds))}
        count = sum(store.count(obj) for own in sets.values() for obj in own)
        if self._as_quads and count > gltf_quads.MAX_QUADS:
            raise ValueError(f"craters 'QUADS' takes at most {gltf_quads.MAX_QUADS:,}. Use 'BAKED'")
        slow = {obj for obj in sets if sets[obj] or roles.role_of(obj) == "ORBIT"}
        exported, done = [], 0
        for obj, own in sets.items():
            start, done = done, done + (obj in slow)
            with progress.part(start, done, of=max(len(slow), 1)):
                exported += self._for_one(obj, own, is_chosen=obj in chosen)
                exported += self._rocks_on(obj) if obj in chosen else []
        return exported

    def _rocks_on(self, ground: Object) -> list[Object]:
        made = gltf_rocks.proxies(
            self._all_on(ground), ground, lambda: gltf_materials.mean_inputs(_plain_copy(ground))
        )
        for obj in made:
            self._materials.translate(obj, min(self._size, _PROP_SIZE))
        return made

    def _all_on(self, ground: Object) -> list[Object]:
        return [
            obj for obj in self._sets if store.ground_of(obj) == ground and obj.users_collection
        ]

    def _sets_on(self, ground: Object, chosen: set[Object]) -> list[Object]:
        own = list(filter(store.count, self._all_on(ground)))
        shown = [obj for obj in own if obj in chosen or (ground in chosen and not obj.hide_render)]
        if not shown or self._as_quads:
            return shown
        # A new bake starts from the materials that an earlier one replaced.
        return [obj for obj in own if obj in shown or baked_materials.has_hidden(obj)]

    def _for_one(self, obj: Object, sets: list[Object], *, is_chosen: bool) -> list[Object]:
        role = roles.role_of(obj)
        if role == "CRATERS" or owned.kind_of(obj):
            return []
        if role == "ORBIT":
            return [Rig(obj).bake()]
        self._undo.enter_context(material_layers.suspended(obj))
        if sets and not self._as_quads:
            return [self._baked(obj, sets)]
        uv_map = baked_materials.wired_uv_map(obj)
        # Quads lie on the undiced ground. A set that stays out of the file takes its relief along.
        if sets or not uv_map:
            self._undo.enter_context(diced.suspended(obj))
        quads = []
        if sets:
            bsdf = gltf_materials.mean_inputs(plain := _plain_copy(obj))
            quads = [gltf_quads.proxy(craters, plain, bsdf) for craters in sets]
        if not is_chosen:
            return quads
        if uv_map and not obj.find_armature():
            least = {} if sets else {it: _least_raised(it, ()) for it in self._all_on(obj)}
            return [self._finished(_plain_copy(obj), obj, uv_map, least), *quads]
        if sets and gltf_materials.needs_maps(obj) and not obj.find_armature():
            return [self._finished(_plain_copy(obj), obj, "", {}), *quads]
        if obj.instance_type == "COLLECTION" and obj.instance_collection:
            return [self._instancer(obj, obj.instance_collection)]
        obj = gltf_materials.translatable(obj)
        self._materials.translate(obj, self._size if sets else min(self._size, _PROP_SIZE))
        gltf_shape_keys.keep(obj, self._undo)
        return [obj, *quads]

    def _baked(self, ground: Object, sets: list[Object]) -> Object:
        copy = _plain_copy(ground)
        chosen = {"size": self._size, "height": False, "use_in_material": True}
        options = arguments.checked_options(BakeSettings, chosen)
        least = {obj: _least_raised(obj, sets) for obj in self._all_on(ground)}
        # Relief is coarse away from the camera, so there the map shades it, and all carving too.
        is_mapped = any(least[obj] < relief.carved_above(obj) for obj in sets)
        flat_above = relief.applied_above if is_mapped else relief.carved_above
        images, uv_map = bake_sets(copy, sets, options, flat_above)
        baked_materials.wire(copy, images, uv_map, "OPENGL")
        return self._finished(copy, ground, uv_map, least, is_mapped=is_mapped)

    def _finished(
        self,
        copy: Any,
        ground: Object,
        uv_map: str,
        least: dict[Object, float],
        *,
        is_mapped: bool = False,
    ) -> Object:
        """`least` is each set's least raised diameter. `is_mapped`: the maps hold their slopes."""
        mesh = copy.data
        # The exporter makes tangents from the active UV map, and only for triangles and quads.
        mesh.uv_layers.active = mesh.uv_layers.get(uv_map, mesh.uv_layers.active)
        self._materials.translate(copy, self._size)
        # With modifiers applied, the exporter sees only the mesh's materials.
        for index, slot in enumerate(copy.material_slots):
            mesh.materials[index] = slot.material
        if min(least.values(), default=math.inf) < math.inf and owned.tree_of(ground, diced.KIND):
            raised = relief_mesh.made_from(mesh, ground, least, has_bare_normals=is_mapped)
            self._undo.enter_context(overridden(copy, data=raised))
        if copy.data.shape_keys:  # the exporter drops them if it applies a modifier
            layout.split_ngons(copy.data)
        else:
            triangulate = copy.modifiers.new("Triangulate", "TRIANGULATE")
            triangulate.min_vertices, triangulate.keep_custom_normals = 5, True
        return copy

    def _instancer(self, obj: Object, source: Collection) -> Object:
        if source not in self._collections:
            self._collections[source] = source  # ends the search of one that instances itself
            members = [member for member in source.all_objects if not member.hide_render]
            if set(made := self.for_all(members)) != set(members):
                copy = self._collections[source] = bpy.data.collections.new(source.name)
                copy.instance_offset = source.instance_offset
                for member in made:
                    copy.objects.link(_reachable(member, made))
        if self._collections[source] == source:
            return obj
        instancer: Any = obj.copy()
        instancer.instance_collection = self._collections[source]
        return instancer


def _least_raised(obj: Object, exported: Container[Object]) -> float:
    """The least diameter that goes out as geometry. A set that a bake hid keeps its carving."""
    if obj.hide_render and baked_materials.has_hidden(obj):
        return max(relief.raised_above(obj), relief.carved_above(obj))
    return relief.raised_above(obj) if obj in exported else math.inf


def _reachable(obj: Object, beside: Sequence[Object]) -> Object:
    """In an instance, the exporter finds an object only through all its parents."""
    parent = obj.parent
    while parent and parent in beside:
        parent = parent.parent
    if parent is None:
        return obj
    copy: Any = obj.copy()
    copy.parent, copy.matrix_world = None, obj.matrix_world
    copy.constraints.new("COPY_TRANSFORMS").target = obj
    return copy


def _plain_copy(ground: Object) -> Any:
    """A copy of the ground that follows it, with its shape keys and the user's modifiers."""
    with diced.suspended(ground), mesh_copies.plain_mesh(ground) as plain:
        keyed = None if ground.find_armature() else gltf_shape_keys.applied(ground)
        mesh: Any = keyed or plain.copy()
        assigned = materials.evaluated(ground, bpy.context.evaluated_depsgraph_get())
    for index, material in enumerate(assigned[: len(mesh.materials)]):
        mesh.materials[index] = material
    copy = bpy.data.objects.new(f"{ground.name} Baked", mesh)
    staging.copy_shading_inputs(copy, ground)
    follow: Any = copy.constraints.new("COPY_TRANSFORMS")
    follow.target = ground
    return copy


@contextmanager
def _removed_afterwards() -> Iterator[None]:
    """Delete the objects and meshes that are made in the block, and what only they used."""

    def blocks(*kinds: str) -> set[Any]:
        found = (block for kind in kinds for block in getattr(bpy.data, kind))
        return {block for block in found if not owned.kind_of(block)}

    scene, layer = current.scene(), current.view_layer()
    before, camera, active = blocks(*_HOLDERS, *_HELD), scene.camera, layer.objects.active
    try:
        yield
    finally:
        scene.camera, layer.objects.active = camera, active
        unused = blocks(*_HOLDERS) - before
        while True:
            bpy.data.batch_remove(list(unused))
            unused = {made for made in blocks(*_HELD) - before if made.users <= made.use_fake_user}
            if not unused:
                break
