"""Runs inside the real Blender, and does what `Window` asks between redraws."""

import importlib
import os
import pickle
import sys
import traceback
from multiprocessing.connection import Client
from pathlib import Path

import bpy

repository = Path(__file__).parents[2]
sys.path[:0] = [str(repository / folder) for folder in ("tests", "benchmarks", "examples")]
address, archive = sys.argv[sys.argv.index("--") + 1 :]
connection = Client(address)


def in_viewport():
    window = bpy.context.window_manager.windows[0]
    for area in window.screen.areas:
        if area.type == "VIEW_3D":
            region = next(region for region in area.regions if region.type == "WINDOW")
            return bpy.context.temp_override(window=window, area=area, region=region)
    return bpy.context.temp_override(window=window)


def answer(request):
    name, sources, modules, values, arguments, hold = pickle.loads(request)
    namespace = dict(values)
    for alias, (module_name, member) in modules.items():
        module = importlib.import_module(module_name)
        namespace[alias] = getattr(module, member) if member else module
    for filename, source in sources:
        exec(compile(source, filename, "exec"), namespace)
    with in_viewport():
        result = namespace[name](*arguments)
    if hold:
        with in_viewport():
            bpy.ops.wm.redraw_timer(type="DRAW_SWAP", iterations=1)
    connection.send((True, result))
    if hold:
        connection.recv()  # no second redraw until the screen has been photographed


def serve():
    if connection.poll():
        try:
            answer(connection.recv_bytes())
        except EOFError:
            os._exit(0)
        except Exception:
            connection.send((False, traceback.format_exc()))
    return 0.01


preferences = bpy.context.preferences
preferences.view.show_splash = False
preferences.view.smooth_view = 0
preferences.view.use_save_prompt = False
preferences.filepaths.save_version = 0
bpy.ops.extensions.package_install_files(
    filepath=archive, repo="user_default", enable_on_install=True
)
bpy.app.timers.register(serve, persistent=True)
