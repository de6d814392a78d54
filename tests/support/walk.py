"""A seeded random walk over all operators and settings, among a user's own edits.

It runs in episodes. Each starts from the same small scene and ends by removing all of Perilune's
work, after which only the user's things may be left. It also runs inside the real Blender.
"""

import contextlib
import importlib
import random
import sys
from pathlib import Path

import bpy

from support import scenes, walk_scene
from support.walk_actions import ACTIONS, UNRECORDED, change_scene

EPISODE = 50


def step(seed, index, folder):
    """Take one step, check that all is well, and return what was done."""
    chance = random.Random(f"{seed}/{index}")
    hook, sys.excepthook = sys.excepthook, lambda *error: walk_scene.printed_errors.append(error[1])
    try:
        if index % EPISODE == 0:
            scenes.reset()
            with _window():
                walk_scene.start()
        handlers = walk_scene.handler_count()
        action = chance.choices(list(ACTIONS), list(ACTIONS.values()))[0]
        with _window():
            # An episode that stayed in an empty scene would try nothing.
            if not bpy.context.scene.objects and chance.random() < 0.3:
                action = change_scene
            done = f"{action.__name__}: {action(chance, Path(folder))}"
        with _window():
            bpy.context.view_layer.update()
            if action not in UNRECORDED:
                bpy.ops.ed.undo_push(message=action.__name__)
            assert walk_scene.handler_count() == handlers, f"{done}: a handler leaked"
            walk_scene.check(done)
            if index % EPISODE == EPISODE - 1:
                walk_scene.finish()
                walk_scene.check("removing everything")
    finally:
        sys.excepthook = hook
    return done


def step_in(window, seed, index, folder):
    """A step in a real window, with the Perilune tab open, followed by a redraw."""
    done = window.run(_step_there, seed, index, str(folder))
    window.run(_redraw_there)
    assert "Traceback" not in window.console(), f"{done}: {window.console()[-3000:]}"
    return done


def _step_there(*arguments):
    return importlib.import_module("support.walk").step(*arguments)  # there, it keeps its state


def _redraw_there():
    area, _, space = scenes.viewport()
    space.show_region_ui = True
    sidebar = next(region for region in area.regions if region.type == "UI")
    with contextlib.suppress(AttributeError, TypeError):  # it has no tabs until its first redraw
        sidebar.active_panel_category = "Perilune"
    bpy.ops.wm.redraw_timer(type="DRAW_SWAP", iterations=1)


def _window():
    """Loading a file leaves a timer's context without a window."""
    if bpy.context.window:
        return contextlib.nullcontext()
    return bpy.context.temp_override(window=bpy.context.window_manager.windows[0])
