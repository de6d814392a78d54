"""What the live rig and its subject do over the shot."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...core import framing
from ...core.arrays import Floats, transform_points
from . import controls, optics, sampling, subject, wiring

_READ = ("distance", "dolly_zoom", "target_blend")


@dataclass
class Survey:
    """One row for each frame that was visited."""

    centres: Floats
    # Rotations: of the frame that the camera follows, and of the camera.
    frames: Floats
    aims: Floats
    # The world matrices of the target and of any second target.
    anchors: Floats
    distances: Floats
    dollies: Floats
    blends: Floats
    places: Floats
    # Of half the field of view, across and up, before any zoom.
    tangents: Floats


def matrices(rows: Sequence[Any]) -> Floats:
    return np.array(rows, dtype=np.float64).reshape(-1, 4, 4)


def motion(
    camera: Object, scene: Scene, frames: Sequence[float], *, at_once: bool
) -> Generator[None, None, Survey]:
    tracked = wiring.anchors(camera)
    poses: list[Any] = []
    numbers: list[tuple[float, ...]] = []
    keys = [controls.key(name) for name in _READ]

    def setup(stage: sampling.Stage) -> sampling.Reader:
        probes = stage.empty(), stage.empty()
        for probe, aimed in zip(probes, (False, True), strict=True):
            wiring.wire_probe(probe, camera, aimed=aimed)
        stage.link([camera])
        depsgraph = stage.evaluate()
        frame, aim, rig = (obj.evaluated_get(depsgraph) for obj in (*probes, camera))

        def read() -> None:
            poses.extend((frame.matrix_world.copy(), aim.matrix_world.copy()))
            poses.extend(anchor.matrix(depsgraph) for anchor in tracked)
            place = rig[controls.key("off_centre")]
            numbers.append((*(rig[key] for key in keys), *place, optics.lens(rig.data)))

        return read

    yield from sampling.visit(scene, frames, setup, at_once=at_once)
    posed, values = matrices(poses).reshape(len(frames), -1, 4, 4), np.array(numbers)
    return Survey(
        centres=posed[:, 0, :3, 3],
        frames=posed[:, 0, :3, :3],
        aims=posed[:, 1, :3, :3],
        anchors=posed[:, 2:],
        distances=values[:, 0],
        dollies=values[:, 1],
        blends=values[:, 2],
        places=values[:, 3:5],
        tangents=np.array(optics.sensor(camera.data, scene)) / 2 / values[:, 5:],
    )


def outlines(
    scene: Scene, groups: Sequence[Sequence[Object]], frames: Sequence[float], *, at_once: bool
) -> Generator[None, None, list[list[Floats]]]:
    """For each frame and each group of targets, the outermost points in world space."""
    parts = [subject.parts(group, scene) for group in groups]
    reader = subject.Outlines()
    found: list[list[Floats]] = []

    def setup(stage: sampling.Stage) -> sampling.Reader:
        stage.link(obj for objects in (*groups, *parts) for obj in objects)
        depsgraph = stage.evaluate()

        def points(group: Sequence[Object], objects: list[Object]) -> Floats:
            surface = reader.points(depsgraph, objects)
            bare = [obj for obj in group if not (len(surface) and obj in objects)]
            if len(surface) and len(group) == 1:
                bare = []
            markers = [subject.markers(obj.evaluated_get(depsgraph)) for obj in bare]
            return framing.outline(np.concatenate([surface, *markers]))

        return lambda: found.append(list(map(points, groups, parts)))

    yield from sampling.visit(scene, frames, setup, at_once=at_once)
    return found


def centres(camera: Object, scene: Scene) -> list[Floats]:
    """The middle of each target's bounds on the rig's first frame, in its own space."""
    targets = [anchor.obj for anchor in wiring.anchors(camera)]
    parts = [subject.parts([target], scene) for target in targets]
    found: list[Floats] = []

    def setup(stage: sampling.Stage) -> sampling.Reader:
        stage.link([*targets, *(obj for objects in parts for obj in objects)])
        depsgraph = stage.evaluate()

        def middle(target: Object, objects: list[Object]) -> Floats:
            evaluated = target.evaluated_get(depsgraph)
            points = subject.own_points(evaluated)
            if not len(points):
                world = subject.Outlines().points(depsgraph, objects)
                world = world if len(world) else subject.markers(evaluated)
                points = transform_points(np.array(evaluated.matrix_world.inverted_safe()), world)
            return framing.middle(points)

        return lambda: found.extend(map(middle, targets, parts))

    sampling.run(sampling.visit(scene, wiring.frame_range(camera)[:1], setup, at_once=True))
    return found


def group_shift(camera: Object, shot: Survey, shapes: list[list[Floats]]) -> Floats:
    """From the target's centre to the middle of its whole group's bounds."""
    tracked = wiring.anchors(camera)
    middles = np.array([framing.middle(groups[0]) for groups in shapes])
    shift = middles - (shot.anchors[:, 0] @ (*tracked[0].centre, 1))[:, :3]
    return shift * (1 - shot.blends[:, None]) if len(tracked) > 1 else shift
