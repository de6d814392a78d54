"""A round crater cannot prove the decode, so these tests use the normal map of an arrow."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.gpu import gpu_data
from bl_ext.user_default.perilune.common.maths.colour import display_to_linear
from bl_ext.user_default.perilune.gpu_shaders import source
from support import relief, scenes

SIZE = (320, 320)
DIAMETER = 0.17
REDS = np.arange(12) / 12
# The direction that each ground is seen from.
GROUNDS = {"floor": (0, 0, 1), "wall": (0.6, -0.8, 0), "sphere": (-0.5, 0.7, -0.5)}


def arrow(green_sign=1):
    """A raised arrow that points along +U, with most of its area ahead of the middle."""
    axis = np.linspace(-1, 1, 96)
    u, v = np.meshgrid(axis, axis)
    head = np.minimum(u - 0.05, (0.9 - u) * 0.64 - np.abs(v) * 0.77)
    shaft = np.minimum(0.14 - np.abs(v), np.minimum(u + 0.7, 0.5 - u))
    inside = np.maximum(head, shaft)
    along_v, along_u = np.gradient(np.clip(inside + 0.05, 0, 0.1) * 0.6, axis[1] - axis[0])
    normals = np.dstack((-along_u, -along_v * green_sign, np.ones_like(u)))
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    return relief.image_of(np.dstack((normals / 2 + 0.5, inside > -0.05)))


def grey():
    return display_to_linear(api.capture(size=SIZE)[..., 1])


def errors(kind, **settings):
    """In degrees, for twelve reds: of where each arrow points, and of where it is lit from."""
    outwards = Vector(GROUNDS[kind]).normalized()
    turn = Vector((0, 0, 1)).rotation_difference(outwards)
    ring = [Vector((math.cos(a), math.sin(a), 0)) * 0.4 for a in REDS * 5 * math.tau]
    if kind == "sphere":
        ground = scenes.add("ico_sphere", subdivisions=5)
        bpy.ops.object.shade_smooth()
        centres = normals = [turn @ Vector((p.x, p.y, math.sqrt(1 - 0.4**2))) for p in ring]
    else:
        ground = scenes.add("plane")
        ground.data.transform(turn.to_matrix().to_4x4())
        centres, normals = [turn @ point for point in ring], [outwards] * 12
    sun = turn @ Vector((0.6, 0.45, 0.6))
    scenes.sun(sun)
    view = api.View.from_camera(scenes.camera(outwards * 4, ortho_scale=1.1), SIZE)
    craters = api.craters(ground, **({"normal_map": arrow()} | settings))
    bare = grey()
    craters.add(centres, [DIAMETER] * 12, [0] * 12)
    for item, red in zip(craters.object.data.color_attributes[0].data, REDS, strict=True):
        item.color[0] = red
    craters.object.data.update()
    lit = grey() - bare
    craters.settings.depth, craters.settings.stain = 0, 0.5
    shape = 1 - grey() / np.maximum(bare, 1e-4)

    x, y = np.meshgrid(*[np.linspace(-0.55, 0.55, 48) * DIAMETER] * 2)
    pointing, lighting = [], []
    for centre, normal, red in zip(centres, normals, REDS, strict=True):
        tipped = Vector((0, 0, 1)).rotation_difference(normal).to_matrix()
        u, v, _ = np.array(tipped @ Matrix.Rotation(red * math.tau, 3, "Z")).T
        points = np.array(centre) + x.reshape(-1, 1) * u + y.reshape(-1, 1) * v
        pixels = view.to_pixels(view.project(points)[:, :2]).T
        seen = relief.sample(shape, *pixels).reshape(x.shape)
        assert seen.max() > 0.3
        pointing.append(math.atan2((seen * y).sum(), (seen * x).sum()))
        # Each edge of the shape is as bright as it faces the light.
        edges = -np.stack(np.gradient(seen)[::-1], axis=-1).reshape(-1, 2)
        light = np.linalg.lstsq(edges, relief.sample(lit, *pixels), rcond=None)[0]
        lighting.append(np.angle(complex(*light) / complex(u @ np.array(sun), v @ np.array(sun))))
    return np.degrees(np.abs(pointing)), np.degrees(np.abs(lighting))


@pytest.mark.parametrize("kind", GROUNDS)
def test_the_arrow_points_where_red_says_and_is_lit_from_the_sun(kind):
    pointing, lighting = errors(kind)
    print(f"worst: points {pointing.max():.1f}°, lit {lighting.max():.1f}°")
    assert pointing.max() < 10
    assert lighting.max() < 10


def test_a_directx_map_is_lit_alike():
    assert errors("floor", normal_map=arrow(-1), convention="DIRECTX")[1].max() < 10


@pytest.fixture
def light_is_not_turned(monkeypatch):
    """Shaders that tip the light with the ground, but no longer turn it with the spin."""
    turned = "light.xyz * crater.frame"
    unspun = "light.xyz * unspun(crater.frame[2])"
    function = """mat3 unspun(vec3 n) {
      return decode_frame(vec3(0.0, atan(n.y, n.x + 1e-9) / 6.2831853, acos(n.z) / 3.1415927));
    }\n"""
    read = source.read

    def mutated(name, included=None):
        text = read(name, included)
        if name != "craters/billboard.vert":
            return text
        assert text.count(turned) == 1
        return text.replace(turned, unspun).replace("void main", function + "void main")

    monkeypatch.setattr(source, "read", mutated)
    gpu_data.compiled_shaders.drop()
    yield
    gpu_data.compiled_shaders.drop()


def test_it_fails_when_only_the_turning_of_the_light_is_taken_out(light_is_not_turned):
    for kind in GROUNDS:
        scenes.reset()
        pointing, lighting = errors(kind)
        assert pointing.max() < 10
        assert lighting[0] < 10, "a red of 0 needs no turning"
        assert (lighting[1:] > 10).all()
