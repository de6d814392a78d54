"""Each mirror's reflecting triangles, and where they are in a frame."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from gpu.types import GPUBatch

from ...common.blender.changes import DirtySet
from ...common.blender.placements import Placement
from ...common.gpu import gpu_data
from ...common.gpu.frame import Frame
from ...common.maths.arrays import Floats, bounds, unit
from ...common.maths.screen_bounds import Rectangle
from .. import flat_part
from ..flat_part import ReflectingFaces
from ..maths import flat, reflection
from ..settings import MirrorSettings, settings_of

# The relative error of a coordinate in single precision.
ROUNDING = 2 * float(np.finfo(np.float32).eps)


class MirrorMesh:
    """The reflecting triangles of a mirror, in its own space."""

    def __init__(self, found: ReflectingFaces) -> None:
        self.plane, self.reach = found.plane, found.reach
        self._points = found.corners.reshape(-1, 3)
        normal = self.plane[:3]
        across = unit(np.cross(normal, np.identity(3)[np.argmin(np.abs(normal))]))
        axes = np.array((across, np.cross(normal, across), normal))
        low, high = bounds(self._points @ axes.T)
        level = -self.plane[3]
        self.unevenness = found.unevenness
        outline = [(low[0], low[1]), (high[0], low[1]), (high[0], high[1]), (low[0], high[1])]
        self.outline = np.array([(*((x, y, level) @ axes), 1) for x, y in outline])
        self._placed: dict[bytes, tuple[Floats, Floats, float, float]] = {}

    def placed(self, matrix: Floats) -> tuple[Floats, Floats, float, float]:
        """In the world: its outline, its plane, the scale along its normal, and its thickness."""
        key = matrix.tobytes()
        if key not in self._placed:
            corners, plane = self.outline @ matrix.T, flat.transform_plane(matrix, self.plane)
            stretch = abs(float(plane[:3] @ matrix[:3, :3] @ self.plane[:3]))
            magnitude = float((np.abs(corners[:, :3]) @ np.abs(plane[:3])).max())
            thickness = self.unevenness * stretch + ROUNDING * magnitude
            self._placed = {key: (corners, plane, stretch, thickness)}
        return self._placed[key]

    @cached_property
    def batch(self) -> GPUBatch:
        return gpu_data.batch({"position": self._points})


@dataclass
class VisibleMirror:
    """A mirror that a frame shows."""

    uid: int
    settings: MirrorSettings
    mesh: MirrorMesh
    matrix: Floats
    # In the world, with its normal on the eye's side.
    plane: Floats
    corners: Floats
    part: Rectangle
    # How far from the plane its faces may lie, once rounded to single precision.
    thickness: float
    # Whether its object can be left out of the reflection, having nothing on the eye's side.
    is_all_behind: bool

    def is_coplanar(self, other: "VisibleMirror") -> bool:
        gap = np.abs(other.corners @ self.plane).max()
        slack = self.thickness + other.thickness + 4 * ROUNDING * np.abs(other.corners).max()
        return bool(gap <= slack and self.plane[:3] @ other.plane[:3] > 0)


@dataclass
class MirrorMeshes:
    """The meshes of one view layer's mirrors, read again when their meshes change."""

    dirty_set: DirtySet
    # None for a mirror with no flat part.
    by_uid: dict[int, MirrorMesh | None] = field(default_factory=dict)

    def visible(self, frame: Frame, mirrors: list[Placement]) -> list[VisibleMirror]:
        current = {mirror.obj.session_uid for mirror in mirrors} - self.dirty_set.take().geometry
        self.by_uid = {uid: mesh for uid, mesh in self.by_uid.items() if uid in current}
        return [found for mirror in mirrors if (found := self._if_visible(frame, mirror))]

    def _if_visible(self, frame: Frame, placement: Placement) -> VisibleMirror | None:
        mirror, instancer, offset = placement
        evaluated = mirror.evaluated_get(frame.depsgraph)
        shown_by = instancer or mirror
        is_shown = shown_by.visible_get(view_layer=frame.view_layer, viewport=frame.space)
        is_shown &= evaluated.is_evaluated and not evaluated.hide_viewport
        if not is_shown or evaluated.type != "MESH" or evaluated.display_type in ("WIRE", "BOUNDS"):
            return None
        uid, settings = mirror.session_uid, settings_of(mirror)
        if uid not in self.by_uid:
            found = flat_part.evaluated_faces(mirror, frame.depsgraph)
            self.by_uid[uid] = MirrorMesh(found) if found else None
        mesh = self.by_uid[uid]
        matrix = offset @ np.array(evaluated.matrix_world)
        if mesh is None or settings.strength == 0 or not np.isfinite(matrix.sum()):
            return None
        corners, plane, stretch, thickness = mesh.placed(matrix)
        part = reflection.polygon_rectangle(corners @ frame.view.view_projection.T)
        side = reflection.eye_side(frame.view, plane)
        if part is None or side == 0:
            return None
        is_all_behind = not instancer and mesh.reach[side > 0] * stretch <= thickness
        plane = plane if side > 0 else -plane
        return VisibleMirror(
            uid, settings, mesh, matrix, plane, corners, part, thickness, is_all_behind
        )
