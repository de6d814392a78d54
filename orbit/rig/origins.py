"""Keeps the centre right at once when an edit changes a target's local space."""

import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Matrix

from ...common.blender import arguments, curves, state
from ...common.blender.changes import Changes
from ...common.blender.dependencies import Inputs
from .. import controls
from ..maths import framing
from ..settings import settings_of
from . import anchoring, pan, subject

# By the camera's `session_uid`: the target's, and its local rotation and scale when last seen.
_bases: state.Slot[dict[int, tuple[int, Matrix]]] = state.Slot(dict)


def remember(camera: Object) -> None:
    if target := settings_of(camera).target:
        _bases()[camera.session_uid] = target.session_uid, _basis(target)


def follow(camera: Object, depsgraph: Depsgraph, changes: Changes) -> None:
    """Keep the centre in place through Apply Transform and Set Origin, and keep Pan upright."""
    for prefix, anchor in zip(anchoring.PREFIXES, anchoring.anchors(camera), strict=False):
        obj = anchor.obj
        is_rebased = obj.session_uid in changes.transform and (
            obj.data and obj.data.session_uid in changes.geometry
        )
        if is_rebased and not prefix:
            _keep_pan(camera, anchor)
        is_edited = not changes.touched.isdisjoint((obj.session_uid, camera.session_uid))
        if is_edited and not prefix and controls.in_use(camera, "pan") and _is_still(obj):
            pan.measure_still(camera, depsgraph)
        if is_rebased and not anchor.bone and subject.is_rigid(obj):
            points = subject.own_points(obj.evaluated_get(depsgraph))
            if len(points):
                centre = {f"{prefix}centre": framing.middle(points)}
                arguments.assign(settings_of(camera), centre)


def _basis(obj: Object) -> Matrix:
    """Local rotation and scale. Either is left out if animated, since it changes with no edit."""
    paths = {curve.data_path.partition("_")[0] for curve in curves.every(obj)}
    basis, scale = obj.matrix_basis.to_3x3(), Matrix.Diagonal(obj.scale[:])
    if "rotation" in paths:
        basis = scale
    return basis @ scale.inverted_safe() if "scale" in paths else basis


def _keep_pan(camera: Object, anchor: anchoring.Anchor) -> None:
    now = _basis(anchor.obj)
    uid, before = _bases().get(camera.session_uid, (0, now))
    if uid == anchor.obj.session_uid and now != before:
        change, axes = now.inverted_safe() @ before, pan.axes(camera)
        # A bone's axes turn with it, and have no scale.
        pan.store_axes(
            camera, axes * change.median_scale if anchor.bone else np.array(change) @ axes
        )


def _is_still(obj: Object) -> bool:
    return not Inputs([], with_shapes=False, posed=[obj]).changes_with_time
