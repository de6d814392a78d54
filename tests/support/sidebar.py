"""Finds and clicks the real buttons of the Perilune tab."""

import bpy

from support import scenes

_ROW = 20  # pixels


def _region():
    return next(region for region in scenes.viewport()[0].regions if region.type == "UI")


def _show():
    scenes.viewport()[2].show_region_ui = True


def _choose_tab():
    region = _region()
    region.active_panel_category = "Perilune"
    region.tag_redraw()
    return region.x, region.y, region.width, region.height


def _command_under_mouse():
    with bpy.context.temp_override(region=_region()):
        if not bpy.ops.ui.copy_python_command_button.poll():
            return ""
        bpy.ops.ui.copy_python_command_button()
    return bpy.context.window_manager.clipboard


def open_tab(window):
    """Show the tab, and return the sidebar's (x, y, width, height)."""
    window.run(_show)
    window.screenshot()  # a sidebar has no tabs until it has been drawn
    return window.run(_choose_tab)


def press(window, operator):
    """Click an operator's button. Blender tells no button's place, so the mouse feels for it."""
    x, bottom, width, height = open_tab(window)
    for y in range(bottom + height - 2 * _ROW, bottom, 2 - _ROW):
        window.move(x + width // 3, y)
        if window.run(_command_under_mouse).startswith(f"bpy.ops.{operator}("):
            window.xdotool("click", 1)
            return
    raise AssertionError(f"the Perilune tab shows no button for {operator}")
