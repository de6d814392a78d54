"""Keeps the centre in place when Apply Transform or Set Origin changes a target's local space."""

from bpy.types import Depsgraph, Object
from mathutils import Matrix, Vector

from ...common.blender import arguments, curves, state
from ...common.blender.changes import Changes
from .. import controls
from ..maths import framing
from ..settings import settings_of
from . import anchoring, subject

# By the camera's `session_uid`: the target's, and its local rotation and scale when last seen.
_bases: state.Slot[dict[int, tuple[int, Matrix]]] = state.Slot(dict)


def remember(camera: Object) -> None:
    if target := settings_of(camera).target:
        _bases()[camera.session_uid] = target.session_uid, _basis(target)


def follow(camera: Object, depsgraph: Depsgraph, changes: Changes) -> None:
    """Keep the centre where it is in the world. That cannot wait for a solve."""
    for prefix, anchor in zip(anchoring.PREFIXES, anchoring.anchors(camera), strict=False):
        obj = anchor.obj
        is_rebased = obj.session_uid in changes.transform and (
            obj.data and obj.data.session_uid in changes.geometry
        )
        if is_rebased and not prefix:
            _keep_pan(camera, anchor)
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
        change, pan = now.inverted_safe() @ before, Vector(controls.read(camera, "pan"))
        # A bone's axes turn with it, and have no scale.
        controls.write(camera, "pan", pan * change.median_scale if anchor.bone else change @ pan)
