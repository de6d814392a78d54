"""Keeps a mirror's render data in step with it: its modifier, its probe and Blender's switches."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Depsgraph, Object

from ...common.blender import bulk, jobs, roles
from ...common.blender.changes import Changes
from ...common.nodes import material_layers, owned, values
from .. import flat_part
from ..settings import settings_of
from . import fit, modifier, preview, probes, ray_tracing, ray_visibility


def make(obj: Object) -> list[str]:
    """Call when an object becomes a mirror. Returns what the user should be told."""
    if not roles.may_change(obj):
        return []
    fit.forget(obj)
    _refit(obj)
    started = [scene for scene in obj.users_scene if ray_tracing.start(scene, again=True)]
    return ["EEVEE's ray tracing is now on, at full resolution"] if started else []


def sync(obj: Object) -> None:
    """Call when a mirror's settings change."""
    if not roles.may_change(obj):
        return
    if settings_of(obj).use_material == bool(owned.modifier_of(obj, modifier.KIND)):
        _refit(obj)
    elif group := modifier.finish_of(obj):
        values.copy(group, settings_of(obj))
    _refit_later(obj)


def remove(obj: Object) -> None:
    """Call before an object stops being a mirror."""
    modifier.remove(obj)
    modifier.remove_applied(obj)
    tidy([mirror for mirror in roles.find("MIRROR") if mirror != obj])
    owned.sweep()


def tidy(mirrors: Sequence[Object]) -> None:
    """Remove the render data of every mirror but these."""
    living = _living(mirrors)
    owned.remove_copied_modifiers(modifier.KIND, living)
    probes.tidy(living)
    ray_tracing.follow(living)
    ray_visibility.follow(living)


def follow_visibility() -> None:
    ray_visibility.follow(_living(roles.find("MIRROR")))


def on_edit(obj: Object, depsgraph: Depsgraph, changes: Changes) -> None:
    uid = obj.session_uid
    if uid in changes.geometry:
        fit.forget(obj)
    # Blender announces an edit of a material, or of a group in it, for each object that has it.
    if uid in changes.shading or uid in changes.geometry:
        if preview.is_on():
            modifier.refresh(obj, depsgraph)
        else:
            material_layers.refresh_later(obj, modifier.refresh)
    if uid in changes.geometry or changes.types & {"ACTION", "COLLECTION"}:
        _refit_later(obj)
    if obj.animation_data and (uid in changes.touched or "ACTION" in changes.types):
        _animate_later(obj)


def verify(obj: Object) -> None:
    material_layers.refresh_later(obj, modifier.refresh)
    _refit_later(obj)
    _animate_later(obj)


def _living(mirrors: Sequence[Object]) -> set[Object]:
    newer = filter(roles.is_newer, roles.search(bpy.data.objects))
    return {obj for obj in (*mirrors, *newer) if obj.users_collection}


def _refit_later(obj: Object) -> None:
    jobs.request_for(obj, "Render data", _refit, jobs.Need.RENDER)


def _animate_later(obj: Object) -> None:
    jobs.request_for(obj, "Render data", _animate, jobs.Need.RENDER)


def _animate(obj: Object) -> None:
    if obj.animation_data:
        modifier.refresh(obj)  # a keyed Fade needs other nodes
    if group := modifier.finish_of(obj):
        values.animate(group, settings_of(obj))


def _refit(obj: Object) -> None:
    """Find the flat part again, and fit the modifier and the probe to it."""
    roles.upgrade(obj)
    modifier.remove_applied(obj)
    settings, group = settings_of(obj), modifier.finish_of(obj)
    if settings.use_material:
        modifier.remove(obj)
    depsgraph = flat_part.depsgraph_for(obj)
    is_fitted = any(settings.plane) if settings.use_material else owned.tree_of(obj, modifier.KIND)
    if is_fitted and depsgraph and not bulk.is_evaluated(obj, depsgraph):
        modifier.refresh(obj, depsgraph)
    else:
        found = fit.of(obj, depsgraph)
        plane = found.plane.astype(np.float32).tolist() if found else [0.0] * 4
        if list(settings.plane) != plane:
            settings.plane = plane
        if not settings.use_material:
            modifier.refit(obj, depsgraph, found)
        probes.fit(obj, found)
    if obj.animation_data and modifier.finish_of(obj) != group:
        _animate_later(obj)
