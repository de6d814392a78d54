"""Samples the motion of the live rig and of its subject over the shot."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...common import progress
from ...common.blender import sampling
from ...common.blender.dependencies import Inputs
from ...common.maths.arrays import Floats, transform_points
from .. import controls
from ..maths import framing
from ..maths.planning import extent
from ..rig import anchoring, drivers, optics, subject
from ..settings import frame_range, settings_of

_READ = [
    controls.key(name) for name in ("distance", "dolly_zoom", "target_blend", "elevation", "roll")
]


@dataclass
class MotionSamples:
    """One row for each frame that was visited."""

    centres: Floats
    # Rotation matrices: of the coordinate frame that the camera follows, and of the camera.
    followed: Floats
    aims: Floats
    # The world matrices of the target and of any second target.
    anchors: Floats
    distances: Floats
    dollies: Floats
    blends: Floats
    elevations: Floats
    rolls: Floats
    # The Off Centre setting.
    places: Floats
    # Tangents of half the field of view, across and up, before any zoom.
    tangents: Floats


@dataclass
class Shape:
    """A target and its group on one frame, in world space."""

    outline: Floats
    extent: extent.Extent
    # If nothing of it renders, the shape is that of what is hidden, or of bones and icons.
    renders: bool

    @property
    def size(self) -> float:
        return float(np.linalg.norm(np.ptp(self.outline, axis=0)))


@dataclass
class InitialState:
    """What is measured of a target on the rig's first frame."""

    # The middle of its bounds, in its own space.
    centre: Floats
    is_mirrored: bool


def motion(
    camera: Object, scene: Scene, frames: Sequence[float], *, at_once: bool
) -> Generator[None, None, MotionSamples]:
    tracked = anchoring.anchors(camera)
    poses = sampling.Poses(len(frames)), sampling.Poses(len(frames))
    matrices: list[Matrix] = []
    numbers: list[tuple[float, ...]] = []
    place = controls.key("off_centre")

    def setup(stage: sampling.Stage) -> sampling.Reader:
        probes = stage.empty(), stage.empty()
        for probe, aimed in zip(probes, (False, True), strict=True):
            drivers.sync_probe(probe, camera, aimed=aimed)
        depsgraph = stage.evaluate()
        rig = camera.evaluated_get(depsgraph)
        read_frame, read_aim = (
            pose.reader(probe.evaluated_get(depsgraph))
            for pose, probe in zip(poses, probes, strict=True)
        )

        def read() -> None:
            read_frame()
            read_aim()
            matrices.extend(anchor.matrix(depsgraph) for anchor in tracked)
            numbers.append(
                (*(rig[key] for key in _READ), *rig[place], controls.lens(controls.data_of(rig)))
            )

        return read

    yield from sampling.visit(scene, [camera], frames, setup, at_once=at_once)
    followed, values = poses[0].matrices(), np.array(numbers)
    return MotionSamples(
        centres=followed[:, :3, 3],
        followed=followed[:, :3, :3],
        aims=poses[1].matrices()[:, :3, :3],
        anchors=np.array(matrices, dtype=np.float64).reshape(len(frames), -1, 4, 4),
        distances=values[:, 0],
        dollies=values[:, 1],
        blends=values[:, 2] * (len(tracked) > 1),
        elevations=values[:, 3],
        rolls=values[:, 4],
        places=values[:, 5:7],
        tangents=np.array(optics.sensor(controls.data_of(camera), scene)) / 2 / values[:, 7:],
    )


def shapes(
    scene: Scene, groups: Sequence[Sequence[Object]], frames: Sequence[float], *, at_once: bool
) -> Generator[None, None, list[list[Shape]]]:
    """For each frame, the shape of each group of targets."""
    parts = [subject.parts(group, scene) for group in groups]
    bare = [
        subject.rendered(subject.without_geometry(group, found), scene)
        for group, found in zip(groups, parts, strict=True)
    ]
    reader = subject.Outlines()
    found: list[list[Shape]] = []

    def setup(stage: sampling.Stage) -> sampling.Reader:
        depsgraph = stage.evaluate()

        def shape(group: Sequence[Object], geometry: list[Object], others: list[Object]) -> Shape:
            surfaces, renders = reader.pieces(depsgraph, geometry)
            marked = [obj.evaluated_get(depsgraph) for obj in (others if surfaces else group)]
            marked = [obj for obj in marked if not (surfaces and obj.hide_render)]
            markers = [subject.markers(obj) for obj in marked]
            # An empty's icon gives Fit a size to go by, but only its origin is kept in sight.
            solid = [
                points if obj.pose else np.array([obj.matrix_world.translation])
                for obj, points in zip(marked, markers, strict=True)
            ]
            outline = framing.outline(np.concatenate([*surfaces, *markers]))
            return Shape(outline, extent.of(surfaces or solid), renders)

        return lambda: found.append(list(map(shape, groups, parts, bare)))

    objects = [obj for listed in (*groups, *parts) for obj in listed]
    moves = Inputs(objects, with_shapes=False).changes_with_time
    yield from sampling.visit(
        scene, objects, frames if moves else frames[:1], setup, at_once=at_once
    )
    return found if moves else found * len(frames)


def initial_states(camera: Object, scene: Scene) -> list[InitialState]:
    tracked = anchoring.anchors(camera)
    parts = [[] if anchor.bone else subject.parts([anchor.obj], scene) for anchor in tracked]
    found: list[InitialState] = []

    def setup(stage: sampling.Stage) -> sampling.Reader:
        depsgraph = stage.evaluate()

        def initial_state(anchor: anchoring.Anchor, geometry: list[Object]) -> InitialState:
            evaluated, matrix = anchor.obj.evaluated_get(depsgraph), anchor.matrix(depsgraph)
            points = np.zeros((1, 3)) if anchor.bone else subject.own_points(evaluated)
            if not len(points):
                to_local = np.array(matrix.inverted_safe())
                points = subject.Outlines().points(depsgraph, geometry, to_local)
                if not len(points):
                    points = transform_points(to_local, subject.markers(evaluated))
            return InitialState(framing.middle(points), matrix.is_negative)

        return lambda: found.extend(map(initial_state, tracked, parts))

    objects = [
        *(anchor.obj for anchor in tracked),
        *(obj for geometry in parts for obj in geometry),
    ]
    first = frame_range(camera)[:1]
    with progress.part(0, 0):
        sampling.run(sampling.visit(scene, objects, first, setup, at_once=True))
    return found


def group_shift(camera: Object, samples: MotionSamples, middles: Floats) -> Floats:
    """From the target's centre to the middles of its whole group's bounds."""
    if settings_of(camera).turntable:  # the live centre is on its axis, in the group's middle
        return np.zeros_like(middles)
    centres = samples.anchors[:, 0] @ (*anchoring.anchors(camera)[0].centre, 1)
    return (middles - centres[:, :3]) * (1 - samples.blends[:, None])
