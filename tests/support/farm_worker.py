"""Renders chunks of a file where Perilune is not installed: FILE OUTPUT ENGINE:START:END..."""

import sys

import bpy

path, output, *chunks = sys.argv[1:]
assert not hasattr(bpy.types.Object, "perilune_role")
for chunk in chunks:
    engine, start, end = chunk.split(":")
    bpy.ops.wm.open_mainfile(filepath=path, use_scripts=False)
    scene = bpy.context.scene
    scene.render.engine, scene.render.filepath = engine, f"{output}/{engine}-{start}-#"
    scene.frame_start, scene.frame_end = int(start), int(end)
    bpy.ops.render.render(animation=True)
    assert not bpy.app.autoexec_fail
