"""Shows the layered materials in viewports only while one is in Material Preview or Rendered.

Exporters read what viewports show, and so otherwise get the user's own materials.
"""

from typing import Any

import bpy

from ...common.blender import current, jobs, roles, state
from ...common.nodes import material_layers, owned

# What the modifiers were last set to, if anything.
_shown: state.Slot[list[bool]] = state.Slot(list)


def is_on() -> bool:
    spaces: Any = (
        area.spaces.active
        for window in current.window_manager().windows
        for area in window.screen.areas
        if area.type == "VIEW_3D"
    )
    return any(space.shading.type in ("MATERIAL", "RENDERED") for space in spaces)


def check() -> None:
    """Blender has no event for a change of shading, so each redraw calls this."""
    if _shown() != [is_on()] and not jobs.is_pending(_switch):
        jobs.request(_switch, "Preview", _switch)


def check_afresh() -> None:
    _shown.drop()
    check()


def _switch() -> None:
    _shown()[:] = [is_on()]
    for obj in roles.search(bpy.data.objects):
        modifier = roles.role_of(obj) and owned.modifier_of(obj, material_layers.KIND)
        if modifier and modifier.show_viewport != _shown()[0]:
            modifier.show_viewport = _shown()[0]
