"""What crater sets register and listen to."""

from bpy.props import PointerProperty
from bpy.types import Depsgraph, Object, Scene

from .. import roles
from ..changes import Changes
from ..part import Part
from . import ground, mishaps, scattering, store
from .settings import CraterSettings


def _on_edit(scene: Scene, _depsgraph: Depsgraph, changes: Changes) -> None:
    for obj in roles.cached("CRATERS", scene):
        if obj.session_uid in changes.transform:
            mishaps.restore_parent(obj)
        is_rewritten = bool(obj.data and obj.data.session_uid in changes.geometry)
        mishaps.notice(obj, is_rewritten=is_rewritten)
        is_edited = is_rewritten and store.notice_edit(obj)
        parent = store.ground_of(obj)
        if not parent or ground.is_being_read(parent):
            continue
        # A set that moves without its ground has been given another, or an offset.
        if (
            is_edited
            or parent.session_uid in changes.geometry
            or changes.transform & {obj.session_uid, parent.session_uid} == {obj.session_uid}
        ):
            scattering.follow_ground_later(obj)


def _verify(scene: Scene) -> None:
    """An undo step or a file may hold an edit of the ground without the seating that followed."""
    for obj in roles.cached("CRATERS", scene):
        mishaps.restore_parent(obj)
        mishaps.notice(obj, is_rewritten=True)
        store.notice_edit(obj)
        scattering.follow_ground_later(obj)


def _forget() -> None:
    ground.forget()
    mishaps.forget()
    store.forget()


PART = Part(
    classes=(CraterSettings,),
    properties=((Object, "perilune_craters", PointerProperty(type=CraterSettings)),),
    on_edit=_on_edit,
    verify=_verify,
    forget=_forget,
)
