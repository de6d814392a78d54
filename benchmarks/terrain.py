"""Import Terrain beside a displaced grid, and Export Height Map beside a render in Cycles."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import bpy
import numpy as np

import harness
from bl_ext.user_default.perilune import api
from harness import Row, seconds
from support import elevation, rendering, scenes


def _displaced_grid(path: Path, side: int) -> None:
    cuts = side - 1
    grid = scenes.add("grid", size=5 * cuts, x_subdivisions=cuts, y_subdivisions=cuts)
    texture = bpy.data.textures.new("Heights", "IMAGE")
    texture.image, texture.use_clamp = bpy.data.images.load(str(path)), False
    texture.image.colorspace_settings.is_data, texture.extension = True, "EXTEND"
    modifier = grid.modifiers.new("Displace", "DISPLACE")
    modifier.texture, modifier.texture_coords, modifier.mid_level = texture, "UV", 0
    bpy.ops.object.modifier_apply(modifier=modifier.name)
    grid.data.shade_smooth()
    bpy.context.view_layer.update()
    assert grid.dimensions.z > 50


def importing() -> Iterator[Row]:
    side = harness.sized(2049, 129)
    y, x = np.mgrid[:side, :side] / side
    with tempfile.TemporaryDirectory() as folder:
        heights = (60 * np.sin(9 * x) * np.cos(7 * y)).astype(np.float32)
        path = elevation.write_tiff(Path(folder) / "model.tif", heights)
        ours = seconds(lambda: api.import_terrain(path), before=scenes.reset)
        peer = seconds(lambda: _displaced_grid(path, side), before=scenes.reset)
    yield Row(f"Import a {side}² GeoTIFF", ours, "a grid with Displace, applied", peer)


def _render_heights(ground: bpy.types.Object, path: Path, size: int) -> None:
    """From above, with the ground's height as the light that it gives."""
    tree = scenes.paint(ground, (0, 0, 0)).node_tree
    place, parts = tree.nodes.new("ShaderNodeNewGeometry"), tree.nodes.new("ShaderNodeSeparateXYZ")
    tree.links.new(place.outputs["Position"], parts.inputs[0])
    tree.links.new(parts.outputs["Z"], tree.nodes["Material Output"].inputs["Surface"])
    scenes.camera((0, 0, 900), ortho_scale=1000)
    scene = bpy.context.scene
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.render.image_settings.file_format, scene.render.filepath = "OPEN_EXR", str(path)
    rendering.resolution(size)
    bpy.ops.render.render(write_still=True)


def exporting() -> Iterator[Row]:
    size, count = harness.sized(2049, 65), harness.sized(20_000, 100)
    ground = rendering.hills(size=1000, cuts=harness.sized(256, 16))
    ground.location.z = 200
    craters = api.scatter(ground, count=count, viewport_faces=1000)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "map.exr"
        api.export_heightmap(ground, path, 65)  # compiles the shaders, off the clock
        ours = seconds(lambda: api.export_heightmap(ground, path, size))
        craters.settings.relief = True
        peer = seconds(lambda: _render_heights(ground, path, size), 1)
    work = f"Export a {size}² height map of hills with {count:,} craters"
    yield Row(work, ours, "Cycles from above, with Relief, 1 sample", peer)


harness.main(importing, exporting)
