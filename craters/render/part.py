"""What the craters' render data listens to."""

from bpy.types import Depsgraph, Scene

from ...common.blender import jobs, roles
from ...common.blender.changes import Changes
from ...common.blender.part import Part
from ...common.nodes import owned
from . import clock, updates


def _on_edit(scene: Scene, _depsgraph: Depsgraph, changes: Changes) -> None:
    for obj in filter(roles.may_change, roles.cached("CRATERS", scene)):
        updates.on_edit(obj, changes)
    if "COLLECTION" in changes.types:
        _tidy_later()


def _verify(scene: Scene) -> None:
    for obj in filter(roles.may_change, roles.cached("CRATERS", scene)):
        updates.update_later(obj, is_final=True)
    _tidy_later()


def _tidy_later() -> None:
    jobs.request(_tidy, "Tidy", _tidy, jobs.Need.ALL)


def _tidy() -> None:
    """Catch up with crater sets that came or went like any other object."""
    updates.tidy(roles.find("CRATERS"))
    owned.sweep()


PART = Part(on_edit=_on_edit, verify=_verify, before_output=clock.start)
