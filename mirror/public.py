"""Makes and removes mirrors."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ..common.blender import arguments, curves, roles
from ..common.maths.arrays import Bools, Floats
from . import faces as chosen_faces
from . import facing, first_preset, flat_part
from .maths import flat
from .render import data as render
from .settings import FINISH, MirrorSettings, preset_values, settings_of

__all__ = ["Mirror", "mirror"]


class Mirror:
    """An object that reflects. `notes` holds what making it had to tell the user."""

    def __init__(self, obj: Object) -> None:
        self.object = obj
        self.notes: list[str] = []

    @property
    def settings(self) -> MirrorSettings:
        return settings_of(self._checked())

    @property
    def plane(self) -> Floats | None:
        """(normal, offset) in world space, or None while the mesh has no flat part."""
        obj, depsgraph = self._checked(), bpy.context.evaluated_depsgraph_get()
        found = flat_part.evaluated_faces(obj, depsgraph)
        matrix = np.array(obj.evaluated_get(depsgraph).matrix_world)
        return flat.transform_plane(matrix, found.plane) if found else None

    def remove(self) -> None:
        """Make the object what it was before."""
        obj = arguments.editable_object("mirror", self._checked())
        render.remove(obj)
        chosen_faces.unmark(obj)
        _remove_animation(obj)
        obj.property_unset("perilune_mirror")
        roles.unmark(obj)
        obj.update_tag()

    def _checked(self) -> Object:
        obj = arguments.existing_object("mirror", self.object)
        if roles.role_of(obj) != "MIRROR":
            raise ValueError(f"'{obj.name}' is not a mirror")
        return obj


def mirror(obj: Object, *, faces: str = "AUTO", **settings: Any) -> Mirror:
    """Make a flat part of a mesh reflect, or change a mirror. Any setting may be a keyword.

    `faces` is "SELECTED", "LARGEST" for the largest flat part, or "AUTO". That takes the selected
    faces in Edit mode. In Object mode a mirror keeps its faces, and any other mesh goes by its
    selection only if that is flat and not the whole mesh.

    With no preset and no setting of the finish, a new mirror gets the preset that suits it.
    """
    obj = arguments.editable_object("obj", obj, "MESH")
    values = arguments.checked(MirrorSettings, settings)
    values = _with_preset(values)
    arguments.choice("faces", faces, ("AUTO", "SELECTED", "LARGEST"))
    role = roles.role_of(obj)
    if role not in (None, "MIRROR"):
        raise ValueError(f"obj '{obj.name}' is a crater set. Choose its ground")
    if flat_part.has_ocean(obj):
        raise ValueError(
            f"obj '{obj.name}' has an Ocean modifier, so it has no flat part. "
            "Use a flat mesh, with the waves in its material's bump"
        )

    if role is None or faces != "AUTO" or obj.mode == "EDIT":
        depsgraph = flat_part.depsgraph_for(obj)  # brings the object's matrix up to date
        towards = facing.first(obj)
        chosen = _chosen(obj, faces, towards)
        with flat_part.mesh_of(obj, depsgraph) as evaluated:
            # Faces are chosen before the modifiers, and the largest part is found after them.
            mesh: Any = evaluated if chosen is None else obj.data
            found = _required_flat_part(obj, mesh, towards, chosen)
            if role is None and "use_material" not in values:
                values |= preset_values(first_preset.of(obj, depsgraph, mesh, found))
        roles.mark(obj, "MIRROR")
        chosen_faces.unmark(obj)
        if chosen is not None:
            chosen_faces.mark(obj, chosen)
        values |= {"facing": towards.tolist(), "facing_face": (0, 0)}
    arguments.assign(settings_of(obj), values)
    obj.update_tag()
    made = Mirror(obj)
    if role is None:
        made.notes = render.make(obj)
    else:
        render.sync(obj)
    if role or values.keys() & {"include", "exclude"}:
        render.follow_visibility()
    return made


def _with_preset(values: dict[str, Any]) -> dict[str, Any]:
    """The settings that the keywords stand for."""
    preset, finish = values.pop("preset", None), [name for name in FINISH if name in values]
    if preset == "MATERIAL" and finish:
        raise ValueError(f"{finish[0]} has no effect with the preset MATERIAL. Edit the material")
    return preset_values(preset or "CUSTOM") | values if preset or finish else values


def _remove_animation(obj: Any) -> None:
    """Delete the settings' keys and drivers, and an action that held nothing else."""
    animation = obj.animation_data
    action = animation and animation.action
    # An action that a duplicate shares still animates that one's mirror.
    is_own = action and action.is_editable and action.users - action.use_fake_user == 1
    lists = [*(curves.lists_of(obj) if is_own else ()), animation and animation.drivers]
    ours = [
        (listed, curve)
        for listed in lists
        for curve in listed or ()
        if curve.data_path.startswith("perilune_mirror.")
    ]
    for listed, curve in ours:
        listed.remove(curve)
    if ours and is_own and len(action.slots) == 1 and not any(curves.lists_of(obj)):
        bpy.data.actions.remove(action)


def _chosen(obj: Object, faces: str, towards: Floats) -> Bools | None:
    """The faces to mark, or None for the largest flat part."""
    mesh: Any = obj.data
    if faces == "LARGEST":
        return None
    selected = chosen_faces.selected(obj)
    if faces == "SELECTED" and not selected.any():
        raise ValueError(f"obj '{obj.name}' has no selected faces")
    if selected.all() or not selected.any():
        return None
    found = flat_part.find(obj, mesh, towards, selected)
    if faces == "AUTO" and obj.mode != "EDIT":
        return selected if found and found.share > 0.999 and mesh.is_editable else None
    if found is None:
        raise ValueError(f"the selected faces of '{obj.name}' have no flat part")
    if not mesh.is_editable:
        raise ValueError(f"the mesh of '{obj.name}' is linked, so its faces cannot be chosen")
    return selected


def _required_flat_part(
    obj: Object, mesh: Mesh, towards: Floats, chosen: Bools | None
) -> flat_part.ReflectingFaces:
    if not mesh.polygons:
        raise ValueError(f"obj '{obj.name}' has no faces")
    found = flat_part.find(obj, mesh, towards, chosen)
    if found is None:
        raise ValueError(
            f"obj '{obj.name}' has no flat part. To use a small one, select its faces in Edit mode"
        )
    return found
