"""Keeps each rig's drivers and solved curves up to date as the file changes."""

from contextlib import closing, suppress
from dataclasses import dataclass, field

from bpy.types import Depsgraph, Object, Scene

from ..common.blender import current, curves, jobs, roles, sampling, state, threads
from ..common.blender.changes import Changes
from ..common.blender.dependencies import Inputs
from ..common.blender.rig_paths import reads_rig
from . import controls
from .rig import anchoring, drivers, optics, origins, solved, subject
from .settings import LOCKS, settings_of
from .solve import obstacles, solver

_SETTINGS = ("bone", "second_bone", "follow", "frame_start", "frame_end")
_CURVE_SETTINGS = ("turns", "damping", "avoid_time", "auto_clip", *LOCKS)


@dataclass
class _RigState:
    """What is known about one rig at run time."""

    # The `session_uid`s of all that the rig depended on when it was last looked at.
    uids: set[int] = field(default_factory=set)
    timing: tuple[float, ...] = ()
    # The signature that a solve is under way for.
    solving: str = ""
    # Counts the edits that may have moved the camera's path.
    edits: int = 0
    # Inputs that a signature cannot hold: code, files or simulations, and these objects' weights.
    is_opaque: bool = False
    weighted: set[int] = field(default_factory=set)
    # Whether an edit since the last solve may have changed those. Most have not, so the solve is
    # repeated only when its result is about to be used, and then `must_solve` is set.
    may_be_stale: bool = False
    must_solve: bool = False


# By the camera's `session_uid`.
_states: state.Slot[dict[int, _RigState]] = state.Slot(dict)


def _state_of(camera: Object) -> _RigState:
    return _states().setdefault(camera.session_uid, _RigState())


def _job(camera: Object) -> tuple[str, int]:
    return "orbit", camera.session_uid


def scene_of(camera: Object) -> Scene:
    scenes = camera.users_scene
    return current.scene() if current.scene() in scenes or not scenes else scenes[0]


def share_solved(camera: Object) -> float | None:
    """How far the solve has come, or None if none is waiting."""
    return jobs.share_done(_job(camera)) if solver.needs_curves(camera) else None


def edits(camera: Object) -> int:
    return _state_of(camera).edits


def _timing(scene: Scene) -> tuple[float, ...]:
    render = scene.render
    shape = render.resolution_x * render.pixel_aspect_x / render.pixel_aspect_y
    return render.fps / render.fps_base, round(shape / render.resolution_y, 4)


def signature(camera: Object, scene: Scene, *, with_camera: bool = False) -> str:
    """Changes whenever the solve's result may; `with_camera`, whenever the camera's path may."""
    settings = settings_of(camera)
    targets = subject.targets(camera)
    roots = [*targets, *subject.parts(targets, scene)]
    values = [getattr(settings, name) for name in _SETTINGS]
    if with_camera or solver.needs_curves(camera):
        roots += [camera, *obstacles.objects_of(camera, scene)]
        values += [getattr(settings, name) for name in _CURVE_SETTINGS]
        values += [_timing(scene), *controls.unkeyed_values(camera)]
    inputs = Inputs(roots, scene=scene)
    inputs.add(tuple(values))
    known = _state_of(camera)
    known.uids |= inputs.uids.keys()
    known.is_opaque, known.weighted = inputs.is_opaque, inputs.weighted
    return inputs.signature()


def _saved_signature(camera: Object, inputs: str) -> str:
    """The signature that is saved. It lists the solved curves, since the user may delete them."""
    return " ".join([inputs, *solved.kinds(camera)])


def changed(camera: Object) -> None:
    """Bring the live rig up to date now, and the solve once the edit has ended."""
    _state_of(camera).edits += 1
    # Wait while a render or bake reads the data. A call from that thread itself is safe: it comes
    # from a handler of the user's, which the thread waits for.
    if threads.is_main() and threads.is_busy():
        jobs.request_for(camera, "Orbit", changed, jobs.Need.ALL)
    elif _may_edit(camera):
        _make_data_single_user(camera)
        origins.remember(camera)
        drivers.follow_renamed_bones(camera)
        if solved.kinds(camera) and not solver.needs_curves(camera):
            solved.store(camera, 0, {})
        drivers.sync(camera, scene_of(camera))
        _request(camera)


