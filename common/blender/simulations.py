"""Finds and runs a scene's simulations, which move only in that scene and frame after frame."""

import math
from collections.abc import Iterator
from typing import Any

from bpy.types import Object, PointCache, Scene

MODIFIERS = {"CLOTH", "SOFT_BODY", "FLUID", "DYNAMIC_PAINT", "PARTICLE_SYSTEM"}


def first_frame(scene: Scene) -> int | None:
    """Where the earliest simulation that may not be baked starts, if there is one."""
    world: Any = scene.rigidbody_world
    starts = [*_unbaked(world.point_cache)] if world else []
    for obj in scene.objects:
        starts += [start for modifier in obj.modifiers for start in _starts(modifier, scene)]
    return min(starts, default=None)


def run(scene: Scene, first: int, last: float) -> None:
    """Fill the caches as playback does. Then frames and subframes can be visited in any order."""
    for frame in range(first, math.ceil(last) + 1):
        scene.frame_set(frame)


def uncached(scene: Scene) -> list[Object]:
    """The objects whose simulation zones keep only the frame before."""
    return [
        obj
        for obj in scene.objects
        if not obj.use_simulation_cache and obj.is_editable and any(map(_zones, obj.modifiers))
    ]


def influences(scene: Scene) -> list[Object]:
    """The objects that a simulation may feel although nothing points at them."""
    objects: Any = scene.objects
    return [
        obj
        for obj in objects
        if obj.rigid_body
        or obj.rigid_body_constraint
        or (obj.field and obj.field.type != "NONE")
        or any(modifier.type in {"COLLISION", "FLUID"} for modifier in obj.modifiers)
    ]


def _starts(modifier: Any, scene: Scene) -> Iterator[int]:
    if modifier.type in {"CLOTH", "SOFT_BODY"}:
        yield from _unbaked(modifier.point_cache)
    elif modifier.type == "PARTICLE_SYSTEM":
        system = modifier.particle_system
        is_still = system.settings.type == "HAIR" and not system.use_hair_dynamics
        if not (is_still or system.point_cache.is_baked):
            yield min(system.point_cache.frame_start, math.floor(system.settings.frame_start))
    elif modifier.type == "DYNAMIC_PAINT" and modifier.canvas_settings:
        for surface in modifier.canvas_settings.canvas_surfaces:
            yield from _unbaked(surface.point_cache)
    elif modifier.type == "FLUID":
        domain = modifier.domain_settings
        if domain and domain.cache_type == "REPLAY":
            yield domain.cache_frame_start
    for zone in _zones(modifier):
        if zone.use_custom_simulation_frame_range:
            yield zone.frame_start
        else:
            is_custom = scene.use_custom_simulation_range
            yield scene.simulation_frame_start if is_custom else scene.frame_start


def _zones(modifier: Any) -> list[Any]:
    bakes = getattr(modifier, "bakes", ())
    return [bake for bake in bakes if bake.node and bake.node.type == "SIMULATION_OUTPUT"]


def _unbaked(cache: PointCache) -> Iterator[int]:
    if not cache.is_baked:
        yield cache.frame_start
