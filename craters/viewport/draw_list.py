"""Collects what a frame has to draw, from caches that follow the scene."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene, View3DShading

from ...common.blender import placements, state
from ...common.blender.changes import DirtySet
from ...common.blender.placements import Placement
from ...common.gpu import gpu_data
from ...common.gpu.frame import Frame
from ...common.gpu.gpu_data import Inputs
from ...common.maths.arrays import Floats
from ...common.maths.view import View
from ...common.solid import paints
from ..model.billboard import mean_scale
from ..model.regolith import Regolith
from ..storage import diced, look, store
from . import lights, packing
from .grounds import UploadedGround
from .packing import Display, Lighting, Look
from .sets import Segment, UploadedAtlas, UploadedSet, look_of


class SetToDraw(NamedTuple):
    segments: list[Segment]
    atlas: UploadedAtlas
    look: Look
    matrix: Floats
    # Tells the instances of one set apart.
    number: int

    def inputs(self, matrix: Floats, time: float) -> Inputs:
        """What all its draw calls share, in the space that `matrix` takes it to."""
        fields = packing.set_fields(matrix, self.look, self.atlas.tiles, time)
        block = gpu_data.uniform_buffer("craters/set_data.glsl", fields)
        return {"crater_set": block, "atlas": self.atlas.texture}

    def layers(
        self, viewport: Hashable, view: View, matrix: Floats
    ) -> Iterator[tuple[int, list[Inputs]]]:
        """Each layer that a view shows, from the coarsest on, with its draw calls' own inputs."""
        culled = [it.instance_lists(viewport, self.number, view, matrix) for it in self.segments]
        present = set[int]().union(*(lists.visible.layers for lists in culled))
        for layer in sorted(present, reverse=True):
            draws: list[Inputs] = [
                {**segment.textures, "crater_list": entries}
                for segment, lists in zip(self.segments, culled, strict=True)
                if (entries := lists.of_layer(layer))
            ]
            yield layer, draws


@dataclass
class GroundToDraw:
    obj: Object
    # The same from redraw to redraw, and different for each instance of a ground.
    key: Hashable
    mesh: UploadedGround
    matrix: Floats
    lighting: Lighting
    # Whether we draw cast shadows on it, and whether it casts any.
    has_shadows: bool
    casts_shadow: bool
    sets: list[SetToDraw]
    regolith: Regolith | None
    # Changes with all but its lighting.
    shape_signature: Hashable

    @property
    def signature(self) -> Hashable:
        return self.shape_signature, self.lighting, self.has_shadows, self.casts_shadow


class UploadCache:
    """The sets and grounds of one view layer on the GPU, uploaded again when they change."""

    def __init__(self, scene: Scene) -> None:
        self.sets: dict[int, UploadedSet] = {}
        self._grounds: dict[int, UploadedGround] = {}
        self._light_finder = lights.LightFinder()
        self._dirty_set = DirtySet(scene)
        self.edits = 0

    def gather(self, frame: Frame, placed: list[Placement]) -> list[GroundToDraw]:
        self._catch_up([placement.obj for placement in placed])
        by_ground: dict[tuple[Object, bytes], dict[int, Placement]] = {}
        rendered = _rendered_grounds(frame, placed)
        for number, placement in enumerate(placed):
            ground = store.ground_of(placement.obj)
            if ground and ground not in rendered and _is_visible(placement, ground, frame):
                by_ground.setdefault((ground, placement.offset.tobytes()), {})[number] = placement
        gathered = (self._ground(frame, ground, sets) for (ground, _), sets in by_ground.items())
        return [ground for ground in gathered if ground]

    def _catch_up(self, objects: list[Object]) -> None:
        changes = self._dirty_set.take()
        self.edits += bool(changes)
        if changes.types & {"SCENE", "COLLECTION", "LIGHT"}:
            self._light_finder = lights.LightFinder()
        for uid in self.sets.keys() - {obj.session_uid for obj in objects}:
            del self.sets[uid]
        unchanged = {obj.parent.session_uid for obj in objects if obj.parent} - changes.geometry
        for uid in self._grounds.keys() - unchanged:
            del self._grounds[uid]
        for uploaded in self.sets.values():
            if uploaded.atlas and uploaded.atlas.images & changes.touched:
                uploaded.atlas = None

    def _ground(
        self, frame: Frame, ground: Object, placed: dict[int, Placement]
    ) -> GroundToDraw | None:
        last = placed[max(placed)]
        matrix = _matrix(ground, last.offset, frame)
        if ground.session_uid not in self._grounds:
            self._grounds[ground.session_uid] = UploadedGround(ground, frame.depsgraph)
        mesh = self._grounds[ground.session_uid]
        if matrix is None or mesh.batch is None:
            return None
        sets, signatures = [], []
        for number, (obj, _, offset) in placed.items():
            uploaded = self.sets.setdefault(obj.session_uid, UploadedSet())
            atlas, set_matrix = uploaded.update(obj, mesh), _matrix(obj, offset, frame)
            if set_matrix is not None:
                own = look_of(obj, is_diced=mesh.lifts is not None)
                sets.append(SetToDraw(uploaded.segments, atlas, own, set_matrix, number))
                born = uploaded.births_until(frame.scene.frame_float)
                signatures.append((store.revision(obj), atlas, own, set_matrix.tobytes(), born))
        lighting, has_shadows = self._lighting(
            frame, ground, last, partial(mesh.is_lit_from, matrix)
        )
        objects = [placement.obj for placement in placed.values()]
        lighting = lighting._replace(is_lunar=look.is_lunar(objects))
        regolith = None
        if rough := look.regolith_set(objects):
            regolith = look.regolith_of(rough, mean_scale(last.offset))
        signature = mesh, matrix.tobytes(), regolith, *signatures
        key = ground.session_uid, min(placed)
        return GroundToDraw(
            ground,
            key,
            mesh,
            matrix,
            lighting,
            has_shadows,
            ground.visible_shadow,
            sets,
            regolith,
            signature,
        )

    def _lighting(
        self,
        frame: Frame,
        ground: Object,
        placement: Placement,
        is_well_placed: Callable[[Floats], bool],
    ) -> tuple[Lighting, bool]:
        """A ground has one light, that of its last set, which is the set that its panel shows.

        The flag is whether we draw cast shadows on it.
        """
        settings = store.settings_of(placement.obj)
        shading = frame.space.shading
        if settings.display != "LIT":
            display = Display[settings.display]
        elif settings.relight and shading.type == "SOLID" and shading.light != "MATCAP":
            display = Display.RELIT
        else:
            display = Display.CRATERS_ONLY
        light = self._light_finder.light(settings.light, placement, frame, is_well_placed)
        paint = _paint(ground.evaluated_get(frame.depsgraph), shading)
        has_true_shadows = shading.type == "RENDERED" or (
            shading.type == "MATERIAL" and shading.use_scene_lights
        )
        lighting = Lighting(
            light.source,
            light.colour,
            settings.ambient,
            settings.specular,
            display,
            paint,
            has_true_shadows,
        )
        is_lit_by_us = shading.type == "SOLID" and display < Display.N_DOT_L
        return lighting, is_lit_by_us and settings.shadows and light.casts_shadows


