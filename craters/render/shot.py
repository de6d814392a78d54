"""Samples what a ground is diced from over the whole shot: the cameras, the sun and its pose."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...common.blender import placements, roles, sampling
from ...common.maths.arrays import Floats, Ints, unit
from ...common.nodes import material_layers
from ..model import views
from ..model.views import Views
from ..storage import store

_MOST_FRAMES = 20_000
# Of a ground's instances, only those that look largest are diced for in full.
_MOST_PLACES = 6
_MOST_MIRRORS = 4


class Sampled(NamedTuple):
    frames: Floats
    stretches: Floats  # (frames, 3, 3)
    handedness: Floats
    suns: Floats  # (frames, 3), in the ground's stretched space
    # For each place where the ground appears, one view for each frame.
    views: list[Views]
    is_cycles: bool = True


@dataclass(frozen=True)
class Shot:
    """What there is to sample in one scene."""

    scene: Scene
    ground: Object
    # The collection instances that lead to each place where the ground appears.
    places: tuple[tuple[Object, ...], ...]
    sun: Object | None
    # Each with its plane, in its own space.
    mirrors: tuple[tuple[Object, tuple[float, ...]], ...]

    @property
    def cameras(self) -> list[Object]:
        """The scene's own comes first."""
        found = (self.scene.camera, *(camera for _, camera in _markers(self.scene)))
        return list(dict.fromkeys(it for it in found if it and it.type == "CAMERA"))

    @property
    def posed(self) -> list[Object]:
        """The objects of which only the transform counts."""
        instancers = (obj for place in self.places for obj in place)
        others = filter(None, (self.sun, *(mirror for mirror, _ in self.mirrors)))
        return list(dict.fromkeys((self.ground, *instancers, *others)))

    def settings(self) -> tuple[Any, ...]:
        """All of the scene that the samples depend on, apart from the objects themselves."""
        render, cameras = self.scene.render, self.cameras
        markers = [
            (frame, cameras.index(it)) for frame, it in _markers(self.scene) if it in cameras
        ]
        aspect = render.pixel_aspect_x, render.pixel_aspect_y
        planes = [(plane, np.array(mirror.bound_box).tolist()) for mirror, plane in self.mirrors]
        return (
            frames_of(self.scene),
            _size(self.scene),
            aspect,
            markers,
            planes,
            _is_cycles(self.scene),
        )


def shots_of(ground: Object, sets: Sequence[Object]) -> list[Shot]:
    """One for each scene that shows the ground."""
    shots = []
    for scene in bpy.data.scenes:
        paths = (path for path in roles.paths(scene) if path[-1] in sets)
        if places := tuple(dict.fromkeys(path[:-1] for path in paths)):
            shots.append(
                Shot(scene, ground, places, _sun_of(sets[-1], scene), _mirrors(scene, ground))
            )
    return shots


def frames_of(scene: Scene) -> tuple[int, int]:
    """The first and the last frame that keys are read on. A still may lie outside the range."""
    stretch = scene.render.frame_map_old / scene.render.frame_map_new
    first = min(scene.frame_start, scene.frame_current)
    last = max(scene.frame_end, scene.frame_current)
    return math.floor(first * stretch), math.ceil(last * stretch)


def sample(shot: Shot, frames: Sequence[float], pixels: float) -> Generator[None, None, Sampled]:
    """`pixels` is the wanted length of a face."""
    cameras, scene, size = shot.cameras, shot.scene, _size(shot.scene)
    tracks = {obj: sampling.Poses(len(frames)) for obj in (*cameras, *shot.posed)}
    showing = _camera_on_each(frames, cameras, scene)
    lenses: list[tuple[Any, ...]] = []

    def setup(stage: sampling.Stage) -> sampling.Reader:
        depsgraph = stage.evaluate()
        readers = [track.reader(obj.evaluated_get(depsgraph)) for obj, track in tracks.items()]
        evaluated = [camera.evaluated_get(depsgraph) for camera in cameras]

        def read() -> None:
            for reader in readers:
                reader()
            if cameras:
                lenses.append(_lens(evaluated[showing[len(lenses)]], depsgraph, scene, size))

        return read

    yield from sampling.visit(scene, cameras, frames, setup, at_once=False, posed=shot.posed)
    matrices = {obj: track.matrices() for obj, track in tracks.items()}
    own = matrices[shot.ground]
    stretches = views.stretches_of(own)
    intos = [
        views.into_stretched(placements.offset_of(place, matrices.__getitem__) @ own, stretches)
        for place in shot.places
    ]
    suns = np.zeros((len(intos), len(frames), 3))
    if shot.sun:
        suns[:] = unit(
            np.einsum("pnij,nj->pni", np.array(intos)[..., :3, :3], matrices[shot.sun][:, :3, 2])
        )
    # All instances share one mesh, which can hold the shadows of only one sun.
    sun = suns[0] * (np.abs(suns - suns[0]).max(axis=(0, 2)) < 0.02)[:, None]
    found = []
    if cameras:
        poses = np.array([matrices[camera] for camera in cameras])[showing, np.arange(len(frames))]
        projections, clip_starts, angles = map(np.array, zip(*lenses, strict=True))
        seeing = views.Cameras(poses, projections, clip_starts, angles, size[0])
        found = _largest([views.of_cameras(seeing, into) for into in intos])
        found[0].scope[:, 1] = len(intos) == 1
        for mirror, plane in shot.mirrors:
            box = np.array(mirror.bound_box)
            found.append(views.in_mirror(seeing, intos[0], matrices[mirror], np.array(plane), box))
        for each in found:
            each.pixel[:] *= pixels
    handedness = np.where(np.linalg.det(intos[0]) < 0, -1.0, 1.0)
    return Sampled(np.array(frames), stretches, handedness, sun, found, _is_cycles(scene))


