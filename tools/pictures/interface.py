"""The README's picture of the demo in a real window."""

import tempfile
from pathlib import Path

import bpy

import demo
import scratch_profile
from support import pictures, sidebar
from support.window import Window


def open_file(path: str) -> None:
    bpy.ops.wm.open_mainfile(filepath=path)


demo.build()
with tempfile.TemporaryDirectory() as folder, Window(size=(1400, 860)) as window:
    path = str(Path(folder) / "demo.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    window.run(open_file, path)
    sidebar.open_tab(window)
    window.screenshot()  # the next one is of the view at rest
    pictures.save(window.screenshot(), scratch_profile.REPOSITORY / "docs/images/interface.jpg")
