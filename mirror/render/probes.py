"""The plane probe that EEVEE needs for a mirror."""

from collections.abc import Container
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...common.blender import scratch
from ...common.maths.arrays import Floats
from ...common.nodes import owned
from ..maths import flat
from .fit import Fit

_KIND = "Probe"
# An empty between a mirror and its probe, which follows three vertices of a mesh that deforms.
_CARRIER = "Probe Carrier"
# A probe's influence ends sharply, so it reaches a little past the mirror.
_MARGIN = 1.0005


def fit(mirror: Object, faces: Fit | None) -> None:
    children = mirror.children
    carriers = [child for child in children if owned.kind_of(child) == _CARRIER]
    children += tuple(child for carrier in carriers for child in carrier.children)
    probes = [child for child in children if owned.kind_of(child) == _KIND]
    if spare := probes[bool(faces) :] + carriers[bool(faces and faces.vertices) :]:
        bpy.data.batch_remove(spare)
        owned.sweep_later()
    if faces is None:
        return
    probe, parent = probes[0] if probes else _new(mirror), mirror
    _link_beside(probe, mirror)
    if faces.vertices:
        parent = carriers[0] if carriers else _new_carrier(mirror)
        _link_beside(parent, mirror)
        _carry(parent, faces.vertices)
    if probe.parent != parent:
        probe.parent = parent
    placement, lift = _placement(mirror, faces), _lift(mirror, faces)
    side = _side(mirror, faces)
    placement[:3, 3] += placement[:3, 2] * lift * side
    in_world = np.array(mirror.matrix_world) @ placement
    is_filled = faces.area > 0.97 * 4 * np.linalg.norm(placement[:3, :2], axis=0).prod()
    if parent != mirror:
        placement = np.linalg.pinv(np.array(parent.matrix_world)) @ in_world
    placement = placement.astype(np.float32)  # as it is stored, or tiny values never match
    # Applying the mirror's transform hands it to the probe's own.
    is_placed = np.allclose(np.array(probe.matrix_parent_inverse), placement, rtol=1e-5, atol=0)
    if is_placed and probe.matrix_basis.is_identity and bool(probe.constraints) == (not side):
        return
    # Unlike location, rotation and scale, this can undo the parent's shear.
    probe.matrix_parent_inverse, probe.matrix_basis = Matrix(placement.tolist()), Matrix()
    size = np.linalg.norm(in_world[:, :2], axis=0).min()
    # The viewport draws a probe's outline, which only a rectangular mirror hides.
    probe.hide_viewport = not is_filled
    light_probe: Any = probe.data
    light_probe.influence_distance, light_probe.clip_start = size * 0.01 + 4 * lift, 0
    probe.animation_data_clear()
    probe.constraints.clear()
    if not side:
        with scratch.writing_drivers():
            _lift_towards_camera(probe, in_world, lift)


def tidy(mirrors: Container[Object]) -> None:
    """Delete the probes of any mirror but these."""
    ours = [obj for obj in bpy.data.objects if owned.kind_of(obj) in (_KIND, _CARRIER)]
    if orphans := [obj for obj in ours if obj.is_editable and _mirror_of(obj) not in mirrors]:
        bpy.data.batch_remove(orphans)


def _mirror_of(obj: Any) -> Object | None:
    return obj.parent.parent if owned.kind_of(obj.parent) == _CARRIER else obj.parent


def _link_beside(obj: Object, mirror: Object) -> None:
    wanted, held = set(mirror.users_collection), set(obj.users_collection)
    for collection in wanted - held:
        collection.objects.link(obj)
    for collection in held - wanted:
        collection.objects.unlink(obj)


def _new_carrier(mirror: Object) -> Object:
    """The probe cannot follow the vertices itself: its constraints' local space would not."""
    carrier = bpy.data.objects.new(f"{mirror.name} Probe Carrier", None)
    carrier.parent, carrier.hide_select, carrier.empty_display_size = mirror, True, 0
    owned.claim(carrier, _CARRIER)
    return carrier


def _carry(carrier: Any, vertices: tuple[int, ...]) -> None:
    if carrier.parent_type != "VERTEX_3" or carrier.parent_vertices[:] != vertices:
        carrier.parent_vertices, carrier.parent_type = vertices, "VERTEX_3"
        bpy.context.evaluated_depsgraph_get()  # gives it its place


def _new(mirror: Object) -> Object:
    light_probe = bpy.data.lightprobes.new(f"{mirror.name} Probe", "PLANE")
    light_probe.show_influence = False
    probe = bpy.data.objects.new(light_probe.name, light_probe)
    probe.parent, probe.hide_select, probe.empty_display_size = mirror, True, 0
    owned.claim(light_probe, _KIND)
    owned.claim(probe, _KIND)
    return probe


def _placement(mirror: Object, faces: Fit) -> Floats:
    """From a probe's square to the mirror's space. Its Z is one unit long in the world."""
    matrix = np.array(mirror.matrix_world)
    axes = flat.plane_axes(faces.plane[:3])
    low, high = faces.low, faces.high
    world_normal = flat.transform_plane(matrix, faces.plane)[:3]
    placement = np.eye(4)
    placement[:3, :2] = axes[:, :2] * (high - low)[:2] * (_MARGIN / 2)
    placement[:3, 2] = np.linalg.pinv(matrix[:3, :3]) @ world_normal
    placement[:3, 3] = axes @ (low + high) / 2
    return placement


def _lift(mirror: Object, faces: Fit) -> float:
    """A probe that is not clear of the surface sees nothing but the surface's back."""
    matrix = mirror.matrix_world
    bumps = faces.unevenness * np.linalg.norm(np.array(matrix)[:3, :3] @ faces.plane[:3])
    return float(bumps) + mirror.dimensions.length * 2e-5 + matrix.translation.length * 5e-7


def _side(mirror: Object, faces: Fit) -> float:
    """Which way along the plane's normal the mirror is seen from, or 0 if it may be either."""
    if faces.share <= 0.99:
        return 1
    plane = flat.transform_plane(np.array(mirror.matrix_world), faces.plane)
    cameras = [scene.camera for scene in mirror.users_scene if scene.camera]
    is_under = any(plane @ np.array(it.matrix_world)[:, 3] * plane[2] < 0 for it in cameras)
    return float(np.sign(plane[2])) if abs(plane[2]) > 0.7 and not is_under else 0


def _lift_towards_camera(probe: Any, matrix: Floats, lift: float) -> None:
    """Move the probe to the scene's camera, and then back to within `lift` of its place.

    A probe for each side would not do: EEVEE takes either of two that overlap, at random.
    """
    to_camera, back = (probe.constraints.new("LIMIT_LOCATION") for _ in range(2))
    back.owner_space = "LOCAL"
    for end, sign in (("min", -1), ("max", 1)):
        for row, axis in enumerate("xyz"):
            for constraint in (to_camera, back):
                setattr(constraint, f"use_{end}_{axis}", True)
            driver = to_camera.driver_add(f"{end}_{axis}").driver
            driver.type = "SUM"
            variable = driver.variables.new()
            variable.type = "CONTEXT_PROP"
            target = variable.targets[0]
            target.data_path = f"camera.matrix_world[3][{row}]"
            target.use_fallback_value, target.fallback_value = True, matrix[row, 2:].sum()
        setattr(back, f"{end}_z", sign * lift)
