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
    for obj in roles.cached("CRATERS", scene):
        related = {block.session_uid for block in (obj, obj.parent) if block}
        if related & changes.touched or changes.types & _CONCERNS:
            updates.request(obj)


def _verify(scene: Scene) -> None:
    updates.tidy_later()
    for obj in roles.cached("CRATERS", scene):
        updates.request(obj)


signals.appearance_changed.connect(updates.request)

PART = Part(on_edit=_on_edit, verify=_verify)
