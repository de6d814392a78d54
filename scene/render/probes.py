"""What EEVEE needs for a mirror: plane probes, and ray tracing, without which it ignores them."""

from collections.abc import Sequence
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core import billboard, flat
from ...core.arrays import Floats
from .. import roles
from ..mirror.surface import Surface
from . import owned

_KIND = "Probe"
_TURNED_ON = "perilune_turned_on_ray_tracing"
# A probe's influence ends sharply, so it reaches a little past the mirror.
_MARGIN = 1.0005


def start_ray_tracing(mirror: Object) -> list[str]:
    """Returns what the user should be told."""
    scenes: list[Any] = [scene for scene in mirror.users_scene if scene.is_editable]
    without = [scene for scene in scenes if not scene.eevee.use_raytracing]
    for scene in without:
        scene.eevee.use_raytracing = scene[_TURNED_ON] = True
    return ["Turned on EEVEE's ray tracing, which the reflection needs"] if without else []


def fit(mirror: Object, surface: Surface | None) -> None:
    placements = _placements(mirror, surface) if surface else []
    probes = [child for child in mirror.children if owned.kind_of(child) == _KIND]
    if spare := probes[len(placements) :]:
        bpy.data.batch_remove(spare)
        owned.sweep_later()
    probes += [_new(mirror) for _ in placements[len(probes) :]]
    collections = set(mirror.users_collection)
    for probe, placement in zip(probes, placements, strict=False):
        for collection in collections - set(probe.users_collection):
            collection.objects.link(probe)
        for collection in set(probe.users_collection) - collections:
            collection.objects.unlink(probe)
        if not np.allclose(np.array(probe.matrix_parent_inverse), placement, rtol=1e-5, atol=0):
            # Unlike location, rotation and scale, this can undo the parent's shear.
            probe.matrix_parent_inverse = Matrix(placement.tolist())
            size = np.linalg.norm(np.array(mirror.matrix_world) @ placement[:, :2], axis=0).min()
            # The viewport draws a probe's outline, which only a rectangular mirror hides.
            probe.hide_viewport = not (surface and _fills(surface, placement))
            lens: Any = probe.data
            lens.influence_distance, lens.clip_start = size * 0.01 + 4 * _lift(mirror), 0


def tidy(mirrors: Sequence[Object]) -> None:
    """Take back what was done for any mirror but these."""
    newer = filter(roles.is_newer, bpy.data.objects)
    mirrors = [obj for obj in (*mirrors, *newer) if obj.users_collection]
    ours = [obj for obj in bpy.data.objects if owned.kind_of(obj) == _KIND and obj.is_editable]
    if strays := [probe for probe in ours if probe.parent not in mirrors]:
        bpy.data.batch_remove(strays)
    scenes: Any = bpy.data.scenes
    for scene in scenes:
        needed = any(scene in mirror.users_scene for mirror in mirrors)
        if _TURNED_ON in scene and scene.is_editable and not needed:
            scene.eevee.use_raytracing = False
            del scene[_TURNED_ON]


def _fills(surface: Surface, placement: Floats) -> bool:
    first, second, third = surface.corners.transpose(1, 0, 2)
    area = np.linalg.norm(np.cross(second - first, third - first), axis=1).sum() / 2
    return bool(area > 0.97 * 4 * np.linalg.norm(placement[:3, :2], axis=0).prod())


def _new(mirror: Object) -> Object:
    lens: Any = bpy.data.lightprobes.new(f"{mirror.name} Probe", "PLANE")
    lens.show_influence = False
    probe = bpy.data.objects.new(lens.name, lens)
    probe.parent, probe.hide_select, probe.empty_display_size = mirror, True, 0
    owned.claim(lens, _KIND)
    owned.claim(probe, _KIND)
    return probe


def _placements(mirror: Object, surface: Surface) -> list[Floats]:
    """Matrices from a probe's square to the mirror's space, one for each side that reflects."""
    matrix = np.array(mirror.matrix_world)
    normal = surface.plane[:3]
    axes = billboard.decode(billboard.encode(normal[None], np.zeros(1)))[0]
    points = surface.corners.reshape(-1, 3) @ axes
    low, high = points.min(axis=0), points.max(axis=0)
    world_normal = flat.transform_plane(matrix, surface.plane)[:3]
    placement = np.eye(4)
    placement[:3, :2] = axes[:, :2] * (high - low)[:2] * (_MARGIN / 2)
    placement[:3, 2] = np.linalg.pinv(matrix[:3, :3]) @ world_normal
    placement[:3, 3] = axes @ (low + high) / 2
    sides = [1.0]
    if surface.share > 0.99:
        # A sheet reflects on both sides. But each probe costs a pass, and a floor needs one.
        facing = normal @ np.array(cast(Any, mirror).perilune_mirror.facing)
        is_floor = world_normal[2] * np.sign(facing) > 0.7 and not _camera_is_under(mirror, surface)
        sides = [np.sign(facing)] if is_floor else [1.0, -1.0]
    placement_of_side: list[Floats] = [placement * (1, side, side, 1) for side in sides]
    for placed in placement_of_side:
        placed[:3, 3] += placed[:3, 2] * _lift(mirror)
    return placement_of_side


def _lift(mirror: Object) -> float:
    """A probe that is not clear of the surface sees nothing but the surface's back."""
    return mirror.dimensions.length * 2e-5 + mirror.matrix_world.translation.length * 5e-7


def _camera_is_under(mirror: Object, surface: Surface) -> bool:
    plane = flat.transform_plane(np.array(mirror.matrix_world), surface.plane)
    cameras = [scene.camera for scene in mirror.users_scene if scene.camera]
    return any(plane @ np.array(camera.matrix_world)[:, 3] * plane[2] < 0 for camera in cameras)
