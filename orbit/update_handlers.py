"""Keeps each rig's drivers and solved curves up to date as the file changes."""

from contextlib import closing, suppress
from dataclasses import dataclass, field

from bpy.types import ID, Depsgraph, Object, Scene

from ..common import progress
from ..common.blender import current, curves, jobs, roles, sampling, state, threads
from ..common.blender.changes import Changes
from ..common.blender.dependencies import Inputs
from ..common.blender.rig_paths import reads_rig
from . import controls, handling, migration, scene_range
from .rig import anchoring, drivers, jolts, optics, origins, pan, solved, spin, subject
from .settings import LOCKS, settings_of
from .solve import obstacles, solver

_SETTINGS = ("bone", "second_bone", "follow", "frame_start", "frame_end", "spin_subject")
_SHAKE_SETTINGS = ("shake_speed", "shake_seed")
_CURVE_SETTINGS = ("turns", "ease", "hold", "damping", "avoid_time", "auto_clip", *LOCKS)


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
    impacts, known = jolts.impacts(camera, scene), _state_of(camera)
    if with_camera:
        values += [getattr(settings, name) for name in _SHAKE_SETTINGS]
    if with_camera or impacts or solver.needs_curves(camera):
        roots += [camera, *obstacles.objects_of(camera, scene)]
        values += [getattr(settings, name) for name in _CURVE_SETTINGS]
        values += [_timing(scene), *controls.unkeyed_values(camera)]
    inputs = Inputs(roots, scene=scene, posed=[craters.ground for craters in impacts])
    inputs.add((*values, *jolts.checksums(impacts)))
    if controls.in_use(camera, "jolt"):
        known.uids |= {obj.session_uid for obj in roles.find("CRATERS", scene)}
    if settings.spin_subject:
        known.uids |= {rig.session_uid for rig in spin.rigs()}
    known.uids |= inputs.uids.keys()
    known.is_opaque, known.weighted = inputs.is_opaque, inputs.weighted
    return inputs.signature()


def _saved_signature(camera: Object, inputs: str) -> str:
    """The signature that is saved. It lists the solved curves, since the user may delete them."""
    return " ".join([inputs, *solved.kinds(camera), *["jolt"] * jolts.has(camera)])


def changed(camera: Object) -> None:
    """Bring the live rig up to date now, and the solve once the edit has ended."""
    _state_of(camera).edits += 1
    # Wait while a render or bake reads the data. A call from that thread itself is safe: it comes
    # from a handler of the user's, which the thread waits for.
    if threads.is_main() and threads.is_busy():
        jobs.request_for(camera, "Orbit", changed, jobs.Need.ALL)
    elif _may_edit(camera):
        scene_range.listen()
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
        sampling.run(_measure(camera, scene_of(camera), at_once=True))
        solver.store_initial_states(camera, scene_of(camera))
    changed(camera)


def range_chosen(camera: Object) -> None:
    if settings_of(camera).use_scene_range and not threads.is_busy():
        scene_range.copy(camera, scene_of(camera))
    changed(camera)


def _measure(camera: Object, scene: Scene, *, at_once: bool) -> jobs.Steps:
    """What the solve builds on: Pan's axes and the turntable's."""
    if anchoring.anchors(camera):
        spin.sync(camera, scene)
        with progress.part(0, 0):
            pan.measure(camera, scene)
        if settings_of(camera).turntable:
            solver.store_initial_states(camera, scene)
            yield from progress.part_in_steps(0, 0, spin.measure(camera, scene, at_once=at_once))


def _solve(camera: Object, scene: Scene, *, at_once: bool) -> jobs.Steps:
    yield from _measure(camera, scene, at_once=at_once)
    known = _state_of(camera)
    if known.solving and settings_of(camera).turntable:  # its axis is one of the inputs
        known.solving = signature(camera, scene)
    yield from solver.solve(camera, scene, at_once=at_once)
    if jolts.has(camera) or controls.in_use(camera, "jolt"):
        yield from progress.part_in_steps(1, 1, jolts.solve(camera, scene, at_once=at_once))
        drivers.sync(camera, scene)


