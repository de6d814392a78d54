"""What rocks listen to."""

from bpy.types import Depsgraph, Scene

from ...common.blender import roles
from ...common.blender.changes import Changes
from ...common.blender.part import Part
from .. import signals
from . import updates

# The craters and the camera's path arrive as tables of a node tree.
_CONCERNS = {"COLLECTION", "MATERIAL", "NODETREE", "SCENE"}


def _on_edit(scene: Scene, _depsgraph: Depsgraph, changes: Changes) -> None:
    if "COLLECTION" in changes.types:
        updates.tidy_later()
    sets = roles.cached("CRATERS", scene)
    if not changes.types & _CONCERNS:
        sets = [
            obj
            for obj in sets
            if any(it and it.session_uid in changes.touched for it in (obj, obj.parent))
        ]
    updates.request(*sets)


def _verify(scene: Scene) -> None:
    updates.tidy_later()
    updates.request(*roles.cached("CRATERS", scene))


signals.appearance_changed.connect(updates.request)

PART = Part(on_edit=_on_edit, verify=_verify)
