"""Reads what the objects of an evaluated scene put on the screen."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object, SpaceView3D

from ..blender import bulk, roles
from ..blender.changes import Changes
from ..maths.arrays import Floats
from ..maths.merging import Submesh
from . import curves, grease_pencil, paints, shapes
from .paints import Paint, Style
from .shapes import Shape

_NO_GEOMETRY = {"EMPTY", "CAMERA", "LIGHT", "LIGHT_PROBE", "SPEAKER", "ARMATURE", "LATTICE"}
_DRAWN = {"MESH", "CURVES", "POINTCLOUD", "GREASEPENCIL"}
_UNDRAWN = {"VOLUME": "volume"}
TYPE_SWITCHES = {
    kind: f"show_object_viewport_{name}"
    for kind, name in (
        ("MESH", "mesh"),
        ("CURVE", "curve"),
        ("SURFACE", "surf"),
        ("META", "meta"),
        ("FONT", "font"),
        ("EMPTY", "empty"),
        ("CURVES", "curves"),
        ("POINTCLOUD", "pointcloud"),
        ("GREASEPENCIL", "grease_pencil"),
    )
}
_NO_FACES = ("WIRE", "BOUNDS")
_WHITE = Paint((1.0, 1.0, 1.0, 1.0))


@dataclass(frozen=True, eq=False)
class PlacedSubmesh:
    """A submesh with one paint, and the world matrix of each place where it is drawn."""

    owner: int
    submesh: Submesh
    paint: Paint
    matrices: Floats
    # Blender's ray visibility.
    is_glossy: bool
    casts_shadow: bool

    def equals(self, other: "PlacedSubmesh") -> bool:
        same = self.submesh is other.submesh and self.paint == other.paint
        same &= (self.is_glossy, self.casts_shadow) == (other.is_glossy, other.casts_shadow)
        return same and np.array_equal(self.matrices, other.matrices)


@dataclass
class Entry:
    """What one object of the scene puts on the screen."""

    obj: Object
    visibility: tuple[bool, bool]
    matrix: Floats
    shape: Shape | None = None
    own: list[PlacedSubmesh] = field(default_factory=list)
    instances: list[PlacedSubmesh] = field(default_factory=list)
    # By the source object's `session_uid` and the address of its mesh.
    instance_shapes: dict[tuple[int, int], Shape] = field(default_factory=dict)
    undrawn: set[str] = field(default_factory=set)

    @property
    def placements(self) -> list[PlacedSubmesh]:
        return self.own + self.instances


class Reader:
    """One round of reading. It shares shapes and paints between the objects that it reads."""

    def __init__(
        self,
        depsgraph: Depsgraph,
        space: SpaceView3D,
        changes: Changes,
        dependents: defaultdict[int, set[int]],
        without: frozenset[int],
    ) -> None:
        self._without = without
        self.depsgraph = depsgraph
        self._layer: Any = depsgraph.view_layer
        self._set_scene = depsgraph.scene and depsgraph.scene.background_set
        self._space = space
        self._shading = space.shading
        self._colour_type = space.shading.color_type
        scene: Any = depsgraph.scene
        self._has_strands = scene.render.hair_type == "STRAND"
        self._changes = changes
        self._dependents = dependents
        self._shapes: dict[int, Shape] = {}
        self._paints: dict[tuple[Any, bool], Paint] = {}
        self._instancers: dict[int, tuple[Entry, Entry | None]] = {}

    def visibility(self, obj: Object) -> tuple[bool, bool]:
        """Whether the viewport shows an object, and whether its instances may show without it."""
        if obj.visible_get(view_layer=self._layer, viewport=self._space):
            return True, True
        if self._set_scene and obj.name not in self._layer.objects:
            evaluated = obj.evaluated_get(self.depsgraph)
            shown = evaluated.is_evaluated and evaluated.visible_in_viewport_get(self._space)
            return shown, shown
        # A viewport that hides all empties, say, still shows what they instance.
        switch = TYPE_SWITCHES.get(obj.type)
        is_filtered = switch is not None and not getattr(self._space, switch)
        return False, is_filtered and not obj.hide_get(view_layer=self._layer)

    def read_object(self, obj: Object, before: Entry | None, is_dependent: bool) -> Entry:
        """`is_dependent` is true if something that the object uses has changed."""
        uid = obj.session_uid
        evaluated = obj.evaluated_get(self.depsgraph)
        entry = Entry(obj, self.visibility(obj), np.array(evaluated.matrix_world, dtype=np.float64))
        is_reshaped = uid in self._changes.geometry or obj.mode == "SCULPT"
        kind = evaluated.type
        if not np.isfinite(entry.matrix.sum()) or roles.role_of(obj) == "CRATERS":
            return entry
        if entry.visibility[0] and uid not in self._without and _shows_itself(evaluated):
            if kind in _DRAWN:
                # Grease Pencil's colours are a part of its shape.
                is_repainted = kind == "GREASEPENCIL" and (
                    is_dependent or uid in self._changes.shading
                )
                entry.shape = before.shape if before and not (is_reshaped or is_repainted) else None
                if entry.shape is None:
                    entry.shape = self._shape(evaluated)
                entry.own = self._placements(entry, evaluated, entry.shape)
            elif kind in _UNDRAWN:
                entry.undrawn.add(_UNDRAWN[kind])
            if any(system.settings.render_type == "PATH" for system in evaluated.particle_systems):
                entry.undrawn.add("particle hair")
        if entry.visibility[1] and _may_instance(evaluated):
            is_altered = is_reshaped or is_dependent or uid in self._changes.shading
            if before and not is_altered and _only_moved(before, entry, evaluated):
                move = entry.matrix @ np.linalg.inv(before.matrix)
                entry.instances = [replace(p, matrices=move @ p.matrices) for p in before.instances]
                entry.instance_shapes, entry.undrawn = before.instance_shapes, before.undrawn
            else:
                self._instancers[uid] = entry, None if is_reshaped else before
        return entry

    def read_instances(self) -> None:
        """Fill in the instances of the objects just read. Blender lists all of them or none."""
        if not self._instancers:
            return
        instances: Any = self.depsgraph.object_instances
        found: list[tuple[Entry, list[PlacedSubmesh], list[int]]] = []
        groups: dict[Any, list[int]] = {}
        parent, owner, index = None, None, -1
        for index, instance in enumerate(instances):
            if not instance.is_instance:
                continue
            if instance.parent != parent:
                parent = instance.parent
                owner, groups = self._instancers.get(parent.original.session_uid), {}
            if owner:
                key = instance.instance_object, instance.object.data
                if (rows := groups.get(key)) is None:
                    rows = groups[key] = []
                    found.append((owner[0], self._instanced(instance, *owner), rows))
                rows.append(index)
        if not found:
            return
        columns = np.empty((index + 1, 4, 4), dtype=np.float32)
        instances.foreach_get("matrix_world", columns.ravel())
        for entry, placements, rows in found:
            matrices = columns[rows].transpose(0, 2, 1).astype(np.float64, "C")
            matrices = matrices[np.isfinite(matrices.sum(axis=(1, 2)))]
            entry.instances += [replace(p, matrices=matrices) for p in placements if len(matrices)]

    def _instanced(self, instance: Any, entry: Entry, before: Entry | None) -> list[PlacedSubmesh]:
        obj, uid = instance.object, entry.obj.session_uid
        source = instance.instance_object.original.session_uid
        if source != uid:
            self._dependents[source].add(uid)
        if obj.display_type in _NO_FACES or not obj.visible_in_viewport_get(self._space):
            return []
        if obj.type in _UNDRAWN:
            entry.undrawn.add(_UNDRAWN[obj.type])
        if obj.type not in _DRAWN or not instance.show_self:
            return []
        if source in self._without and _is_own_data(instance):
            return []
        key = source, obj.data.as_pointer()
        is_kept = before and source not in self._changes.geometry and obj.type != "GREASEPENCIL"
        shape = before.instance_shapes.get(key) if before and is_kept else None
        shape = entry.instance_shapes[key] = self._shape(obj) if shape is None else shape
        return self._placements(entry, obj, shape)

    def _shape(self, evaluated: Any) -> Shape:
        address = evaluated.data.as_pointer()
        if address not in self._shapes:
            original = evaluated.original
            hide = original.mode in ("EDIT", "SCULPT")
            if evaluated.type == "CURVES":
                shape = curves.hair(evaluated.data, has_width=not self._has_strands)
            elif evaluated.type == "POINTCLOUD":
                shape = curves.points(evaluated.data)
            elif evaluated.type == "GREASEPENCIL":
                shape = grease_pencil.read(evaluated, self._shading)
            elif original.mode == "SCULPT" and _is_unmodified(original):
                # A stroke changes the original mesh, and evaluates nothing.
                shape = shapes.read(original.data, self._colour_type, hide=hide)
            elif original.type == "MESH" and original.data.is_editmode:
                with bulk.evaluated_mesh(evaluated, self.depsgraph) as mesh:
                    shape = shapes.read(mesh, self._colour_type, hide=hide)
            else:
                shape = shapes.read(evaluated.data, self._colour_type, hide=hide)
            self._shapes[address] = shape
        return self._shapes[address]

    def _placements(self, entry: Entry, obj: Any, shape: Shape) -> list[PlacedSubmesh]:
        uid, matrices = entry.obj.session_uid, entry.matrix[None]
        # As in Cycles, an instance is hidden by its own switch and by that of its instancer.
        is_glossy = obj.visible_glossy and entry.obj.visible_glossy
        casts_shadow = obj.visible_shadow and entry.obj.visible_shadow
        return [
            PlacedSubmesh(
                uid,
                submesh,
                self._paint(uid, obj, slot, submesh),
                matrices,
                is_glossy,
                casts_shadow,
            )
            for slot, submesh in shape.items()
        ]

    def _paint(self, uid: int, obj: Any, slot: int, submesh: Submesh) -> Paint:
        if obj.type == "GREASEPENCIL":
            for each in obj.material_slots:
                if each.material:
                    self._dependents[each.material.original.session_uid].add(uid)
            return grease_pencil.paint(slot)
        paint = self._surface_paint(uid, obj, slot, submesh)
        is_strand = self._has_strands and obj.type == "CURVES"
        return paint._replace(style=Style.STRAND) if is_strand else paint

    def _surface_paint(self, uid: int, obj: Any, slot: int, submesh: Submesh) -> Paint:
        if submesh.colours is not None:
            return _WHITE
        if self._colour_type not in paints.BY_MATERIAL:
            return paints.object_paint(obj, self._shading)
        slots = obj.material_slots
        material = slots[min(slot, len(slots) - 1)].material if slots else None
        if material:
            self._dependents[material.original.session_uid].add(uid)
        key = material, submesh.uvs is not None
        if key not in self._paints:
            self._paints[key] = paints.material_paint(material, textured=key[1])
        return self._paints[key]


def _is_own_data(instance: Any) -> bool:
    """Whether an instance shows its source object, and not something that this object instances."""
    return instance.object.data == instance.instance_object.data


def _shows_itself(evaluated: Object) -> bool:
    parent = evaluated.parent
    if evaluated.display_type in _NO_FACES or (
        parent and parent.instance_type in ("VERTS", "FACES")
    ):
        return False
    is_emitter = evaluated.instance_type != "NONE" or evaluated.particle_systems
    return evaluated.show_instancer_for_viewport or not is_emitter


def _may_instance(evaluated: Object) -> bool:
    """Blender lists the mesh of a curve, a text or a metaball as an instance too."""
    if evaluated.is_instancer or evaluated.type not in (*_NO_GEOMETRY, "MESH"):
        return True
    return any(modifier.type in ("NODES", "PARTICLE_SYSTEM") for modifier in evaluated.modifiers)


def _only_moved(before: Entry, now: Entry, evaluated: Object) -> bool:
    """Whether an object's instances have only moved along with it."""
    return (
        before.visibility == now.visibility
        and evaluated.instance_type in ("NONE", "COLLECTION")
        and not evaluated.particle_systems
        and not np.array_equal(before.matrix, now.matrix)
        and abs(np.linalg.det(before.matrix)) > 1e-18
    )


def _is_unmodified(obj: Any) -> bool:
    return not obj.data.shape_keys and not any(modifier.show_viewport for modifier in obj.modifiers)
