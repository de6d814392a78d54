"""What one part of the extension adds to Blender, and which events it listens to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from bpy.types import ID, Depsgraph, Scene

from .changes import Changes


@dataclass(frozen=True)
class Part:
    classes: Sequence[type] = ()
    # (owner type, attribute name, bpy.props definition)
    properties: Sequence[tuple[type, str, Any]] = ()
    # (name of a menu type, draw function to append)
    menus: Sequence[tuple[str, Callable[..., None]]] = ()
    tools: Sequence[type] = ()
    # (name, function of the arguments that gives an exit code), for `blender --command`
    commands: Sequence[tuple[str, Callable[[list[str]], int]]] = ()
    # Drawn over every 3D viewport, among Blender's overlays.
    overlays: Sequence[Callable[[], None]] = ()

    # After an edit, in a scene that holds some of our objects. Not on a change of frame.
    on_edit: Callable[[Scene, Depsgraph, Changes], None] | None = None
    # After load, undo and redo, and before a save, for each scene that holds some of our objects.
    verify: Callable[[Scene], None] | None = None
    # After a file is loaded and ahead of `verify`, likewise.
    on_load: Callable[[Scene], None] | None = None
    # After Append, Link and Paste, with the new data-blocks.
    on_import: Callable[[set[ID]], None] | None = None
    # After the last job before a save or a render, and before the extension is disabled.
    before_output: Callable[[], None] | None = None
