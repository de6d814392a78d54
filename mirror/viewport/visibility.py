"""Where the mirrors are in the world, and which of them a view shows."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from bpy.types import Object

from ...common.blender import state
from ...common.blender.changes import Changes, DirtySet
from ...common.blender.placements import Placement
from ...common.gpu.frame import Frame
from ...common.maths.arrays import Floats
from ...common.maths.screen_bounds import Rectangle
from ..maths import reflection
from ..settings import MirrorSettings, settings_of
from .material_source import MaterialSource
from .mirror_mesh import ROUNDING, MirrorMesh

# How often the images of each mirror's materials have changed, by its `session_uid`.
_paintings: state.Slot[Counter[int]] = state.Slot(Counter, outlasts_undo=True)


@dataclass
class PlacedMirror:
    """A mirror that a viewport does not hide."""

    obj: Object
    uid: int
    settings: MirrorSettings
    source: MaterialSource
    paintings: int
    matrix: Floats
    is_instance: bool
    # Whether other mirrors show it.
    is_glossy: bool

    @property
    def mesh(self) -> MirrorMesh:
        return self.source.mesh

    def seen_in(self, frame: Frame, within: Rectangle) -> "VisibleMirror | None":
        """None unless it shows in this part of the frame."""
        corners, plane, stretch, thickness = self.mesh.placed(self.matrix)
        side = reflection.eye_side(frame.view, plane)
        to_world = self.matrix @ self.mesh.from_plane
        to_clip = frame.view.view_projection @ to_world
        cuts = frame.clipping_region
        if frame.clip_plane is not None:
            cuts = np.vstack((cuts, frame.clip_plane - (0, 0, 0, thickness)))
        cuts = cuts[cuts.any(axis=1)] @ to_world
        lines = np.vstack((cuts, reflection.frustum_rows(within) @ to_clip))
        polygon = reflection.cut_polygon(self.mesh.outline, lines)
        if side == 0 or not len(polygon):
            return None
        part = reflection.covered(polygon @ to_clip.T).intersection(within)
        is_all_behind = not self.is_instance and self.mesh.reach[side > 0] * stretch <= thickness
        plane = plane if side > 0 else -plane
        found = VisibleMirror(
            self, plane, corners, thickness, is_all_behind, part, polygon, to_clip, cuts
        )
        return None if part.is_empty else found


@dataclass
class VisibleMirror:
    """A mirror as one view shows it."""

    placed: PlacedMirror
    # In the world, with its normal on the eye's side.
    plane: Floats
    corners: Floats
    # How far from the plane its faces may lie, once rounded to single precision.
    thickness: float
    # Whether its object can be left out of the reflection, having nothing on the eye's side.
    is_all_behind: bool
    part: Rectangle
    # The rest are in terms of (u, v, 1) along the mesh's axes. The polygon is the part in sight.
    polygon: Floats
    to_clip: Floats
    # Lines whose negative sides are clipped away.
    cuts: Floats

    def in_sight(self) -> tuple[Floats, Floats]:
        """The corners of the polygon, and the clip w of each."""
        return self.polygon[:, :2], self.polygon @ self.to_clip[3]

    def is_coplanar(self, other: "VisibleMirror") -> bool:
        gap = np.abs(other.corners @ self.plane).max()
        slack = self.thickness + other.thickness + 4 * ROUNDING * np.abs(other.corners).max()
        return bool(gap <= slack and self.plane[:3] @ other.plane[:3] > 0)


@dataclass
class MirrorMeshes:
    """The meshes and materials of one view layer's mirrors, read again when they change."""

    dirty_set: DirtySet
    # None for a mirror with no flat part.
    by_uid: dict[int, MirrorMesh | None] = field(default_factory=dict)
    _sources: dict[int, MaterialSource] = field(default_factory=dict)
    _known: set[int] = field(default_factory=set)

    def placed(self, frame: Frame, mirrors: list[Placement]) -> list[PlacedMirror]:
        self._forget({mirror.obj.session_uid for mirror in mirrors}, self.dirty_set.take())
        return [found for mirror in mirrors if (found := self._if_shown(frame, mirror))]

    def _forget(self, present: set[int], changes: Changes) -> None:
        current = present - changes.geometry
        self.by_uid = {uid: mesh for uid, mesh in self.by_uid.items() if uid in current}
        for uid, source in list(self._sources.items()):
            _paintings()[uid] += not source.image_uids.isdisjoint(changes.touched)
            is_edited = uid in changes.shading or not source.uids.isdisjoint(changes.touched)
            if uid not in current or is_edited or not source.exists():
                del self._sources[uid]

    def _if_shown(self, frame: Frame, placement: Placement) -> PlacedMirror | None:
        mirror, instancer, offset = placement
        evaluated = mirror.evaluated_get(frame.depsgraph)
        shown_by = instancer or mirror
        is_shown = shown_by.visible_get(view_layer=frame.view_layer, viewport=frame.space)
        is_shown &= evaluated.is_evaluated and not evaluated.hide_viewport
        if not is_shown or evaluated.type != "MESH" or evaluated.display_type in ("WIRE", "BOUNDS"):
            return None
        uid, settings = mirror.session_uid, settings_of(mirror)
        if uid not in self.by_uid:
            self.by_uid[uid] = MirrorMesh.read(mirror, frame.depsgraph)
        mesh, is_own_finish = self.by_uid[uid], settings.use_material
        matrix = offset @ np.array(evaluated.matrix_world)
        if (
            mesh is None
            or not (is_own_finish or settings.strength)
            or not np.isfinite(matrix.sum())
        ):
            return None
        source = self._sources.get(uid)
        if source is None or source.is_own_finish != is_own_finish:
            source = self._sources[uid] = MaterialSource(
                mirror, frame.depsgraph, mesh, is_own_finish
            )
            if uid not in self._known:
                # An undo drops this cache, and may have taken back a stroke of paint.
                _paintings()[uid] += source.has_unsaved_images
                self._known.add(uid)
        is_glossy = evaluated.visible_glossy and shown_by.visible_glossy
        return PlacedMirror(
            mirror, uid, settings, source, _paintings()[uid], matrix, bool(instancer), is_glossy
        )
