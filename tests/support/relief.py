"""The craters of a set as real geometry, for Cycles to be compared with. Grounds are planes."""

import bpy
import numpy as np

from bl_ext.user_default.perilune.craters.model import billboard, layers, profile
from bl_ext.user_default.perilune.craters.model.heights import sums_at
from bl_ext.user_default.perilune.craters.storage import store
from support import scenes


def sample(values, x, y):
    """A picture between its pixels, whose centres are at halves."""
    x, y = np.clip(x - 0.5, 0, values.shape[1] - 1.001), np.clip(y - 0.5, 0, len(values) - 1.001)
    left, bottom = x.astype(int), y.astype(int)
    x, y = x - left, y - bottom
    lower = values[bottom, left] * (1 - x) + values[bottom, left + 1] * x
    upper = values[bottom + 1, left] * (1 - x) + values[bottom + 1, left + 1] * x
    return lower * (1 - y) + upper * y


def heights(craters, axis):
    """The height over a square grid in the ground's XY plane, one crater at a time."""
    arrays, settings = store.read(craters.object), craters.settings
    sizes, wear = arrays.diameters / settings.complex_above, arrays.colours[:, 3]
    simple = np.digitize(wear, np.float32((0.04, 0.25, 0.6, 0.82)))
    rows, columns = np.where(sizes < 1, simple, 5 + (wear >= 0.4)), arrays.ids % 3
    reliefs = (1 - 0.6 * wear) * np.clip(sizes**-0.699, 0.45, 1) * settings.depth
    reliefs *= np.interp(np.log(sizes * 15_000), np.log((30, 500)), (settings.small_depth, 1))
    tiles = {key: profile.variant(*key).height for key in set(zip(rows, columns, strict=True))}
    own, wiped = layers.layer_of(arrays.diameters), layers.coarsest_wiped(arrays.diameters)
    sums = {layer: np.zeros((len(axis), len(axis))) for layer in set(own)}
    for index, frame in enumerate(billboard.decode(arrays.colours)):
        radius, reach = arrays.diameters[index] / 2, profile.REACH[rows[index]]
        across, up = (
            slice(*np.searchsorted(axis, (middle - radius * reach, middle + radius * reach)))
            for middle in arrays.positions[index, :2]
        )
        offsets = np.stack(np.meshgrid(axis[across], axis[up]), -1) - arrays.positions[index, :2]
        u, v = np.moveaxis(offsets @ frame[:2, :2] / radius, -1, 0)
        for layer, total in sums.items():
            if layer <= wiped[index]:
                total[up, across] *= 1 - layers.wipe(np.hypot(u, v))
        x, y = ((part / reach + 1) / 2 * profile.TILE for part in (u, v))
        tile = tiles[rows[index], columns[index]]
        sums[own[index]][up, across] += sample(tile, x, y) * radius * reliefs[index]
    return sum(sums.values())


def sums_over_plane(craters, size, shaping):
    """Perilune's own surface at the texels of a plane of size 2, row after row."""
    axis = (np.arange(size) + 0.5) * 2 / size - 1
    points = np.stack((*np.meshgrid(axis, axis), np.zeros((size, size))), axis=-1).reshape(-1, 3)
    normals = np.tile((0.0, 0, 1), (len(points), 1))
    return sums_at(points, normals, store.read(craters.object), np.eye(4), shaping)


def displaced(craters, side, size=2):
    """A smooth grid of side² vertices, in the place of a plane of this size."""
    axis = np.linspace(-size / 2, size / 2, side)
    points = np.stack((*np.meshgrid(axis, axis), heights(craters, axis)), axis=-1)
    first = np.arange(side * side).reshape(side, side)[:-1, :-1].ravel()
    corners = (first[:, None] + (0, 1, side + 1, side)).astype(np.int32).ravel()
    mesh = bpy.data.meshes.new("Displaced")
    mesh.vertices.add(side * side)
    mesh.attributes["position"].data.foreach_set("vector", points.astype(np.float32).ravel())
    mesh.loops.add(len(corners))
    mesh.loops.foreach_set("vertex_index", corners)
    mesh.polygons.add(len(first))
    mesh.polygons.foreach_set("loop_start", np.arange(0, len(corners), 4, dtype=np.int32))
    mesh.update(calc_edges=True)
    obj = scenes.link("Displaced", mesh)
    obj.matrix_world = craters.object.parent.matrix_world
    return obj


def cycles_normal_map(detailed, ground, size):
    """Cycles' own bake from one object to another, which has a material."""
    image = bpy.data.images.new("Cycles", size, size, is_data=True)
    nodes = ground.active_material.node_tree.nodes
    nodes.active = nodes.new("ShaderNodeTexImage")
    nodes.active.image = image
    scene = bpy.context.scene
    scene.render.engine, scene.cycles.samples = "CYCLES", 1
    bpy.context.view_layer.update()
    scenes.select(ground)
    detailed.select_set(True)
    bpy.ops.object.bake(type="NORMAL", use_selected_to_active=True, cage_extrusion=0.3, margin=0)
    return image


def image_of(pixels, **options):
    """Pixels (height, width, 4) as an image."""
    image = bpy.data.images.new("Image", pixels.shape[1], len(pixels), alpha=True, **options)
    image.pixels.foreach_set(pixels.astype(np.float32).ravel())
    return image


def pixels_of(image):
    pixels = np.empty((image.size[1], image.size[0], 4), dtype=np.float32)
    image.pixels.foreach_get(pixels.ravel())
    return pixels
