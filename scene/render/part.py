"""What the render data listens to."""

from bpy.types import Depsgraph, Scene

from .. import jobs, roles
from ..changes import Changes
from ..part import Part
from . import craters, mirrors, owned, ray_tracing, suns


def _on_edit(scene: Scene, depsgraph: Depsgraph, changes: Changes) -> None:
    for obj in filter(roles.may_change, roles.cached("MIRROR", scene)):
        mirrors.on_edit(obj, depsgraph, changes)
    for obj in filter(roles.may_change, roles.cached("CRATERS", scene)):
        craters.on_edit(obj, changes)
    if "COLLECTION" in changes.types:
        _tidy_later()


def _verify(scene: Scene) -> None:
    for obj in filter(roles.may_change, roles.cached("MIRROR", scene)):
        mirrors.verify(obj)
    for obj in filter(roles.may_change, roles.cached("CRATERS", scene)):
        craters.refit_later(obj)
    _tidy_later()


def _tidy_later() -> None:
    jobs.request(_tidy, "Tidy", _tidy, jobs.Need.ALL)


def _tidy() -> None:
    """Catch up with mirrors and crater sets that came or went like any other object."""
    mirrors.tidy(roles.find("MIRROR"))
    craters.tidy(roles.find("CRATERS"))
    owned.sweep()


PART = Part(on_edit=_on_edit, verify=_verify, on_load=ray_tracing.accept, on_import=suns.leave_out)
