"""Keeps rigs wired and solved as the file changes."""

from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any

from bpy.types import Depsgraph, Object, Scene

from ..common.blender import current, curves, jobs, roles, sampling, threads
from ..common.blender.changes import Changes
from ..common.blender.dependencies import Inputs
from ..common.blender.rig_paths import reads_rig
from .rig import anchoring, controls, optics, origins, solved, subject
from .rig import drivers as wiring
from .solve import obstacles, solver

_SETTINGS = ("bone", "second_bone", "follow", "frame_start", "frame_end")
_CURVE_SETTINGS = ("turns", "damping", "avoid_time", "auto_clip")


@dataclass
class _Watch:
    # The `session_uid`s of all that the rig depended on when it was last looked at.
    uids: set[int] = field(default_factory=set)
    timing: tuple[float, ...] = ()
    # The signature that a solve is under way for.
    solving: str = ""
    # Counts the edits that may have moved the camera's path.
    edits: int = 0
    # What the signature cannot vouch for, as `Inputs` has it.
    is_opaque: bool = False
    weighted: set[int] = field(default_factory=set)
    # Whether an edit since the last solve may have changed that. Most have not, so the solve is
    # repeated only when its result is about to be used, and then `is_due` is set.
    is_doubtful: bool = False
    is_due: bool = False


_watches: dict[int, _Watch] = {}


def _watch(camera: Object) -> _Watch:
    return _watches.setdefault(camera.session_uid, _Watch())


def _job(camera: Object) -> tuple[str, int]:
    return "orbit", camera.session_uid


def scene_of(camera: Object) -> Scene:
    scenes = camera.users_scene
    return current.scene() if current.scene() in scenes or not scenes else scenes[0]


def share_solved(camera: Object) -> float | None:
    """How far the solve has come, or None if none is waiting."""
    return jobs.share_done(_job(camera)) if solver.needs_curves(camera) else None


def edits(camera: Object) -> int:
    return _watch(camera).edits


def _timing(scene: Scene) -> tuple[float, ...]:
    render = scene.render
    shape = render.resolution_x * render.pixel_aspect_x / render.pixel_aspect_y
    return render.fps / render.fps_base, round(shape / render.resolution_y, 4)


def signature(camera: Object, scene: Scene, *, with_camera: bool = False) -> str:
    """Changes whenever the solve's answer may; `with_camera`, whenever the camera's path may."""
    settings = controls.settings_of(camera)
    targets = subject.targets(camera)
    roots: list[Any] = [*targets, *subject.parts(targets, scene)]
    values = [getattr(settings, name) for name in _SETTINGS]
    if with_camera or solver.needs_curves(camera):
        roots += [camera, *obstacles.objects_of(camera, scene)]
        values += [getattr(settings, name) for name in _CURVE_SETTINGS]
        values += [_timing(scene), *controls.unkeyed_values(camera)]
    inputs = Inputs(roots, scene=scene)
    inputs.add(tuple(values))
    watch = _watch(camera)
    watch.uids |= inputs.uids.keys()
    watch.is_opaque, watch.weighted = inputs.is_opaque, inputs.weighted
    return inputs.signature()


def _stamp(camera: Object, inputs: str) -> str:
    """What is saved of a solve. It names the curves too, for the user may delete them."""
    return " ".join([inputs, *solved.kinds(camera)])


def changed(camera: Object) -> None:
    """Bring the live rig up to date now, and the solve once the edit has ended."""
    _watch(camera).edits += 1
    # On another thread, the caller is a handler of the user's, which that thread waits for.
    if threads.is_main() and threads.is_busy():
        jobs.request_for(camera, "Orbit", changed, jobs.Need.ALL)
    elif _may_wire(camera):
        _own_data(camera)
        origins.remember(camera)
        wiring.follow_renamed_bones(camera)
        if solved.kinds(camera) and not solver.needs_curves(camera):
            solved.store(camera, 0, {})
        wiring.wire(camera, scene_of(camera))
        _request(camera)


