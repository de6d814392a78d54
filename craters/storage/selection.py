"""Keeps sets out of the selection, where commands would take them for ordinary meshes."""

from bpy.types import Object, ViewLayer

from ...common.blender import roles, state
from . import store

# The `session_uid` of a set that was active at the last edit, while its ground was not selected.
_active_alone: state.Slot[set[int]] = state.Slot(set, outlasts_undo=True)


def lock(obj: Object) -> None:
    if not obj.hide_select and roles.may_change(obj):
        obj.hide_select = True


def follow(layer: ViewLayer) -> None:
    """Let a ground take over from its active set once it is selected, as by Select All.

    The Outliner can make a set active, and Edit mode includes the active object, selected or not.
    """
    was_alone = _active_alone().copy()
    _active_alone().clear()
    if ground := _ground_of_active(layer):
        assert layer.objects.active
        uid = layer.objects.active.session_uid
        if not ground.select_get(view_layer=layer):
            _active_alone().add(uid)
        elif uid in was_alone:
            activate_ground(layer)


def activate_ground(layer: ViewLayer) -> None:
    """If a set is the active object, make its ground that. The panel goes on showing the set."""
    if ground := _ground_of_active(layer):
        assert layer.objects.active
        store.choose(layer.objects.active)
        layer.objects.active = ground


def _ground_of_active(layer: ViewLayer) -> Object | None:
    obj = layer.objects.active
    if not (obj and roles.role_of(obj) == "CRATERS" and obj.mode == "OBJECT"):
        return None
    ground = store.ground_of(obj)
    return ground if ground and ground.visible_get(view_layer=layer) else None
