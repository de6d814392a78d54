"""What crater sets register and listen to."""

from bpy.props import PointerProperty
from bpy.types import Depsgraph, Object, Scene

from .. import roles
from ..changes import Changes
from ..part import Part
from . import ground, store
from .settings import CraterSettings


def _on_edit(scene: Scene, _depsgraph: Depsgraph, changes: Changes) -> None:
    for obj in roles.cached("CRATERS", scene):
        if obj.data and obj.data.session_uid in changes.geometry:
            store.notice_edit(obj)


def _forget() -> None:
    ground.forget()
    store.forget()


PART = Part(
    classes=(CraterSettings,),
    properties=((Object, "perilune_craters", PointerProperty(type=CraterSettings)),),
    on_edit=_on_edit,
    forget=_forget,
)