def retargeted(camera: Object) -> None:
    if threads.is_busy():
        jobs.request_for(camera, "Orbit", retargeted, jobs.Need.ALL)
    elif _may_wire(camera) and anchoring.anchors(camera):
        _own_data(camera)
        solver.take_stances(camera, scene_of(camera))
    changed(camera)


def update(camera: Object) -> None:
    threads.refuse_while_busy()
    scene = scene_of(camera)
    changed(camera)
    jobs.cancel(_job(camera))
    sampling.run(solver.solve(camera, scene, at_once=True))
    controls.settings_of(camera).signature = _stamp(camera, signature(camera, scene))
    current.depsgraph_of(scene)  # the solve's own writes are heard now, and raise no doubt
    _watch(camera).is_doubtful = _watch(camera).is_due = False


def refresh(camera: Object) -> None:
    """Solve now, if anything has changed."""
    threads.refuse_while_busy()
    if roles.may_change(camera):
        current.depsgraph_of(scene_of(camera))
        _settle_doubt(camera)
        changed(camera)
        jobs.cancel(_job(camera))
        sampling.run(_solve_if_stale(camera, _watch(camera), at_once=True))


def release(camera: Object) -> None:
    """Call before a rig is deleted."""
    jobs.cancel(_job(camera))
    _watches.pop(camera.session_uid, None)


def _settle_doubt(camera: Object) -> None:
    watch = _watch(camera)
    if watch.is_doubtful and solver.needs_curves(camera):
        watch.is_due, watch.solving = True, ""


def _may_wire(camera: Object) -> bool:
    return roles.may_change(camera) and not anchoring.awaits_edit(camera)


def _own_data(camera: Object) -> None:
    """A linked duplicate shares camera data whose drivers read the original."""
    data: Any = camera.data
    drivers = curves.drivers(data) if data.users > 1 else ()
    sources = {c.driver.variables[0].targets[0].id for c in drivers if reads_rig(c)}
    if any(getattr(obj, "data", None) == data for obj in sources - {camera}):
        camera.data = optics.copy_of(data)


def _request(camera: Object) -> None:
    watch = _watch(camera)
    # Sampling itself can look like an edit. That must not start a long solve over and over.
    if watch.solving and watch.solving == signature(camera, scene_of(camera)):
        return
    jobs.request(_job(camera), "Orbit", lambda: _solve_if_stale(camera, watch), jobs.Need.ALL)


def _solve_if_stale(camera: Object, watch: _Watch, *, at_once: bool = False) -> jobs.Steps:
    # Whatever was deleted between two steps, the edit that follows asks for a new solve.
    with suppress(ReferenceError):
        scene, settings = scene_of(camera), controls.settings_of(camera)
        wanted = signature(camera, scene)
        is_solved = _stamp(camera, wanted) == settings.signature and not watch.is_due
        if is_solved or solver.is_too_long(camera) or not _may_wire(camera):
            return
        watch.solving, watch.is_doubtful = wanted, False
        try:
            with closing(solver.solve(camera, scene, at_once=at_once)) as steps:
                for _ in steps:
                    yield
                    if not camera.users_collection:
                        return
        finally:
            watch.solving = ""
        settings.signature = _stamp(camera, wanted)
        watch.is_due = False
        watch.edits += 1


def on_edit(scene: Scene, depsgraph: Depsgraph, changes: Changes) -> None:
    for camera in roles.cached("ORBIT", scene):
        if _may_wire(camera):
            origins.follow(camera, depsgraph, changes)
        watch = _watch(camera)
        if not jobs.is_running():
            watch.is_doubtful |= watch.is_opaque or not watch.weighted.isdisjoint(changes.geometry)
        if (
            watch.timing != _timing(scene)
            or "COLLECTION" in changes.types
            or camera.session_uid in changes.touched
            or not watch.uids.isdisjoint(changes.touched)
        ):
            watch.timing = _timing(scene)
            changed(camera)


def verify(scene: Scene) -> None:
    for camera in roles.find("ORBIT", scene):
        _settle_doubt(camera)
        changed(camera)


def forget() -> None:
    _watches.clear()
    origins.forget()