def _paint(ground: Object, shading: View3DShading) -> tuple[float, ...] | None:
    """The material that Blender drew the ground with, so that its lighting can be divided out.

    It only sets the ratio of highlights to diffuse light. So the brightest of several materials
    is used for all, which at worst leaves a sheen on the others.
    """
    if shading.light != "STUDIO":
        return None
    if shading.color_type in {"MATERIAL", "TEXTURE"}:
        is_textured = shading.color_type == "TEXTURE"
        found = [
            paints.material_paint(slot.material, textured=is_textured)
            for slot in ground.material_slots
        ]
    else:
        found = [] if shading.color_type == "VERTEX" else [paints.object_paint(ground, shading)]
    paint = max(found, key=lambda each: sum(each.colour[:3]), default=paints.Paint())
    colour = paints.Paint().colour if paint.texture else paint.colour
    return *(max(channel, 0.004) for channel in colour[:3]), paint.roughness, paint.metallic


def _rendered_grounds(frame: Frame, placed: list[Placement]) -> set[Object]:
    """The grounds on which Blender's own engine shows all the craters, as in a render."""
    if frame.space.shading.type not in {"MATERIAL", "RENDERED"}:
        return set()
    asked = (
        store.ground_of(it.obj) for it in placed if store.settings_of(it.obj).render_in_viewport
    )
    return {it for it in asked if it and diced.bare_checksum(it, frame.depsgraph) is not None}


def _is_visible(placement: Placement, ground: Object, frame: Frame) -> bool:
    obj, instancer, _ = placement
    if frame.space.shading.type == "WIREFRAME":
        return False
    if {ground.display_type, (instancer or ground).display_type} & {"WIRE", "BOUNDS"}:
        return False
    if not (instancer or ground).visible_get(view_layer=frame.view_layer, viewport=frame.space):
        return False
    return (
        not (obj.hide_viewport or ground.hide_viewport)
        if instancer
        else lights.is_shown(obj, frame)
    )


def _matrix(obj: Object, offset: Floats, frame: Frame) -> Floats | None:
    """None for an object that is scaled to nothing."""
    matrix = offset @ store.matrix_of(obj.evaluated_get(frame.depsgraph))
    return matrix if np.isfinite(matrix).all() and np.linalg.det(matrix) else None


_caches: state.Slot[dict[tuple[int, str], UploadCache]] = state.Slot(dict)


def _key(frame: Frame) -> tuple[int, str]:
    return frame.scene.session_uid, frame.view_layer.name


def edit_count(frame: Frame) -> int:
    """How many times `gather` has found the scene edited or the frame changed."""
    return _caches()[_key(frame)].edits


def gather(frame: Frame) -> list[GroundToDraw]:
    key = _key(frame)
    placed = placements.of("CRATERS", frame.depsgraph, frame.scene)
    if not placed:
        _caches().pop(key, None)
        return []
    if key not in _caches():
        _caches()[key] = UploadCache(frame.scene)
    return _caches()[key].gather(frame, placed)


def close_viewport(viewport: Hashable) -> None:
    for cache in _caches().values():
        for uploaded in cache.sets.values():
            for segment in uploaded.segments:
                segment.lists_by_viewport.pop(viewport, None)


def free_uploads() -> None:
    _caches.drop()
