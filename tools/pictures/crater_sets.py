"""The Craters panel with several sets, in a real window."""

import bpy

import scratch_profile
from bl_ext.user_default.perilune import api
from support import pictures, scenes, sidebar
from support.window import Window


def build() -> None:
    scenes.sun((1, 0.4, 0.35))
    ground = scenes.add("plane", size=10)
    for name, preset in (("Basins", "HIGHLANDS"), ("Plain", "MARE"), ("Shelling", "BATTLEFIELD")):
        api.scatter(ground, preset=preset).object.name = name
    bpy.data.objects["Shelling"].hide_viewport = True
    bpy.ops.perilune.craters_choose(name="Plain")
    scenes.look((1, -7, 7), (1, 0, 0))


with Window() as window:
    window.run(build)
    sidebar.open_tab(window)
    window.screenshot()  # the next one is of the view at rest
    pictures.save(window.screenshot(), scratch_profile.REPOSITORY / "docs/images/craters-sets.jpg")
