"""Spin Subject: a turntable that turns the subject in place of the camera.

The turntable is an empty that is in no collection. Its matrix is the turn about a vertical axis,
and a constraint applies it to each object that stands on it.
"""

from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene
from mathutils import Matrix, Vector

from ...common.blender import arguments, current, curves, jobs, roles, sampling, state
from ...common.maths.arrays import Floats, transform_points
from ..maths import framing
from ..settings import frame_range, settings_of
from . import anchoring, subject, turn
from .definition import RigDefinition, apply_drivers

CONSTRAINT = "Perilune Spin"
_AXIS = "Axis"
# On the turntable: a point of its axis, and its angle.
AXIS_PATH = f'constraints["{_AXIS}"].offset'
ANGLE_PATH = "rotation_euler[2]"
_MOST_FRAMES = 500
# Constraints that carry their owner along with their target, as a parent does.
_CARRYING = {"CHILD_OF", "COPY_TRANSFORMS"}

# The turntables that rigs were last seen with, so that a deleted rig's can be found.
_known: state.Slot[set[Object]] = state.Slot(set)


def rigs() -> list[Object]:
    """The rigs that are set to spin their subjects."""
    found = roles.find("ORBIT")
    return [rig for rig in found if settings_of(rig).spin_subject and rig.users_collection]


def roots(camera: Object, scene: Scene) -> list[Object]:
    """The objects to turn: those of the subject that no other of them carries."""
    group = [obj for listed in subject.groups(camera)[:1] for obj in listed]
    family = dict.fromkeys([*group, *subject.parts(group, scene)])

    def is_carried(obj: Any) -> bool:
        carriers = [item.target for item in obj.constraints if item.type in _CARRYING]
        while obj.parent:
            carriers.append(obj := obj.parent)
        return not family.keys().isdisjoint(carriers)

    return [obj for obj in family if not is_carried(obj)]


def obstacle(camera: Object, scene: Scene) -> str:
    """What keeps the subject from being spun, if anything."""
    linked = [obj.name for obj in roots(camera, scene) if not roles.may_change(obj)]
    return f"'{linked[0]}' comes from another file, and cannot be spun" if linked else ""


def note(camera: Object, scene: Scene) -> str:
    """For the panel: why the subject does not turn as this rig's settings say, if it does not."""
    settings = settings_of(camera)
    if settings.turntable is None:
        return obstacle(camera, scene) if settings.spin_subject else ""
    leader = next(iter(_holders(settings.turntable)), camera)
    return "" if leader == camera else f"'{leader.name}' spins this subject, with its own turn"


def sync(camera: Object, scene: Scene) -> None:
    """Make the turntable fit the settings. Rigs that spin one subject share the first one's."""
    settings = settings_of(camera)
    objects = roots(camera, scene) if settings.spin_subject else []
    if not (objects and all(map(roles.may_change, objects))):
        release(camera)
    elif (leader := _leader(camera, objects, scene)) != camera:
        sync(leader, scene)
        _use(camera, settings_of(leader).turntable)
    else:
        table = settings.turntable
        if table is None or _holders(table)[:1] not in ([], [camera]):
            table = _new_turntable()
        _use(camera, table)
        definition = RigDefinition()
        definition.drive("rotation_euler", f"-{turn.expression(camera)}", 2)
        apply_drivers(table, definition, lambda _: True)
        _carry(table, objects)


def release(camera: Object) -> None:
    _use(camera, None)


def clear_abandoned() -> None:
    """Stop the subjects of rigs that were deleted with Blender's own commands."""

    def clear() -> None:
        for table in abandoned():
            _delete(table)

    def abandoned() -> list[Object]:
        return [table for table in _known() if current.exists(table) and not _holders(table)]

    if abandoned():
        jobs.request(clear_abandoned, "Orbit", clear, jobs.Need.ALL)


def undone(camera: Object, depsgraph: Depsgraph) -> Matrix:
    """The matrix that takes the subject back to where it would be without the spin."""
    table = settings_of(camera).turntable
    return table.evaluated_get(depsgraph).matrix_world.inverted() if table else Matrix()


