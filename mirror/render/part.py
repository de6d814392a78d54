"""What a mirror's render data listens to."""

from bpy.types import Depsgraph, Scene

from ...common.blender import jobs, roles
from ...common.blender.changes import Changes
from ...common.blender.part import Part
from ...common.nodes import owned
from .. import settings
from . import modifier, ray_tracing


def _on_edit(scene: Scene, depsgraph: Depsgraph, changes: Changes) -> None:
    for obj in filter(roles.may_change, roles.cached("MIRROR", scene)):
        modifier.on_edit(obj, depsgraph, changes)
    if "COLLECTION" in changes.types:
        _tidy_later()


def _verify(scene: Scene) -> None:
    for obj in filter(roles.may_change, roles.cached("MIRROR", scene)):
        modifier.verify(obj)
    _tidy_later()


def _tidy_later() -> None:
    jobs.request(_tidy, "Tidy", _tidy, jobs.Need.ALL)


def _tidy() -> None:
    """Catch up with mirrors that came or went like any other object."""
    modifier.tidy(roles.find("MIRROR"))
    owned.sweep()


settings.changed.connect(modifier.sync)

PART = Part(on_edit=_on_edit, verify=_verify, on_load=ray_tracing.accept)
