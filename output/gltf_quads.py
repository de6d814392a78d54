"""A crater set as a mesh of rotated quads, in a material that glTF can express."""

import math
from functools import cache
from typing import Any

import bpy
import numpy as np
from bpy.types import Image, Material, Mesh, Object
from mathutils import Matrix

from ..common.blender import bulk, current, versions
from ..common.maths.arrays import Floats, unit
from ..common.maths.colour import linear_to_display
from ..common.maths.generic import mix
from ..common.nodes.graph import Graph
from ..craters.model import billboard, formulas, layers, profile
from ..craters.model.billboard import custom_texture_extent
from ..craters.storage import custom_textures, look, store
from . import gltf_ground_colours, gltf_materials
from .gltf_materials import BsdfInputs

MAX_QUADS = 1_000_000
_CORNERS = np.array(((-1, -1), (1, -1), (1, 1), (-1, 1)))
# How far the oldest and the youngest lie above the ground, as a share of its size.
_LIFT = 1e-4, 4e-4
# Craters whose relief is within this ratio share a tile. It keeps the maps within 4096 pixels.
_RELIEF_STEP = 1.17
_TINT = "Ground Color"


def proxy(obj: Object, ground: Object, bsdf: BsdfInputs) -> Object:
    """An object in no scene, with a quad for each crater that is born. `ground` is a plain copy."""
    settings, matrix = store.settings_of(obj), store.ground_matrix(obj)
    craters = store.read(obj)
    craters = craters[(craters.births <= current.scene().frame_float) & (craters.diameters > 0)]
    size = np.linalg.norm(
        np.ptp(bulk.positions(ground.data), axis=0) * ground.matrix_world.to_scale()
    )
    origin = matrix[:3, 3].copy()
    matrix[:3, 3] = 0
    centres, frames, diameters = billboard.to_world(
        matrix, craters.positions, craters.colours, craters.diameters
    )
    custom = custom_textures.read(settings)
    cover: Any
    cover, soil = look.soil_of(obj)
    uvs = np.broadcast_to(_CORNERS * 0.5 + 0.5, (len(craters), 4, 2))
    if custom is None:
        wear, sizes = craters.colours[:, 3], diameters / settings.complex_above
        shapes = formulas.shape_of(craters.ids % profile.COLUMNS, wear, sizes, settings.small_depth)
        cover = cover * formulas.freshness(wear)[:, None]
        (slope, tone, alpha), cells, side = _built_in(shapes, settings.rays)
        tone = tone[..., None]
        extents, uvs = shapes.tile[2][:, None], (uvs + cells[:, None]) / side
    else:
        extents = np.array([custom_texture_extent(settings.aspect)])
        slope, alpha = custom[..., :2], custom[..., 2]
        image = custom_textures.soil(settings, alpha)
        tone = image[..., :3] / image[..., 3:].clip(1e-6) * (1 - settings.stain)
        tone[image[..., 3] <= 0] = 1 - settings.stain
    own = gltf_ground_colours.under(ground, centres, diameters / 2)
    colours = mix(bsdf["Base Color"] if own is None else own, np.array(soil), cover)
    colours = np.broadcast_to(colours, (len(craters), 3))
    # The texture holds the brightest, and vertex colours darken it where craters differ.
    brightest = colours.max(axis=0, initial=1e-6)
    is_tinted = bool(np.ptp(colours, axis=0).max() > 1e-3) if len(colours) else False
    lift = np.linspace(*_LIFT, len(craters)) * size
    offsets = _CORNERS * (extents * diameters[:, None] / 2)[:, None]
    corners = offsets @ frames[:, :, :2].transpose(0, 2, 1)
    corners += (centres + frames[:, :, 2] * lift[:, None])[:, None]
    # glTF counts V from the top, and Blender's exporter converts it.
    angles = np.column_stack((craters.colours[:, 0] % 1, 1 - craters.colours[:, 3]))

    mesh = _mesh(obj.name, corners, uvs, np.repeat(angles, 4, axis=0))
    if is_tinted:
        tints = np.column_stack((colours / brightest, np.ones(len(colours)))).repeat(4, axis=0)
        attribute: Any = mesh.attributes.new(_TINT, "FLOAT_COLOR", "POINT")
        bulk.write(attribute.data, "color", tints)
    maps = slope * settings.depth, tone * brightest, alpha
    mesh.materials.append(_material(obj.name, bsdf, *maps, is_tinted=is_tinted))
    quads = bpy.data.objects.new(f"{obj.name} Quads", mesh)
    quads.location = origin.tolist()
    # A parent with uneven scale would skew the normal map.
    follow: Any = quads.constraints.new("CHILD_OF")
    follow.target, follow.set_inverse_pending = obj, False
    follow.inverse_matrix = Matrix(store.ground_matrix(obj).tolist()).inverted_safe()
    return quads


