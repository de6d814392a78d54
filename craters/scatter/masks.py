"""Where on its ground a set's settings allow craters."""

import math
from typing import Any

import numpy as np

from ...common.blender import bulk
from ...common.maths.arrays import Floats
from ..model import billboard
from ..model.crater_arrays import CraterArrays
from ..model.triangle_mesh import interpolate
from ..settings import CraterSettings
from ..storage.ground import Ground
from .candidates import Mask

MAX_MAP_PIXELS = 8192 * 8192


def of(settings: CraterSettings, ground: Ground) -> list[Mask]:
    masks = []
    if settings.vertex_group:
        masks.append(_by_group(ground, settings.vertex_group, settings.invert_group))
    if settings.density_map:
        masks.append(_by_image(ground, settings.density_map))
    least, greatest = sorted(settings.slope)
    if least > 0 or greatest < math.pi - 1e-6:
        masks.append(_by_slope(ground, least, greatest))
    return masks


def _by_group(ground: Ground, name: str, invert: bool) -> Mask:
    weights = ground.group_weights(name)[:, None]
    weights = 1 - weights if invert else weights

    def chances(craters: CraterArrays) -> Floats:
        vertices = ground.mesh.triangles.take(craters.triangles, axis=0)
        return interpolate(weights, vertices, craters.weights)[:, 0]

    return chances


def _by_image(ground: Ground, image: Any) -> Mask:
    uvs = ground.uvs
    if uvs is None:
        raise ValueError(f"density_map needs a UV map, and '{ground.obj.name}' has none")
    width, height = image.size
    if not width * height:
        raise ValueError(f"density_map '{image.name}' has no pixels. Is its file missing?")
    if width * height > MAX_MAP_PIXELS:
        raise ValueError(f"density_map '{image.name}' has more pixels than 8192 × 8192")
    pixels = bulk.pixels(image)

    def chances(craters: CraterArrays) -> Floats:
        corners = ground.mesh.corners.take(craters.triangles, axis=0)
        u, v = np.nan_to_num(interpolate(uvs, corners, craters.weights)).T % 1
        colours = pixels[(v * height).astype(int) % height, (u * width).astype(int) % width]
        return colours[:, :3].mean(axis=1) * colours[:, 3:].prod(axis=1)

    return chances


def _by_slope(ground: Ground, least: float, greatest: float) -> Mask:
    matrix = ground.matrix

    def chances(craters: CraterArrays) -> Floats:
        normals = ground.mesh.at(craters.triangles, craters.weights)[1]
        slopes = np.arccos(np.clip(billboard.transform_normals(matrix, normals)[:, 2], -1, 1))
        return ((slopes >= least - 1e-6) & (slopes <= greatest + 1e-6)).astype(np.float32)

    return chances
