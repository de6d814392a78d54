"""Perilune: an orbit camera, live mirrors and lit craters. This file registers them."""

from contextlib import ExitStack
from itertools import chain

import bpy

from .common.blender import roles
from .common.blender.part import Part
from .common.gpu import handlers, passes
from .craters import part as craters
from .craters.render import part as crater_render
from .craters.rocks import part as rocks
from .craters.viewport import drawing as crater_drawing
from .lifecycle import Lifecycle
from .mirror import part as mirror
from .mirror.render import part as mirror_render
from .mirror.viewport import drawing as mirror_drawing
from .operators import command_line, playblast
from .operators import gltf as gltf_operators
from .operators import mirror as mirror_operators
from .operators.craters import part as crater_operators
from .operators.orbit import part as orbit_operators
from .orbit import part as orbit
from .orbit import path_overlay
from .output.gltf_hooks import ExporterHooks
from .panels import general as general_panels
from .panels import mirror as mirror_panels
from .panels import orbit as orbit_panels
from .panels.craters import part as crater_panels
from .panels.craters import terrain as terrain_panels

# One entry a tool. Panels appear, and events arrive, in this order.
_TOOLS = (
    (orbit.PART, path_overlay.PART, orbit_operators.PART, orbit_panels.PART),
    (mirror.PART, mirror_render.PART, mirror_operators.PART, mirror_panels.PART),
    (
        craters.PART,
        crater_render.PART,
        rocks.PART,
        crater_operators.PART,
        crater_panels.PART,
        terrain_panels.PART,
    ),
)
_OUTPUT = (gltf_operators.PART, playblast.PART, command_line.PART, general_panels.PART)
_PARTS = (roles.PART, *chain(*_TOOLS), *_OUTPUT)

# Craters come first, so that a polished ground reflects over its own craters.
_PASSES = (crater_drawing.PASS, mirror_drawing.PASS)

_undo = ExitStack()

glTF2ExportUserExtension = ExporterHooks


def register() -> None:
    # A failure half way undoes what came before it.
    with ExitStack() as undo:
        for part in _PARTS:
            _register_part(part, undo)
        passes.register(_PASSES, undo)
        handlers.install([draw for part in _PARTS for draw in part.overlays], undo)
        Lifecycle(_PARTS).install(undo)
        _undo.push(undo.pop_all())


def unregister() -> None:
    _undo.close()


def _register_part(part: Part, undo: ExitStack) -> None:
    for cls in part.classes:
        bpy.utils.register_class(cls)
        undo.callback(bpy.utils.unregister_class, cls)
    for owner, name, definition in part.properties:
        setattr(owner, name, definition)
        undo.callback(delattr, owner, name)
    for name, draw in part.menus:
        menu = getattr(bpy.types, name)
        menu.append(draw)
        undo.callback(menu.remove, draw)
    for tool in part.tools:
        bpy.utils.register_tool(tool, separator=True)
        undo.callback(bpy.utils.unregister_tool, tool)
    for name, run in part.commands:
        undo.callback(bpy.utils.unregister_cli_command, bpy.utils.register_cli_command(name, run))
