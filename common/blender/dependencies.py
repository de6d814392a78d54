"""Finds everything that objects' motion and shape depend on, and hashes it into a signature.

The signature leaves out whatever is animated or driven, so it is the same on every frame.
"""

import ast
import hashlib
import math
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from bpy.types import ID, Object, Scene, bpy_struct

from . import bulk, current, curves, plain_values, roles, simulations, user_handlers, versions
from .rig_paths import is_rig_path, reads_rig

# Custom properties of a node tree of ours, which stand for all that it reads: a checksum of what it
# gives the viewport, and whether that differs between frames.
SIGNATURE, IS_TIMED = "perilune_signature", "perilune_is_timed"

_TRANSFORM = (
    *("location", "scale", "rotation_mode"),
    *("rotation_euler", "rotation_quaternion", "rotation_axis_angle"),
)
_OBJECT = (
    *_TRANSFORM,
    *("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale"),
    *("parent", "parent_type", "parent_bone", "matrix_parent_inverse"),
    *("instance_type", "instance_collection", "hide_viewport", "hide_render"),
)
_COSMETIC = (
    *("show_expanded", "select", "is_active", "active", "name", "tag", "use_fake_user"),
    *("use_extra_user", "use_pin", "is_runtime_data", "location_absolute"),
)
_FOLLOWED = {"OBJECT", "COLLECTION", "MESH", "CURVE", "ARMATURE", "LATTICE", "KEY", "NODETREE"}
_FOLLOWED |= {"TEXTURE", "META", "CAMERA"}
# Modifiers, constraints and nodes whose result changes with time even if nothing is keyed.
_TIMED = {"WAVE", "BUILD", "CLOTH", "SOFT_BODY", "FLUID", "DYNAMIC_PAINT", "EXPLODE", "MESH_CACHE"}
_TIMED |= {"MESH_SEQUENCE_CACHE", "PARTICLE_SYSTEM", "TRANSFORM_CACHE", "FOLLOW_TRACK"}
_TIMED |= {"INPUT_SCENE_TIME", "SIMULATION_OUTPUT", "BAKE"}
_SIMULATED = {*simulations.MODIFIERS, "SIMULATION_OUTPUT"}
# Those that read the scene's camera or movie clip.
_READING_SCENE = {"FOLLOW_TRACK", "CAMERA_SOLVER", "OBJECT_SOLVER", "INPUT_ACTIVE_CAMERA"}
_READING_FILES = {"MESH_CACHE", "MESH_SEQUENCE_CACHE", "TRANSFORM_CACHE", "BAKE"}
# Where an orbit rig keeps the user's focal length while it drives the camera's.
_MOVED_LENS = '["orbit_lens"]'
# Marks an object that we generate. It may depend on the camera, and so cannot be an input.
_GENERATED = "perilune_render"
_SCENE_TIME = {"frame_current", "frame_current_final", "frame_float", "frame_subframe"}
# What a driver's expression can name without reaching past its own variables.
_PURE_NAMES = {*dir(math), "frame", "noise", "abs", "min", "max", "round", "int", "float", "bool"}
_PURE_NAMES |= {"sum", "clamp", "lerp", "smoothstep"}


@cache
def _settings_of_type(kind: Any) -> tuple[str, ...]:
    return tuple(
        prop.identifier
        for prop in kind.bl_rna.properties
        if not (prop.is_readonly or prop.is_runtime or prop.identifier.startswith(_COSMETIC))
    )