def retargeted(camera: Object) -> None:
    if threads.is_busy():
        jobs.request_for(camera, "Orbit", retargeted, jobs.Need.ALL)
    elif _may_edit(camera) and anchoring.anchors(camera):
        _make_data_single_user(camera)
        solver.store_initial_states(camera, scene_of(camera))
    changed(camera)


def update(camera: Object) -> None:
    threads.refuse_while_busy()
    scene = scene_of(camera)
    changed(camera)
    jobs.cancel(_job(camera))
    sampling.run(solver.solve(camera, scene, at_once=True))
    settings_of(camera).signature = _saved_signature(camera, signature(camera, scene))
    current.depsgraph_of(scene)  # report the solve's own writes now, before the flags are cleared
    _state_of(camera).may_be_stale = _state_of(camera).must_solve = False


def refresh(camera: Object) -> None:
    """Solve now, if anything has changed."""
    threads.refuse_while_busy()
    if roles.may_change(camera):
        current.depsgraph_of(scene_of(camera))
        _expire_if_unsure(camera)
        changed(camera)
        jobs.cancel(_job(camera))
        sampling.run(_solve_if_stale(camera, _state_of(camera), at_once=True))


def release(camera: Object) -> None:
    """Call before a rig is deleted."""
    jobs.cancel(_job(camera))
    _states().pop(camera.session_uid, None)


def _expire_if_unsure(camera: Object) -> None:
    """The result is about to be used, so force a solve if an unseen input may have changed."""
    known = _state_of(camera)
    if known.may_be_stale and solver.needs_curves(camera):
        known.must_solve, known.solving = True, ""


def _may_edit(camera: Object) -> bool:
    return roles.may_change(camera) and not anchoring.awaits_edit(camera)


def _make_data_single_user(camera: Object) -> None:
    """Give a linked duplicate its own camera data, since the shared drivers read the original."""
    data = controls.data_of(camera)
    shared = curves.drivers(data) if data.users > 1 else ()
    sources = {c.driver.variables[0].targets[0].id for c in shared if reads_rig(c)}
    if any(getattr(obj, "data", None) == data for obj in sources - {camera}):
        camera.data = optics.copy_of(data)


def _request(camera: Object) -> None:
    known = _state_of(camera)
    # Sampling itself can look like an edit. That must not start a long solve over and over.
    if known.solving and known.solving == signature(camera, scene_of(camera)):
        return
    jobs.request(_job(camera), "Orbit", lambda: _solve_if_stale(camera, known), jobs.Need.ALL)


def _solve_if_stale(camera: Object, known: _RigState, *, at_once: bool = False) -> jobs.Steps:
    # Whatever was deleted between two steps, the edit that follows asks for a new solve.
    with suppress(ReferenceError):
        scene, settings = scene_of(camera), settings_of(camera)
        wanted = signature(camera, scene)
        is_solved = _saved_signature(camera, wanted) == settings.signature and not known.must_solve
        if is_solved or solver.is_too_long(camera) or not _may_edit(camera):
            return
        known.solving, known.may_be_stale = wanted, False
        try:
            with closing(solver.solve(camera, scene, at_once=at_once)) as steps:
                for _ in steps:
                    yield
                    if not camera.users_collection:
                        return
        finally:
            known.solving = ""
        settings.signature = _saved_signature(camera, wanted)
        known.must_solve = False
        known.edits += 1


def on_edit(scene: Scene, depsgraph: Depsgraph, changes: Changes) -> None:
    for camera in roles.cached("ORBIT", scene):
        if _may_edit(camera):
            origins.follow(camera, depsgraph, changes)
        known = _state_of(camera)
        if not jobs.is_running():
            known.may_be_stale |= known.is_opaque or not known.weighted.isdisjoint(changes.geometry)
        if (
            known.timing != _timing(scene)
            or "COLLECTION" in changes.types
            or camera.session_uid in changes.touched
            or not known.uids.isdisjoint(changes.touched)
        ):
            known.timing = _timing(scene)
            changed(camera)


def verify(scene: Scene) -> None:
    for camera in roles.find("ORBIT", scene):
        _expire_if_unsure(camera)
        changed(camera)
