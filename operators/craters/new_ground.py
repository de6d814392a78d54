"""What the importers do with a ground that they have made."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object
from mathutils import Vector


def show(context: Context, ground: Object) -> None:
    """Select and frame a new ground. At true size it is often far beyond the view's clip end."""
    assert context.view_layer
    for obj in context.selected_objects or ():
        obj.select_set(False)
    ground.select_set(True)
    context.view_layer.objects.active = ground
    context.view_layer.update()
    size = max(ground.dimensions[:])
    middle = ground.matrix_world @ Vector(np.mean(ground.bound_box, axis=0))
    areas = context.screen.areas if context.screen and not bpy.app.background else ()
    spaces: list[Any] = [area.spaces.active for area in areas if area.type == "VIEW_3D"]
    for space in spaces:
        if space.clip_end < 10 * size:
            space.clip_start, space.clip_end = size / 1e4, 10 * size
        space.region_3d.view_location, space.region_3d.view_distance = middle, 2 * size