class Inputs:
    """Walks from some data-blocks through everything that they depend on."""

    def __init__(
        self,
        roots: Iterable[ID],
        *,
        scene: Scene | None = None,
        with_shapes: bool = True,
        posed: Iterable[Object] = (),
        with_rigs: bool = False,
    ) -> None:
        """Of the `posed` objects only the transforms count. `with_rigs` counts the settings and the
        solves of orbit rigs too, which a solve itself must leave out.
        """
        handlers = user_handlers.on_frame_change()
        # The `session_uid` of each data-block that was reached, and its number in the walk.
        self.uids: dict[int, int] = {}
        self.changes_with_time = bool(handlers)
        # True if they would move differently in a temporary scene.
        self.needs_own_scene = bool(handlers)
        # Whether they depend on more than the signature can hold, such as Python code or a file.
        self.is_opaque = bool(handlers)
        # The objects whose vertex weights may matter. Python cannot read those in bulk.
        self.weighted: set[int] = set()
        self._scene = scene or current.scene()
        self._is_simulated = False
        self._seen_curves: set[int] = set()
        self._with_shapes, self._with_rigs = with_shapes, with_rigs
        self._hash = hashlib.blake2b(digest_size=12)
        self._waiting: list[ID] = []
        self._animated: set[tuple[str, int]] = set()
        for handler in handlers:
            self.add(getattr(handler, "__qualname__", ""))
        posed = list(posed)
        for obj in posed:
            self._animation(obj)
            self._pose(obj)
        self._walk(roots)
        for obj in posed:
            self.uids.setdefault(obj.session_uid, len(self.uids))
        if self._is_simulated:
            self.changes_with_time = self.needs_own_scene = self.is_opaque = True
            if with_shapes:
                self._physics()

    def _walk(self, roots: Iterable[ID]) -> None:
        for root in roots:
            self.add(root)
        while self._waiting:
            self._block(self._waiting.pop())

    def _physics(self) -> None:
        self._animated = set()
        self.uids.setdefault(self._scene.session_uid, len(self.uids))
        self._struct(self._scene, ("gravity", "use_gravity"))
        if world := self._scene.rigidbody_world:
            self._struct(world)
            self._struct(world.point_cache, ("frame_start", "frame_end"))
        self._walk(simulations.influences(self._scene))

    def signature(self) -> str:
        return self._hash.hexdigest()

    def add(self, value: object) -> None:
        """Take a value into the signature. A data-block that it refers to is walked too."""
        if isinstance(value, ID) or not isinstance(value, bpy_struct):
            self._hash.update(repr(plain_values.of(value, self._follow)).encode())

    def _follow(self, block: ID) -> int | None:
        """Queue a data-block for the walk. Its number, unlike its name, survives renaming."""
        if block.id_type in _FOLLOWED and block.session_uid not in self.uids:
            self._waiting.append(block)
            self.uids[block.session_uid] = len(self.uids)
        self.is_opaque |= block.id_type == "IMAGE"
        return self.uids.get(block.session_uid)

    def _struct(self, struct: Any, names: Iterable[str] = ()) -> None:
        kind = getattr(struct, "type", None)
        self.changes_with_time |= kind in _TIMED
        self._is_simulated |= kind in _SIMULATED
        self.is_opaque |= kind in _READING_FILES
        if kind in _READING_SCENE:
            self.changes_with_time = self.needs_own_scene = self.is_opaque = True
        for name in names or _settings_of_type(struct.__class__):
            value = getattr(struct, name)
            if self._animated and struct.bl_rna.properties[name].is_animatable:
                value = self._unanimated(struct.path_from_id(name), value)
            self.add(value)

    def _unanimated(self, path: str, value: Any) -> Any:
        if isinstance(value, str | int | float | set):
            return None if (path, 0) in self._animated else value
        flat = np.ravel(np.array(value)).tolist()
        return tuple(item for i, item in enumerate(flat) if (path, i) not in self._animated)

    def _array(self, items: Any, name: str, width: int, kind: type = np.float32) -> None:
        if len(items) and self._with_shapes:
            self._hash.update(bulk.array(items, name, width, kind))

    def _block(self, block: Any) -> None:
        self._animation(block)
        if self._with_rigs and block.id_type in {"OBJECT", "CAMERA"}:
            for name in block.keys():
                if name.startswith("orbit_"):
                    self.add(self._unanimated(f'["{name}"]', block[name]))
        if isinstance(block, Object):
            self._object(block)
        elif block.id_type == "COLLECTION":
            self.add(block.instance_offset)
            for item in (*block.objects, *block.children):
                if _GENERATED not in item:
                    self.add(item)
        elif block.id_type == "MESH":
            if "position" in block.attributes:
                self._array(block.attributes["position"].data, "vector", 3)
            self.add(len(block.loops))
        elif block.id_type == "ARMATURE":
            self.add(block.pose_position)
            self._array(block.bones, "matrix_local", 16)
        elif block.id_type == "CAMERA" and self._with_rigs:
            self._struct(block)
        elif block.id_type == "CAMERA":
            self._struct(block, ("sensor_fit", "sensor_width", "sensor_height", "type"))
            self._struct(block, ("shift_x", "shift_y", "clip_start"))
            # A solve may move the user's focal length, and must not look stale for it.
            path = _MOVED_LENS if "orbit_lens" in block else "lens"
            self.add(self._unanimated(path, block.path_resolve(path)))
        elif SIGNATURE in block:
            self.add(block[SIGNATURE])
            self.changes_with_time |= bool(block.get(IS_TIMED))
        elif block.id_type == "NODETREE":
            self._nodes(block)
        elif block.id_type == "KEY":
            for shape in block.key_blocks:
                self._struct(shape, ("value", "mute"))
                self._array(shape.points, "co", 3)
        else:
            self._other(block)
        self.add(getattr(block, "shape_keys", None))

    def _pose(self, obj: Any) -> None:
        if roles.role_of(obj) == "ORBIT":  # its constraints override its own transform
            self._struct(obj.perilune_orbit, ("target", "second_target"))
        else:
            self._struct(obj, _OBJECT)
        self._is_simulated |= bool(obj.rigid_body)
        field = obj.field if obj.field and obj.field.type != "NONE" else None
        for physics in filter(None, (obj.rigid_body, obj.rigid_body_constraint, field)):
            self._struct(physics)
        bones = obj.pose.bones if obj.pose else ()
        for bone in bones:
            self._struct(bone, _TRANSFORM)
        for constraint in (item for owner in (obj, *bones) for item in owner.constraints):
            if self._with_rigs or not is_rig_path(constraint.path_from_id()):
                for struct in (constraint, *getattr(constraint, "targets", ())):
                    self._struct(struct)

    def _object(self, obj: Any) -> None:
        self._struct(obj, ("data",))
        self._pose(obj)
        if obj.vertex_groups and obj.modifiers:
            self.weighted.add(obj.session_uid)
        for modifier in obj.modifiers:
            self._struct(modifier)
            if modifier.type in {"CLOTH", "SOFT_BODY"}:
                self._struct(modifier.settings)
            if tree := getattr(modifier, "node_group", None):
                self._modifier_inputs(modifier, tree)

    def _modifier_inputs(self, modifier: Any, tree: Any) -> None:
        prefix = modifier.path_from_id()
        animated = [path for path, _ in self._animated if path.startswith(prefix)]
        for item in tree.interface.items_tree:
            is_value = getattr(item, "in_out", "") == "INPUT" and hasattr(item, "default_value")
            if is_value and not any(item.identifier in path for path in animated):
                self.add(versions.modifier_input(modifier, item.identifier))

    def _nodes(self, tree: Any) -> None:
        self.add(tuple((link.from_node.name, link.to_socket.identifier) for link in tree.links))
        for node in tree.nodes:
            self._struct(node)
            for socket in node.inputs:
                if hasattr(socket, "default_value"):
                    self._struct(socket, ("default_value",))

    def _other(self, block: Any) -> None:
        skipped = ("texspace", "eval_time") if block.id_type in {"CURVE", "META"} else ()
        names = _settings_of_type(block.__class__)
        self._struct(block, [name for name in names if not name.startswith(skipped)])
        for spline in getattr(block, "splines", ()):
            self._struct(spline)
            self._array(spline.points, "co", 4)
            for name, width in (("co", 3), ("handle_left", 3), ("handle_right", 3), ("tilt", 1)):
                self._array(spline.bezier_points, name, width)
        self._array(getattr(block, "points", ()), "co_deform", 3)
        self._array(getattr(block, "elements", ()), "co", 3)

    def _animation(self, block: Any) -> None:
        self._animated = set()
        animation = getattr(block, "animation_data", None)
        if not animation:
            return
        keyed: list[Any] = list(curves.keyed(block))
        drivers = list(animation.drivers)
        self.changes_with_time |= bool(keyed or drivers)
        self._struct(animation, ("use_nla", "action_blend_type"))
        for strip in curves.strips(block):
            self._struct(strip, ("frame_start", "frame_end", "scale", "repeat", "mute"))
            self._struct(strip, ("action_frame_start", "blend_in", "blend_out", "blend_type"))
            self._struct(strip, ("use_reverse", "extrapolation"))
        for curve in keyed:
            self.uids.setdefault(curve.id_data.session_uid, len(self.uids))
            self._curve(curve)
        for curve in drivers:
            if self._with_rigs or not _is_rig_driver(block, curve):
                self._curve(curve)
                self._driver(curve.driver)
        live = [curve for curve in (*keyed, *drivers) if not curve.mute]
        self._animated = {(curve.data_path, curve.array_index) for curve in live}

    def _curve(self, curve: Any) -> None:
        path = "lens" if curve.data_path == _MOVED_LENS else curve.data_path
        self.add((path, curve.array_index, curve.mute, curve.extrapolation))
        for name in ("co", "handle_left", "handle_right"):
            self._array(curve.keyframe_points, name, 2)
        for name in ("interpolation", "easing"):
            self._array(curve.keyframe_points, name, 1, np.intc)
        for modifier in curve.modifiers:
            self._struct(modifier)

    def _driver(self, driver: Any) -> None:
        self.add((driver.type, driver.expression))
        if not _is_pure(driver):
            self.needs_own_scene = self.is_opaque = True
        for variable in driver.variables:
            for target in variable.targets:
                self._struct(target)
                source, path = target.id, target.data_path
                if variable.type == "CONTEXT_PROP":
                    source = self._scene
                    if target.context_property == "ACTIVE_VIEW_LAYER":
                        layer = current.view_layer_of(source).path_from_id()
                        path = layer + ("" if path.startswith("[") else ".") + path
                if source and source.id_type not in _FOLLOWED:
                    self._outside(source, path)
                # A custom property is the one thing that the walk itself would miss.
                elif source and path.endswith('"]') and not curves.is_animated(source, path):
                    self._value(source, path)

    def _outside(self, source: Any, path: str) -> None:
        """One property of a scene or another data-block that is not walked as a whole."""
        self.needs_own_scene = True
        self.uids.setdefault(source.session_uid, len(self.uids))
        animating = [curve for curve in curves.every(source) if path.startswith(curve.data_path)]
        for curve in animating:
            if curve.as_pointer() not in self._seen_curves:  # drivers may form a cycle
                self._seen_curves.add(curve.as_pointer())
                self.uids.setdefault(curve.id_data.session_uid, len(self.uids))
                self._curve(curve)
                if curve.driver:
                    self._driver(curve.driver)
        if isinstance(further := getattr(source, path.partition(".")[0], None), ID):
            self.is_opaque = True
            self.add(further)
        elif not (animating or path in _SCENE_TIME):
            self._value(source, path)

    def _value(self, source: ID, path: str) -> None:
        try:
            self.add(source.path_resolve(path))
        except ValueError:  # the user's driver is broken
            self.add(None)


def _is_pure(driver: Any) -> bool:
    """Whether a driver reads nothing but its variables and the frame number."""
    if driver.type != "SCRIPTED" or driver.is_simple_expression:
        return True
    try:
        nodes = list(ast.walk(ast.parse(driver.expression.strip())))
    except SyntaxError:  # it does nothing
        return True
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    return names <= _PURE_NAMES | {variable.name for variable in driver.variables}


def _is_rig_driver(block: Any, curve: Any) -> bool:
    if block.id_type != "CAMERA":
        return is_rig_path(curve.data_path)
    return reads_rig(curve)