def spread(scene: Scene) -> list[float]:
    return sampling.spread(*frames_of(scene), _MOST_FRAMES)


def _largest(found: list[Views]) -> list[Views]:
    """The views, frame by frame, in which the ground looks largest, and one for all the rest."""
    if len(found) <= _MOST_PLACES:
        return found
    columns = np.array(found)
    sizes = np.array(
        [np.linalg.norm(it.position, axis=1) * it.pixel[:, 0] + it.pixel[:, 1] for it in found]
    )
    order, frames = np.argsort(sizes, axis=0), np.arange(sizes.shape[1])
    chosen = [Views(*columns[rank, :, frames].swapaxes(0, 1)) for rank in order[:_MOST_PLACES]]
    return [*chosen, views.even(sizes[order[_MOST_PLACES], frames])]


def _is_cycles(scene: Any) -> bool:
    """Other engines take a panoramic camera for a perspective one."""
    return scene.render.engine == "CYCLES"


def _size(scene: Scene) -> tuple[int, int]:
    render = scene.render
    sides = render.resolution_x, render.resolution_y
    width, height = (max(side * render.resolution_percentage // 100, 1) for side in sides)
    return width, height


def _markers(scene: Scene) -> list[tuple[int, Object]]:
    bound = [(it.frame, it.camera) for it in scene.timeline_markers if it.camera]
    return sorted(((frame, it) for frame, it in bound if not it.hide_render), key=lambda it: it[0])


def _camera_on_each(frames: Sequence[float], cameras: list[Object], scene: Scene) -> Ints:
    """As Blender switches them: the last marker so far, or before them all the first."""
    markers = [(frame, cameras.index(it)) for frame, it in _markers(scene) if it in cameras]
    if not markers:
        return np.zeros(len(frames), dtype=np.intp)
    starts, numbers = np.array(markers).T
    return numbers[(np.searchsorted(starts, frames, side="right") - 1).clip(0)]


def _lens(camera: Any, depsgraph: Any, scene: Scene, size: tuple[int, int]) -> tuple[Any, ...]:
    """The projection, the near clip distance, and the angle of a pixel if it is panoramic."""
    render, lens, angle = scene.render, camera.data, 0.0
    aspect = {"scale_x": render.pixel_aspect_x, "scale_y": render.pixel_aspect_y}
    projection = camera.calc_matrix_camera(depsgraph, x=size[0], y=size[1], **aspect)
    if lens.type in {"PANO", "CUSTOM"} and _is_cycles(scene):
        angle = math.tau / size[0]
        if lens.panorama_type == "EQUIRECTANGULAR":
            angle = abs(lens.longitude_max - lens.longitude_min) / size[0] or angle
        elif lens.panorama_type == "FISHEYE_EQUISOLID":
            angle = lens.sensor_width / lens.fisheye_lens / max(size)
        elif lens.panorama_type.startswith("FISHEYE"):
            angle = lens.fisheye_fov / max(size)
    return np.array(projection), lens.clip_start, angle


def _sun_of(obj: Object, scene: Scene) -> Object | None:
    """The sun whose shadows rims cast: the set's Light, or else the strongest."""
    chosen = store.settings_of(obj).light
    lamps: list[Any] = [chosen] if chosen else [it for it in scene.objects if it.type == "LIGHT"]
    suns = [it for it in lamps if getattr(it.data, "type", "") == "SUN" and not it.hide_render]
    return max(suns, key=lambda sun: sun.data.energy, default=None)


def _mirrors(scene: Scene, ground: Object) -> tuple[tuple[Object, tuple[float, ...]], ...]:
    """The largest of the scene's mirrors."""
    found = [it for it in roles.cached("MIRROR", scene) if it != ground and not it.hide_render]
    found.sort(key=lambda mirror: -mirror.dimensions.length)
    planes = ((mirror, material_layers.plane_of(mirror)) for mirror in found[:_MOST_MIRRORS])
    return tuple((mirror, plane) for mirror, plane in planes if any(plane))
