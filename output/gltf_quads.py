"""A crater set as a mesh of rotated quads, in a material that glTF can express."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Image, Material, Mesh, Object
from mathutils import Matrix

from ..common.blender import bulk, current, versions
from ..common.maths.arrays import Floats, unit
from ..common.maths.colour import linear_to_display
from ..common.nodes.graph import Graph
from ..craters.model import billboard, layers, profile
from ..craters.model.billboard import custom_texture_extent
from ..craters.settings import CraterSettings
from ..craters.storage import custom_textures, store
from . import gltf_materials
from .gltf_materials import BsdfInputs

MAX_QUADS = 1_000_000
_CORNERS = np.array(((-1, -1), (1, -1), (1, 1), (-1, 1)))
# How far the oldest and the youngest lie above the ground, as a share of its size.
_LIFT = 1e-4, 4e-4


def proxy(obj: Object, ground: Object, bsdf: BsdfInputs) -> Object:
    """An object that is in no scene, with a quad for each crater that has been born."""
    settings, matrix = store.settings_of(obj), store.ground_matrix(obj)
    craters = store.read(obj)
    craters = craters[(craters.births <= current.scene().frame_float) & (craters.diameters > 0)]
    origin = matrix[:3, 3].copy()
    matrix[:3, 3] = 0
    centres, frames, diameters = billboard.to_world(
        matrix, craters.positions, craters.colours, craters.diameters
    )
    custom = custom_textures.read(settings)
    tone: Floats | float
    uvs = np.broadcast_to(_CORNERS * 0.5 + 0.5, (len(craters), 4, 2))
    if custom is None:
        size = diameters / settings.complex_above
        rows, columns = profile.tiles_of(craters.ids, craters.colours[:, 3], size)
        extents = profile.REACH[rows][:, None]
        tiles = np.column_stack((columns, rows))[:, None]
        uvs = (uvs + tiles) / (profile.COLUMNS, profile.ROWS)
        slope, tone, alpha = _built_in(settings)
    else:
        extents = np.array([custom_texture_extent(settings.aspect)])
        slope, tone, alpha = custom[..., :2], 1 - settings.stain, custom[..., 2]
    lift = np.linspace(*_LIFT, len(craters)) * ground.dimensions.length
    offsets = _CORNERS * (extents * diameters[:, None] / 2)[:, None]
    corners = offsets @ frames[:, :, :2].transpose(0, 2, 1)
    corners += (centres + frames[:, :, 2] * lift[:, None])[:, None]
    # glTF counts V from the top, and Blender's exporter converts it.
    angles = np.column_stack((craters.colours[:, 0] % 1, 1 - craters.colours[:, 3]))

    mesh = _mesh(obj.name, corners, uvs, np.repeat(angles, 4, axis=0))
    mesh.materials.append(_material(obj.name, slope * settings.depth, bsdf, tone, alpha))
    quads = bpy.data.objects.new(f"{obj.name} Quads", mesh)
    quads.location = origin.tolist()
    # A parent with uneven scale would skew the normal map.
    follow: Any = quads.constraints.new("CHILD_OF")
    follow.target, follow.set_inverse_pending = obj, False
    follow.inverse_matrix = Matrix(store.ground_matrix(obj).tolist()).inverted_safe()
    return quads


def _built_in(settings: CraterSettings) -> tuple[Floats, Floats, Floats]:
    """The atlas's slope, brightness and opacity. Each row has the relief of its mean wear."""
    atlas = profile.atlas()
    simple = np.array((0, *profile.WEAR_STEPS, 1))
    steps = np.array((0, profile.COMPLEX_WEAR_STEP, 1))
    wear = np.concatenate([(bounds[1:] + bounds[:-1]) / 2 for bounds in (simple, steps)])
    relief = np.repeat(profile.relief_of(wear, np.ones_like(wear)), profile.TILE)
    axis = (np.arange(profile.TILE) + 0.5) * 2 / profile.TILE - 1
    radii = np.concatenate(np.hypot(axis[:, None], axis) * profile.REACH[:, None, None])
    glow = np.expm1(atlas.albedo * settings.rays)
    alpha = np.maximum(np.tile(layers.wipe(radii), profile.COLUMNS), np.abs(glow) * 2).clip(0, 1)
    return atlas.slope * relief[:, None, None], 1 + glow / np.maximum(alpha, 1e-3), alpha


def _mesh(name: str, corners: Floats, uvs: Floats, angles: Floats) -> Mesh:
    mesh: Any = bpy.data.meshes.new(name)
    bulk.fill_mesh(mesh, corners.reshape(-1, 3), np.arange(4 * len(corners)).reshape(-1, 4))
    for label, values in (("Atlas", uvs), ("Spin and Wear", angles)):
        bulk.write(mesh.uv_layers.new(name=label).uv, "vector", values)
    return mesh


def _material(
    name: str, slope: Floats, bsdf: BsdfInputs, tone: Floats | float, alpha: Floats
) -> Material:
    normals = unit(np.dstack((-slope, np.ones_like(alpha))))
    shades = linear_to_display((np.ones_like(alpha) * tone)[..., None] * bsdf["Base Color"])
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
    surface = graph.node("BsdfPrincipled", Base_Color=base, Alpha=base["Alpha"], Normal=normal)
    for input_name in bsdf.keys() - {"Base Color", "Alpha"}:
        gltf_materials.set_value(surface.socket.node, input_name, bsdf[input_name])
    graph.node("OutputMaterial", surface)
    return material


def _image(name: str, colours: Floats, alpha: Floats, *, is_data: bool) -> Image:
    image = bulk.new_image(name, np.dstack((colours, alpha)), alpha=not is_data, is_data=is_data)
    image.pack()
    return image
