"""Pan's axes: the world's on the rig's first frame, and carried by the target from there."""

import numpy as np
from bpy.types import Depsgraph, Object, Scene
from mathutils import Matrix

from ...common.blender import arguments, sampling
from ...common.maths.arrays import Floats
from ..settings import frame_range, settings_of
from . import anchoring, spin


def axes(camera: Object) -> Floats:
    """The matrix that takes Pan into the target's or the bone's own space."""
    return np.reshape(settings_of(camera).pan_axes, (3, 3))


def store_axes(camera: Object, matrix: Floats) -> None:
    """The rig needs `drivers.sync` afterwards."""
    size = np.abs(matrix).max()
    if np.abs(matrix - axes(camera)).max() > 1e-6 * size:
        cleaned = np.where(np.abs(matrix) > 1e-6 * size, matrix, 0)
        arguments.assign(settings_of(camera), {"pan_axes": cleaned.ravel().tolist()})


def to_world(camera: Object, depsgraph: Depsgraph) -> Matrix:
    """The matrix that takes Pan into world space, on the frame that was evaluated."""
    return _carrier(camera, depsgraph) @ Matrix(axes(camera).tolist())


def measure(camera: Object, scene: Scene) -> None:
    """Take the axes from the target's pose on the rig's first frame."""

    def setup(stage: sampling.Stage) -> sampling.Reader:
        depsgraph = stage.evaluate()
        return lambda: found.append(_carrier(camera, depsgraph))

    found: list[Matrix] = []
    target, first = anchoring.anchors(camera)[0].obj, frame_range(camera)[:1]
    sampling.run(sampling.visit(scene, [], first, setup, at_once=True, posed=[target]))
    store_axes(camera, _inverse(found[0]))


def measure_still(camera: Object, depsgraph: Depsgraph) -> None:
    """The same for a target whose pose is alike on all frames."""
    store_axes(camera, _inverse(_carrier(camera, depsgraph)))


def _carrier(camera: Object, depsgraph: Depsgraph) -> Matrix:
    matrix = anchoring.anchors(camera)[0].matrix(depsgraph)
    return (spin.undone(camera, depsgraph) @ matrix).to_3x3()


def _inverse(matrix: Matrix) -> Floats:
    """An axis that is scaled to nothing, as before a subject pops up, counts as unscaled."""
    left, scales, right = np.linalg.svd(np.array(matrix))
    scales = np.where(scales > 1e-6 * scales.max(), scales, 1)
    return right.T / scales @ left.T
