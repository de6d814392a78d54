"""Bulk reads and writes take Blender's fast path."""

import numpy as np
import pytest

from bl_ext.user_default.perilune.common.blender import bulk
from support import scenes


class Watched(np.ndarray):
    """Blender's slow path sets one item at a time, which this notices."""

    items_set = 0

    def __setitem__(self, index, value):
        Watched.items_set += 1
        super().__setitem__(index, value)


def items_set(collection, member, values):
    Watched.items_set = 0
    collection.foreach_get(member, values.view(Watched))
    return Watched.items_set


@pytest.mark.parametrize(
    ("path", "member", "width"),
    [
        ("loop_triangles", "loops", 3),
        ("loop_triangles", "vertices", 3),
        ("loop_triangle_polygons", "value", 1),
        ("polygons", "loop_start", 1),
        ("polygons", "loop_total", 1),
        ("polygons", "material_index", 1),
        ("loops", "vertex_index", 1),
        ('attributes[".corner_vert"].data', "value", 1),
    ],
)
def test_integers_are_copied_in_one_go(path, member, width):
    collection = scenes.add("cube").data.path_resolve(path)
    count = len(collection) * width
    # NumPy 1 on Windows names 32-bit integers as Linux names 64-bit ones.
    assert items_set(collection, member, np.zeros(count, dtype="l")) == count
    values = np.zeros(count, dtype=np.intc)
    assert items_set(collection, member, bulk.as_stored(collection, member, values)) == 0
    assert values.tolist() == np.ravel([getattr(item, member) for item in collection]).tolist()
