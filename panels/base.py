"""What all our panels share."""

import textwrap
from typing import Any

from bpy.types import Context, Panel, UILayout

from ..common.blender import current

_CHARACTER_WIDTH = 6.2
_MARGINS = 85


class SidebarPanel(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Perilune"

    def settings_layout(self) -> UILayout:
        """The layout, with labels beside the fields as in Blender's own panels."""
        layout = self.layout
        assert layout
        layout.use_property_split = True
        layout.use_property_decorate = False
        return layout


def paragraph(layout: UILayout, context: Context, text: str, icon: Any = "INFO") -> None:
    """Text that is wrapped to the sidebar's width, where a label would be cut short."""
    assert context.region
    width = context.region.width / current.preferences().system.ui_scale
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in textwrap.wrap(text, max(int((width - _MARGINS) / _CHARACTER_WIDTH), 12)):
        column.label(text=line, icon=icon, translate=False)
        icon = "BLANK1"
