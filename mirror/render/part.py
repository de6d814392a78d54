"""What a mirror's render data listens to."""

from bpy.types import ID, Depsgraph, Scene

from ...common.blender import jobs, roles
from ...common.blender.changes import Changes
from ...common.blender.part import Part
from ...common.nodes import owned
from .. import settings
from . import data, preview, ray_tracing, ray_visibility


def _on_edit(scene: Scene, depsgraph: Depsgraph, changes: Changes) -> None:
    mirrors = roles.cached("MIRROR", scene)
    for obj in filter(roles.may_change, mirrors):
        data.on_edit(obj, depsgraph, changes)
    if "COLLECTION" in changes.types:
        _tidy_later()
        # The viewport obeys the switches, so they cannot wait.
        if any(it.include or it.exclude for it in map(settings.settings_of, mirrors)):
            data.follow_visibility()
    elif mirrors and "OBJECT" in changes.types:
        jobs.request(data.follow_visibility, "Tidy", data.follow_visibility, jobs.Need.RENDER)


def _verify(scene: Scene) -> None:
    for obj in filter(roles.may_change, roles.cached("MIRROR", scene)):
        data.verify(obj)
    preview.check()
    _tidy_later()


def _on_import(imported: set[ID]) -> None:
    """A mirror, or an object that one has left out, comes as its own file had it."""
    if any(map(ray_visibility.is_switched, imported)):
        _tidy_later()
    if roles.find("MIRROR"):
        preview.check_afresh()


def _tidy_later() -> None:
    jobs.request(_tidy, "Tidy", _tidy, jobs.Need.ALL)


def _tidy() -> None:
    """Catch up with mirrors that came or went like any other object."""
    data.tidy(roles.find("MIRROR"))
    owned.sweep()


settings.changed.connect(data.sync)
settings.collections_changed.connect(lambda _mirror: data.follow_visibility())

PART = Part(
    properties=(ray_visibility.PROPERTY,),
    overlays=(preview.check,),
    on_edit=_on_edit,
    verify=_verify,
    on_load=ray_tracing.accept,
    on_import=_on_import,
)
