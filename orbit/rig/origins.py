"""Apply Transform and Set Origin change a target's own space, which the centre is kept in."""

from bpy.types import Depsgraph, Object
from mathutils import Matrix, Vector

from ...common.blender import arguments, curves
from ...common.blender.changes import Changes
from ..maths import framing
from . import anchoring, controls, subject

# By rig: its target, and that one's own rotation and scale when it was last seen.
_bases: dict[int, tuple[int, Matrix]] = {}


def remember(camera: Object) -> None:
    if target := controls.settings_of(camera).target:
        _bases[camera.session_uid] = target.session_uid, _basis(target)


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
                arguments.assign(controls.settings_of(camera), centre)


def forget() -> None:
    _bases.clear()


def _basis(obj: Object) -> Matrix:
    """Rotation and scale, less one that is animated, and so differs from frame to frame."""
    paths = {curve.data_path.partition("_")[0] for curve in curves.every(obj)}
    basis, scale = obj.matrix_basis.to_3x3(), Matrix.Diagonal(obj.scale[:])
    if "rotation" in paths:
        basis = scale
    return basis @ scale.inverted_safe() if "scale" in paths else basis


def _keep_pan(camera: Object, anchor: anchoring.Anchor) -> None:
    now = _basis(anchor.obj)
    uid, before = _bases.get(camera.session_uid, (0, now))
    if uid == anchor.obj.session_uid and now != before:
        change, pan = now.inverted_safe() @ before, Vector(controls.read(camera, "pan"))
        # A bone's axes turn with it, and have no scale.
        controls.write(camera, "pan", pan * change.median_scale if anchor.bone else change @ pan)
