"""Collects what a frame has to draw, from caches that follow the scene."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...core.arrays import Floats
from ...core.crater_packing import Display, Lighting, Look
from ...scene import roles, solid
from ...scene.changes import Inbox
from ...scene.craters import store
from ..frame import Frame
from . import lamps
from .grounds import UploadedGround
from .sets import Maps, Piece, UploadedSet, look_of


class SetToDraw(NamedTuple):
    pieces: list[Piece]
    maps: Maps
    look: Look
    matrix: Floats


@dataclass
class GroundToDraw:
    object: Object
    mesh: UploadedGround
    matrix: Floats
    lighting: Lighting
    sets: list[SetToDraw]
    signature: Hashable


class SceneCache:
    """The uploads of one view layer."""

    def __init__(self, scene: Scene) -> None:
        self.sets: dict[int, UploadedSet] = {}
        self._grounds: dict[int, UploadedGround] = {}
        self._lamps = lamps.ranked(scene)
        self._inbox = Inbox(scene)
        self.edits = 0

    def gather(self, frame: Frame, objects: list[Object]) -> list[GroundToDraw]:
        self._catch_up(frame.scene, objects)
        by_ground: dict[Object, list[Object]] = {}
        for obj in objects:
            if (ground := store.ground_of(obj)) and _shows(obj, ground, frame):
                by_ground.setdefault(ground, []).append(obj)
        gathered = (self._ground(frame, ground, sets) for ground, sets in by_ground.items())
        return [ground for ground in gathered if ground]

    def _catch_up(self, scene: Scene, objects: list[Object]) -> None:
        changes = self._inbox.take()
        self.edits += bool(changes)
        if changes.types & {"SCENE", "COLLECTION", "LIGHT"}:
            self._lamps = lamps.ranked(scene)
        for uid in self.sets.keys() - {obj.session_uid for obj in objects}:
            del self.sets[uid]
        unchanged = {obj.parent.session_uid for obj in objects if obj.parent} - changes.geometry
        for uid in self._grounds.keys() - unchanged:
            del self._grounds[uid]
        for uploaded in self.sets.values():
            if uploaded.maps and uploaded.maps.images & changes.touched:
                uploaded.maps = None

    def _ground(self, frame: Frame, ground: Object, objects: list[Object]) -> GroundToDraw | None:
        matrix = _matrix(ground, frame)
        if ground.session_uid not in self._grounds:
            self._grounds[ground.session_uid] = UploadedGround(ground, frame.depsgraph)
        mesh = self._grounds[ground.session_uid]
        if matrix is None or mesh.batch is None:
            return None
        sets, signatures = [], []
        for obj in objects:
            uploaded = self.sets.setdefault(obj.session_uid, UploadedSet())
            maps, set_matrix = uploaded.update(obj, mesh.carving), _matrix(obj, frame)
            if set_matrix is not None:
                look = look_of(store.settings_of(obj))
                sets.append(SetToDraw(uploaded.pieces, maps, look, set_matrix))
                born = uploaded.births_until(frame.scene.frame_float)
                signatures.append((store.revision(obj), maps, look, set_matrix.tobytes(), born))
        lighting = self._lighting(frame, ground, store.settings_of(objects[-1]))
        signature = mesh, matrix.tobytes(), lighting, *signatures
        return GroundToDraw(ground, mesh, matrix, lighting, sets, signature)

    def _lighting(self, frame: Frame, ground: Object, settings: Any) -> Lighting:
        """A ground has one light, that of its last set: the one which its panel shows."""
        shading = frame.space.shading
        if settings.display != "LIT":
            display = Display[settings.display]
        elif settings.relight and shading.type == "SOLID" and shading.light != "MATCAP":
            display = Display.RELIT
        else:
            display = Display.CRATERS_ONLY
        light, colour = lamps.light(settings.light, self._lamps, frame)
        paint = _paint(ground.evaluated_get(frame.depsgraph), shading)
        return Lighting(light, colour, settings.ambient, settings.specular, display, paint)


def _paint(ground: Object, shading: Any) -> tuple[float, ...] | None:
    """For `Lighting.studio_paint`. It only weighs Blender's highlights against its diffuse light.

    Of several materials the brightest stands for all, which at worst leaves a sheen on the others.
    """
    if shading.light != "STUDIO":
        return None
    if shading.color_type in {"MATERIAL", "TEXTURE"}:
        is_textured = shading.color_type == "TEXTURE"
        paints = [
            solid.material_paint(slot.material, textured=is_textured)
            for slot in ground.material_slots
        ]
    else:
        paints = [] if shading.color_type == "VERTEX" else [solid.object_paint(ground, shading)]
    paint = max(paints, key=lambda each: sum(each.colour[:3]), default=solid.Paint())
    colour = solid.Paint().colour if paint.texture else paint.colour
    return *(max(channel, 0.004) for channel in colour[:3]), paint.roughness, paint.metallic


def _shows(obj: Object, ground: Object, frame: Frame) -> bool:
    shading = frame.space.shading.type
    return (
        shading != "WIREFRAME"
        and (shading != "RENDERED" or not store.settings_of(obj).render_in_viewport)
        and ground.display_type not in {"WIRE", "BOUNDS"}
        and ground.visible_get(view_layer=frame.view_layer, viewport=frame.space)
        and lamps.is_shown(obj, frame)
    )


def _matrix(obj: Object, frame: Frame) -> Floats | None:
    """None for an object that is scaled to nothing."""
    matrix = store.matrix_of(obj.evaluated_get(frame.depsgraph))
    return matrix if np.isfinite(matrix).all() and np.linalg.det(matrix) else None


_caches: dict[tuple[int, str], SceneCache] = {}


def _key(frame: Frame) -> tuple[int, str]:
    return frame.scene.session_uid, frame.view_layer.name


def edit_count(frame: Frame) -> int:
    """Grows with each edit or change of frame that `gather` has heard of."""
    return _caches[_key(frame)].edits


def gather(frame: Frame) -> list[GroundToDraw]:
    key = _key(frame)
    objects = roles.cached("CRATERS", frame.scene)
    if not objects:
        _caches.pop(key, None)
        return []
    if key not in _caches:
        _caches[key] = SceneCache(frame.scene)
    return _caches[key].gather(frame, objects)


def close_viewport(viewport: Hashable) -> None:
    for cache in _caches.values():
        for uploaded in cache.sets.values():
            for piece in uploaded.pieces:
                piece.listings.pop(viewport, None)


def forget() -> None:
    _caches.clear()