def update(camera: Object) -> None:
    threads.refuse_while_busy()
    scene = scene_of(camera)
    if migration.is_due(camera):
        _adopt(camera)
    changed(camera)
    jobs.cancel(_job(camera))
    sampling.run(_solve(camera, scene, at_once=True))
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
    spin.release(camera)
    _states().pop(camera.session_uid, None)


def _expire_if_unsure(camera: Object) -> None:
    """The result is about to be used, so force a solve if an unseen input may have changed."""
    known = _state_of(camera)
    if known.may_be_stale and solver.needs_curves(camera):
        known.must_solve, known.solving = True, ""


def _may_edit(camera: Object) -> bool:
    return roles.may_change(camera) and not (
        anchoring.awaits_edit(camera) or migration.is_due(camera)
    )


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
            with closing(_solve(camera, scene, at_once=at_once)) as steps:
                for _ in steps:
                    yield
                    if not camera.users_collection:
                        return
            wanted = known.solving or wanted
        finally:
            known.solving = ""
        settings.signature = _saved_signature(camera, wanted)
        known.must_solve = False
        known.edits += 1


def on_edit(scene: Scene, depsgraph: Depsgraph, changes: Changes) -> None:
    timing, edited = _timing(scene), changes.touched
    if is_regrouped := "COLLECTION" in changes.types:
        spin.clear_abandoned()
        # Blender then reports every object in the scene, as changed in its shading alone.
        edited = (edited - changes.shading) | changes.transform | changes.geometry
    for camera in roles.cached("ORBIT", scene):
        known, settings = _state_of(camera), settings_of(camera)
        if not jobs.is_running():
            known.may_be_stale |= known.is_opaque or not known.weighted.isdisjoint(changes.geometry)
        own = (camera, settings.target, settings.second_target)
        if (
            known.timing != timing
            or (is_regrouped and settings.spin_subject)
            or any(obj and obj.session_uid in edited for obj in own)
            or not known.uids.isdisjoint(edited)
        ):
            known.timing = timing
            if _may_edit(camera):
                handling.follow(camera, scene, depsgraph, changes)
                origins.follow(camera, depsgraph, changes)
            elif migration.is_due(camera) and roles.may_change(camera):  # as after Make Local
                jobs.request_for(camera, "Orbit", _adopt, jobs.Need.ALL)
            changed(camera)
        elif is_regrouped and roles.may_change(camera):  # only the solve can depend on that
            known.edits += 1
            _request(camera)


def on_load(scene: Scene) -> None:
    for camera in roles.find("ORBIT", scene):
        _adopt(camera)


def on_import(blocks: set[ID]) -> None:
    for block in blocks:
        if isinstance(block, Object) and roles.role_of(block) == "ORBIT":
            _adopt(block)


def _adopt(camera: Object) -> None:
    """Take on a rig from a file, where it may have been edited without us."""
    if not roles.may_change(camera):
        return
    scene = scene_of(camera)
    handling.remember(camera)
    scene_range.remember(camera, scene)
    if migration.is_due(camera):
        _make_data_single_user(camera)
        migration.upgrade(camera, scene)
        drivers.sync(camera, scene)
        # Today's solve would find another way round the obstacles, so it waits for an edit.
        if settings_of(camera).avoid:
            settings_of(camera).signature = _saved_signature(camera, signature(camera, scene))


def verify(scene: Scene) -> None:
    spin.clear_abandoned()
    for camera in roles.find("ORBIT", scene):
        if migration.is_due(camera):
            _adopt(camera)
        if _may_edit(camera) and not threads.is_busy():
            handling.catch_up(camera, scene)
        _expire_if_unsure(camera)
        changed(camera)
