"""What a rig looks at: which objects, and where their surfaces are."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, cast

import bpy
import numpy as np
from bpy.types import Depsgraph, Mesh, Object, Scene

from ...common.blender import bulk, current, curves, roles, user_handlers
from ...common.maths.arrays import Floats, transform_points
from ...common.nodes import owned
from ..maths import framing
from ..settings import moves_with, settings_of
from . import anchoring

_GEOMETRY_TYPES = {"MESH", "CURVE", "SURFACE", "META", "FONT", "CURVES", "POINTCLOUD", "VOLUME"}
_GEOMETRY_TYPES |= {"GREASEPENCIL"}


def has_shape(obj: Object) -> bool:
    return (obj.type in _GEOMETRY_TYPES or obj.is_instancer) and not _is_generated(obj)


def _is_generated(obj: Object) -> bool:
    """A crater set has no surface, and its rocks are placed by the camera's own path."""
    return roles.role_of(obj) == "CRATERS" or bool(owned.kind_of(obj))


def group_members(camera: Object) -> list[Object]:
    """The objects that are tracked along with the target."""
    settings = settings_of(camera)
    # Our pointer keeps a deleted object in the file, though in no collection.
    listed = [m.object for m in settings.members if m.object and m.object.users_collection]
    grouped = settings.group.all_objects if settings.group else ()
    return [
        obj
        for obj in dict.fromkeys([*listed, *grouped])
        if obj != settings.target and can_join(obj) and not moves_with(obj, camera)
    ]


def can_join(obj: Object) -> bool:
    """Whether an object counts as a member of a group that it is in."""
    return obj.type not in {"CAMERA", "LIGHT", "LIGHT_PROBE"} and not _is_generated(obj)


def groups(camera: Object) -> list[list[Object]]:
    """The target with its group members, and any second target."""
    tracked = [[anchor.obj] for anchor in anchoring.anchors(camera)]
    return [[*tracked[0], *group_members(camera)], *tracked[1:]] if tracked else []


def targets(camera: Object) -> list[Object]:
    return [obj for group in groups(camera) for obj in group]


def without_geometry(group: Iterable[Object], parts: list[Object]) -> list[Object]:
    """The objects of a group that neither are, nor parent or deform, any of the parts."""
    covered: set[Object | None] = set()
    for part in parts:
        covered.add(part.find_armature())
        ancestor: Object | None = part
        while ancestor:
            covered.add(ancestor)
            ancestor = ancestor.parent
    return [obj for obj in group if obj not in covered]


def family(roots: Iterable[Object], scene: Scene) -> list[Object]:
    """The geometry of some objects: themselves, their children, and what they deform."""
    chosen = dict.fromkeys(roots)
    children = defaultdict(list)
    for obj in scene.objects:
        children[obj.parent].append(obj)
    found = list(chosen)
    for obj in found:
        found += [child for child in children[obj] if child not in chosen]
    if armatures := {obj for obj in found if obj.type == "ARMATURE"}:
        found += [obj for obj in scene.objects if _is_deformed(obj, armatures)]
    return [obj for obj in dict.fromkeys(found) if has_shape(obj)]


def parts(roots: Iterable[Object], scene: Scene) -> list[Object]:
    """What renders of the objects' family. If nothing does, they are stand-ins and count."""
    roots = list(roots)
    return rendered(family(roots, scene), scene) or list(filter(has_shape, roots))


def rendered(objects: Iterable[Object], scene: Scene) -> list[Object]:
    """Those of the objects that may render on some frame."""
    layers = [current.view_layer_of(scene).layer_collection]
    for layer in layers:
        layers += [child for child in layer.children if not child.collection.hide_render]
    shown = {obj for layer in layers if not layer.exclude for obj in layer.collection.objects}
    return [
        obj
        for obj in objects
        if obj in shown and (not obj.hide_render or curves.is_animated(obj, "hide_render"))
    ]


def _is_deformed(obj: Object, armatures: set[Object]) -> bool:
    modifiers: Any = obj.modifiers
    return any(item.type == "ARMATURE" and item.object in armatures for item in modifiers)


def is_rigid(obj: Object) -> bool:
    """Whether an object's shape is sure to be the same on every frame."""
    data = obj.data
    static = {"BEVEL", "SUBSURF", "SOLIDIFY", "TRIANGULATE", "WEIGHTED_NORMAL", "EDGE_SPLIT"}
    return (
        all(modifier.type in static for modifier in obj.modifiers)
        and not (obj.modifiers and _animates_modifiers(obj))
        and not (obj.parent and obj.parent_type in {"ARMATURE", "LATTICE"})
        and not getattr(data, "shape_keys", None)
        and not getattr(data, "animation_data", None)
    )


