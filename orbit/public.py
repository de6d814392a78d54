"""The orbit camera's part of `api`."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, cast

import bpy
from bpy.types import Collection, Object, Scene, TimelineMarker
from mathutils import Vector
from numpy.typing import ArrayLike

from ..common import progress
from ..common.blender import arguments, current, roles
from ..common.maths import arrays
from ..common.maths.view import View
from . import baking, controls, cuts, handling, posing, scene_range, update_handlers
from .rig import anchoring, optics, spin, subject
from .settings import OrbitSettings, frame_range, settings_of
from .solve import fitting, solver

__all__ = ["Rig", "orbit"]


class Rig:
    """An orbit camera. All its state is on the camera object."""

    def __init__(self, camera: Object) -> None:
        if roles.role_of(arguments.existing_object("camera", camera)) != "ORBIT":
            raise ValueError(f"camera '{camera.name}' is not an orbit camera")
        self.camera = camera

    @property
    def settings(self) -> OrbitSettings:
        return settings_of(arguments.existing_object("camera", self.camera))

    def update(self) -> None:
        """Solve the shot now, where an edit would have it solved a moment later."""
        update_handlers.update(self._editable())

    def fit(self, *, from_all_sides: bool = False) -> float:
        """Set the distance at which the subject stays in the picture over the whole shot."""
        camera = self._tracking()
        scene = update_handlers.scene_of(camera)
        update_handlers.retargeted(camera)
        fitted = 0.2 if solver.needs_curves(camera) else 1
        with progress.part(0, fitted):
            self.settings.distance = fitting.distance(camera, scene, from_all_sides=from_all_sides)
        optics.fit_orthographic(controls.data_of(camera), self.settings.distance)
        with progress.part(fitted, 1):
            self.update()
        return self.settings.distance

    def set_pivot(self, point: ArrayLike) -> None:
        """Pan the centre to a point in world space, on the current frame. The eye stays put."""
        camera, pivot = self._tracking(), _point("point", point)
        eye, centre = posing.eye_and_centre(camera)
        posing.move_centre(camera, pivot - centre)
        posing.move_eye(camera, eye)

    def pan_by(self, step: ArrayLike) -> None:
        """Move centre and camera by a step in world space, on the current frame."""
        posing.move_centre(self._tracking(), _point("step", step))

    def match_view(self, view: View) -> None:
        """Bring the camera to a view's eye, on the current frame. It still looks at the centre."""
        if not isinstance(view, View):
            raise TypeError(f"view must be a View, not {type(view).__name__}")
        camera = self._tracking()
        eye = view.eye
        if not view.is_perspective:  # it has no eye, so show as much as it does
            width = optics.sensor(controls.data_of(camera), update_handlers.scene_of(camera))[0]
            distance = 2 / view.projection[0, 0] * self.settings.lens / width
            eye = posing.eye_and_centre(camera)[1][:] - view.forward * distance
        posing.move_eye(camera, _point("view", eye))

    def cut_here(self, frame: int | None = None) -> TimelineMarker:
        """Bind the camera to a marker, so that the scene cuts to it on this or the current frame.

        The frames before keep the camera that they had.
        """
        camera = arguments.existing_object("camera", self.camera)
        scene = update_handlers.scene_of(camera)
        frame = scene.frame_current if frame is None else frame
        if isinstance(frame, bool) or not isinstance(frame, Integral):
            raise TypeError(f"frame must be a whole number, not {type(frame).__name__}")
        if abs(frame) > arguments.LAST_FRAME:
            raise ValueError(f"frame must be within ±{arguments.LAST_FRAME:,}")
        if not scene.is_editable:
            raise ValueError(f"scene '{scene.name}' is linked from another file")
        previous = _successor(camera, scene) if scene.camera == camera else scene.camera
        return cuts.add(camera, scene, int(frame), previous)

    def bake(self) -> Object:
        """Add a plain camera with a key on each frame of the shot. The rig stays as it is."""
        camera = arguments.existing_object("camera", self.camera)
        solver.refuse_long(*frame_range(camera))
        with progress.part(0, 0.1):
            update_handlers.refresh(camera)
        with progress.part(0.1, 1):
            return baking.bake(camera, update_handlers.scene_of(camera))

    def remove(self) -> None:
        """Delete the camera and all that was made for it. The scene gets its old camera back."""
        camera = self._editable()
        for scene in bpy.data.scenes:
            cuts.remove(camera, scene)
            if scene.camera == camera:
                scene.camera = _successor(camera, scene)
        _delete(camera)

    def _editable(self) -> Object:
        camera = arguments.editable_object("camera", self.camera)
        if not roles.may_change(camera):
            raise ValueError(f"camera '{camera.name}' is a library override. Make it local first")
        if anchoring.awaits_edit(camera):
            raise ValueError(f"the bone that '{camera.name}' tracks has changed. Leave Edit mode")
        return camera

    def _tracking(self) -> Object:
        if not anchoring.anchors(self._editable()):
            raise ValueError(f"camera '{self.camera.name}' has no target")
        return self.camera