def measure(camera: Object, scene: Scene, *, at_once: bool) -> jobs.Steps:
    """Keep the axis in the subject's middle, all through the shot."""
    table = settings_of(camera).turntable
    if table is None or _holders(table)[:1] != [camera]:
        return
    anchor, group = anchoring.anchors(camera)[0], subject.groups(camera)[0]
    parts = subject.parts(group, scene) if len(group) > 1 else []
    bare, outlines = subject.without_geometry(group, parts), subject.Outlines()
    middles: list[Any] = []

    def middle(depsgraph: Depsgraph) -> Any:
        back = undone(camera, depsgraph)
        if len(group) == 1:
            return back @ anchor.matrix(depsgraph) @ Vector(anchor.centre)
        space, marked = np.array(back), [obj.evaluated_get(depsgraph) for obj in bare]
        markers = [transform_points(space, subject.markers(obj)) for obj in marked]
        points = np.concatenate([outlines.points(depsgraph, parts, space), *markers])
        return (
            framing.middle(points) if len(points) else back @ anchor.matrix(depsgraph).translation
        )

    def setup(stage: sampling.Stage) -> sampling.Reader:
        depsgraph = stage.evaluate()
        return lambda: middles.append(middle(depsgraph))

    frames = sampling.spread(*frame_range(camera), _MOST_FRAMES)
    yield from sampling.visit(scene, [*group, *parts], frames, setup, at_once=at_once)
    _set_axis(table, np.array(frames), np.array(middles))


def _leader(camera: Object, objects: list[Object], scene: Scene) -> Object:
    """The first of the rigs that spin any of these objects."""
    held: list[Any] = [obj.constraints.get(CONSTRAINT) for obj in objects]
    tables, chosen = {constraint.target for constraint in held if constraint}, set(objects)
    found = (
        rig
        for rig in rigs()
        if rig == camera or (settings_of(rig).turntable in tables and chosen & {*roots(rig, scene)})
    )
    return next(filter(roles.may_change, found), camera)


def _holders(table: Object) -> list[Object]:
    return [rig for rig in rigs() if settings_of(rig).turntable == table]


def _use(camera: Object, table: Object | None) -> None:
    settings = settings_of(camera)
    if (old := settings.turntable) != table:
        arguments.assign(settings, {"turntable": table})
        if old and not _holders(old):
            _delete(old)
    if table:
        _known().add(table)


def _new_turntable() -> Object:
    table = bpy.data.objects.new("Orbit Turntable", None)
    # With no target, a Pivot has its owner turn about the point at its offset.
    axis: Any = table.constraints.new("PIVOT")
    axis.name, axis.rotation_range, axis.use_relative_location = _AXIS, "ALWAYS_ACTIVE", True
    return table


def _carry(table: Object, objects: list[Object]) -> None:
    """Have the turntable turn these objects, and no others."""
    for user in bpy.data.user_map(subset=[table], value_types={"OBJECT"})[table] - set(objects):
        stack: Any = getattr(user, "constraints", None)
        held: Any = stack.get(CONSTRAINT)
        if held and held.target == table:
            stack.remove(held)
    for obj in objects:
        constraint: Any = obj.constraints.get(CONSTRAINT)
        if constraint is None:
            constraint = obj.constraints.new("COPY_TRANSFORMS")
            constraint.name, constraint.show_expanded = CONSTRAINT, False
            constraint.mix_mode = "BEFORE_FULL"
        if constraint.target != table:
            constraint.target = table


def _set_axis(table: Object, frames: Floats, points: Floats) -> None:
    _drop_keys(table)
    axis: Any = table.constraints[_AXIS]
    axis.offset = points[0]
    if np.ptp(points, axis=0).max() > 1e-5 * np.abs(points).max() + 1e-6:
        for index, column in enumerate(points.T):
            curves.set_keys(table, AXIS_PATH, index, np.column_stack((frames, column)))


def _drop_keys(table: Object) -> None:
    if action := table.animation_data and table.animation_data.action:
        bpy.data.actions.remove(action)


def _delete(table: Object) -> None:
    _known().discard(table)
    _carry(table, [])
    _drop_keys(table)
    bpy.data.objects.remove(table)