def _built_in(shapes: formulas.Shape, rays: float) -> tuple[list[Floats], Floats, int]:
    """Square maps of slope, brightness and opacity; each crater's cell; and the cells in a row.

    A quad cannot scale its normal map, so a tile is repeated for each step of relief that it has.
    """
    columns, rows = shapes.tile[:2].astype(int)
    steps = np.floor(-np.log(shapes.relief) / math.log(_RELIEF_STEP)).astype(int)
    keys = (steps * profile.ROWS + rows) * profile.COLUMNS + columns
    _, firsts, cells = np.unique(keys, return_index=True, return_inverse=True)
    reliefs = np.bincount(cells, shapes.relief) / np.bincount(cells)
    side, tile = max(math.ceil(math.sqrt(len(firsts))), 1), profile.TILE
    maps = [np.zeros((side * tile, side * tile, *more), np.float32) for more in ((2,), (), ())]
    variant, axis = cache(profile.variant), (np.arange(tile) + 0.5) * 2 / tile - 1
    for cell, (first, relief) in enumerate(zip(firsts, reliefs, strict=True)):
        own = variant(rows[first], columns[first])
        glow = np.expm1(own.albedo * rays)
        wipe = layers.wipe(np.hypot(axis[:, None], axis) * shapes.tile[2, first])
        alpha = np.maximum(wipe, np.abs(glow) * 2).clip(0, 1)
        bottom, left = (index * tile for index in divmod(cell, side))
        parts = own.slope * relief, 1 + glow / np.maximum(alpha, 1e-3), alpha
        for whole, part in zip(maps, parts, strict=True):
            whole[bottom : bottom + tile, left : left + tile] = part
    return maps, np.column_stack((cells % side, cells // side)), side


def _mesh(name: str, corners: Floats, uvs: Floats, angles: Floats) -> Mesh:
    mesh: Any = bpy.data.meshes.new(name)
    bulk.fill_mesh(mesh, corners.reshape(-1, 3), np.arange(4 * len(corners)).reshape(-1, 4))
    for label, values in (("Atlas", uvs), ("Spin and Wear", angles)):
        bulk.write(mesh.uv_layers.new(name=label).uv, "vector", values)
    return mesh


def _material(
    name: str, bsdf: BsdfInputs, slope: Floats, colours: Floats, alpha: Floats, *, is_tinted: bool
) -> Material:
    normals = unit(np.dstack((-slope, np.ones_like(alpha))))
    shades = linear_to_display(colours)
    material = bpy.data.materials.new(name)
    material.surface_render_method, material.use_backface_culling = "BLENDED", True
    graph = Graph(versions.node_tree_of(material))
    graph.tree.nodes.clear()
    base, bumps = (
        graph.node("TexImage", image=image, extension="EXTEND")
        for image in (
            _image(f"{name} Color", shades, alpha * bsdf["Alpha"], is_data=False),
            _image(f"{name} Normal", normals * 0.5 + 0.5, np.ones_like(alpha), is_data=True),
        )
    )
    normal = graph.node("NormalMap", Color=bumps)
    colour = base
    if is_tinted:
        tint = graph.node("VertexColor", layer_name=_TINT)
        colour = graph.node("Mix", 1.0, base, tint, data_type="RGBA", blend_type="MULTIPLY")
    surface = graph.node("BsdfPrincipled", Base_Color=colour, Alpha=base["Alpha"], Normal=normal)
    for input_name in bsdf.keys() - {"Base Color", "Alpha"}:
        gltf_materials.set_value(surface.socket.node, input_name, bsdf[input_name])
    graph.node("OutputMaterial", surface)
    return material


def _image(name: str, colours: Floats, alpha: Floats, *, is_data: bool) -> Image:
    image = bulk.new_image(name, np.dstack((colours, alpha)), alpha=not is_data, is_data=is_data)
    image.pack()
    return image