def orbit(target: Object | Collection | Iterable[Object], **settings: Any) -> Rig:
    """Add a camera that orbits an object, a bone or a group, and make it the scene's camera.

    Each keyword is a setting of the same name. Without `distance`, the subject is framed.
    """
    scene = current.scene()
    values: dict[str, Any] = {"frame_start": scene.frame_start, "frame_end": scene.frame_end}
    given = arguments.checked(OrbitSettings, settings)
    has_range = not given.keys().isdisjoint(values)
    if has_range and given.get("use_scene_range"):
        raise ValueError("use_scene_range cannot go with frame_start or frame_end")
    values |= {"use_scene_range": not has_range} | given
    first, *others = _targets(target, scene)
    values["target"] = first
    # No setting can point at the Scene Collection, so its objects count as a list.
    if isinstance(target, Collection) and not target.is_embedded_data:
        values["group"], others = target, []
    _check(values, scene)

    camera = bpy.data.objects.new("Orbit Camera", bpy.data.cameras.new("Orbit Camera"))
    try:
        scene.collection.objects.link(camera)
        roles.mark(camera, "ORBIT")
        rig = Rig(camera)
        arguments.assign(rig.settings, values)
        for obj in others:
            rig.settings.members.add().object = obj
        if rig.settings.spin_subject and (problem := spin.obstacle(camera, scene)):
            raise ValueError(f"spin_subject: {problem}")
        scene_range.remember(camera, scene)
        update_handlers.changed(camera)
        if "distance" in values:
            rig.update()
        else:
            rig.fit(from_all_sides=True)
    except BaseException:
        _delete(camera)
        raise
    # The constraints override this pose. The camera falls back on it if its target is lost.
    camera.matrix_basis = camera.matrix_world
    cast(Any, camera).lock_scale = True, True, True
    handling.remember(camera)
    data = controls.data_of(camera)
    data.display_size = rig.settings.distance / 10
    rig.settings.previous_camera = scene.camera.name if scene.camera else ""
    scene.camera = camera
    return rig


def _point(name: str, value: ArrayLike) -> Vector:
    point = arrays.numbers(name, value)
    if point.shape != (3,):
        raise ValueError(f"{name} must be three numbers")
    return Vector(point.tolist())


def _successor(camera: Object, scene: Scene) -> Object | None:
    """The camera that the scene had before, or any other if that has been renamed."""
    name = settings_of(camera).previous_camera
    others = [obj for obj in scene.objects if obj.type == "CAMERA" and obj != camera]
    return min(others, key=lambda obj: obj.name != name) if name and others else None


def _targets(target: Any, scene: Scene) -> list[Object]:
    if isinstance(target, Collection):
        objects = [obj for obj in target.all_objects if subject.can_join(obj)]
        objects.sort(key=lambda obj: not subject.has_shape(obj))
    else:
        objects = list(target) if isinstance(target, list | tuple) else [target]
    if not objects:
        raise ValueError("target has no objects in it")
    return _in_scene("target", objects, scene)


def _in_scene(name: str, values: list[Any], scene: Scene) -> list[Object]:
    present = set(scene.objects)
    for value in values:
        if arguments.existing_object(name, value) not in present:
            raise ValueError(f"{name} '{value.name}' is not in the scene")
    return list(dict.fromkeys(values))


def _check(values: dict[str, Any], scene: Scene) -> None:
    if not scene.is_editable:
        raise ValueError(f"scene '{scene.name}' is linked from another file")
    if values["frame_end"] < values["frame_start"]:
        raise ValueError("frame_end must not be before frame_start")
    if values.get("damping") or values.get("avoid"):
        solver.refuse_long(values["frame_start"], values["frame_end"])
    if "second_target" in values:
        _in_scene("second_target", [values["second_target"]], scene)
    for prefix in anchoring.PREFIXES:
        obj, bone = values.get(f"{prefix}target"), values.get(f"{prefix}bone")
        if bone and not (obj and anchoring.has_bone(obj, bone)):
            owner = f"'{obj.name}'" if obj else "a second_target"
            raise ValueError(f"{prefix}bone '{bone}' is not a bone of {owner}")


def _delete(camera: Object) -> None:
    update_handlers.release(camera)
    data = controls.data_of(camera)
    actions = {item.animation_data.action for item in (camera, data) if item.animation_data}
    bpy.data.objects.remove(camera)
    if not data.users:
        bpy.data.cameras.remove(data)
    for action in actions:
        if action and not action.users:
            bpy.data.actions.remove(action)
    roles.forget()