def _animates_modifiers(obj: Object) -> bool:
    return any(curve.data_path.startswith("modifiers") for curve in curves.every(obj))


class Instance(NamedTuple):
    # The evaluated object, which is valid only until the next instance is asked for.
    obj: Object
    matrix: Floats
    is_rigid: bool
    renders: bool


def instances(depsgraph: Depsgraph, objects: set[Object]) -> Iterator[Instance]:
    """The objects and their instances, but for those that are scaled to nothing."""
    is_scripted = bool(user_handlers.on_frame_change())
    for disabled in (obj for obj in objects if obj.hide_viewport and obj.type == "MESH"):
        evaluated = disabled.evaluated_get(depsgraph)
        if (matrix := np.array(evaluated.matrix_world))[:3, :3].any():
            rigid = not is_scripted and is_rigid(disabled)
            yield Instance(evaluated, matrix, rigid, not evaluated.hide_render)
    for instance in depsgraph.object_instances:
        obj: Any = instance.object
        instancer: Any = instance.parent if instance.is_instance else obj
        if instancer.original in objects and obj.type in _GEOMETRY_TYPES:
            # Nodes and particles show copies of an object even while it is hidden itself.
            is_plain = not instance.is_instance or instancer.type == "EMPTY"
            rigid = is_plain and not is_scripted and is_rigid(obj.original)
            is_hidden = instancer.hide_render or (is_plain and obj.hide_render)
            if (matrix := np.array(instance.matrix_world))[:3, :3].any():
                yield Instance(obj, matrix, rigid, not is_hidden)


def geometry_key(obj: Any, rigid: bool) -> int:
    """Identifies an evaluated object's geometry: for good if it is rigid, else on this frame."""
    return obj.original.session_uid if rigid else obj.data.as_pointer()


def mesh_of(obj: Object) -> Mesh:
    """An evaluated mesh object's mesh, which in Edit mode has to be made first."""
    mesh = cast(Mesh, obj.data)
    return cast(Mesh, obj.to_mesh()) if mesh.is_editmode else mesh


class Outlines:
    """Reads the outermost points of objects, frame after frame."""

    def __init__(self) -> None:
        self._rigid: dict[int, Floats] = {}

    def points(
        self, depsgraph: Depsgraph, objects: Iterable[Object], space: Floats | None = None
    ) -> Floats:
        """In world space, or transformed from there by `space`. There may be none."""
        points = np.concatenate([np.empty((0, 3)), *self.pieces(depsgraph, objects)[0]])
        return points if space is None else transform_points(space, points)

    def pieces(self, depsgraph: Depsgraph, objects: Iterable[Object]) -> tuple[list[Floats], bool]:
        """The world points of each instance that renders, and True; or of all the rest."""
        shown: list[Floats] = []
        hidden: list[Floats] = []
        shared: dict[int, Floats] = {}
        for obj, matrix, rigid, renders in instances(depsgraph, set(objects)):
            cache = self._rigid if rigid else shared
            key = geometry_key(obj, rigid)
            if key not in cache:
                cache[key] = own_points(obj)
            if len(cache[key]):
                (shown if renders else hidden).append(transform_points(matrix, cache[key]))
        return shown or hidden, bool(shown)


def markers(obj: Object) -> Floats:
    """World points that stand for an evaluated object with no surface: its bones, or its icon."""
    if obj.pose and obj.pose.bones:
        ends = np.array([end for bone in obj.pose.bones for end in (bone.head, bone.tail)])
    else:
        ends = np.concatenate((np.eye(3), -np.eye(3))) * obj.empty_display_size
    return transform_points(np.array(obj.matrix_world), ends)


def own_points(obj: Any) -> Floats:
    """The outermost points of an evaluated object in its own space, without its instances."""
    if obj.type not in _GEOMETRY_TYPES:
        return np.empty((0, 3))
    if isinstance(obj.data, bpy.types.Mesh):
        return framing.outline(bulk.positions(mesh_of(obj)))
    corners = np.array(obj.bound_box)
    # The surface of a curve or a text comes by as a mesh instance, and its own box may be larger.
    has_mesh = obj.type in {"FONT", "META", "SURFACE"} or (
        obj.type == "CURVE" and (obj.data.bevel_depth or obj.data.extrude or obj.data.bevel_object)
    )
    return corners[:0] if has_mesh or not corners.any() else corners
