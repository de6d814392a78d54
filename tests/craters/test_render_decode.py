"""The orientation colour is decoded in three languages, which must agree."""

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Euler, Matrix

from bl_ext.user_default.perilune.common.gpu import gpu_context, gpu_data
from bl_ext.user_default.perilune.common.nodes import owned
from bl_ext.user_default.perilune.craters.model import billboard
from bl_ext.user_default.perilune.craters.render import decoding
from bl_ext.user_default.perilune.gpu_shaders import loader, source
from support import rendering, scenes

VERTEX = "in vec2 corner;\nvoid main() { gl_Position = vec4(corner, 0.0, 1.0); }"
FRAGMENT = """
uniform sampler2D colours;
uniform mat4 matrix;
out vec4 axis;
void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  mat3 frame = decode_frame(texelFetch(colours, ivec2(pixel.x, 0), 0).rgb);
  axis = vec4(frame_to_world(frame, matrix, transpose(inverse(matrix)))[pixel.y], 1.0);
}
"""


def frames_in_glsl(colours, matrix):
    gpu_context.ensure()
    shader = loader.compile_text(VERTEX, source.read("craters/decode.glsl") + FRAGMENT)
    data = gpu.types.Buffer("FLOAT", colours.size, colours.ravel())
    texture = gpu.types.GPUTexture((len(colours), 1), format="RGBA32F", data=data)
    offscreen = gpu.types.GPUOffScreen(len(colours), 3, format="RGBA32F")
    try:
        with gpu_data.bound(offscreen):
            shader.bind()
            shader.uniform_sampler("colours", texture)
            shader.uniform_float("matrix", matrix)
            batch_for_shader(shader, "TRIS", {"corner": [(-1, -1), (3, -1), (-1, 3)]}).draw(shader)
            pixels = gpu_data.read_colour(gpu.state.active_framebuffer_get(), (len(colours), 3))
    finally:
        offscreen.free()
    return pixels[..., :3].transpose(1, 2, 0)


def frames_in_nodes(colours, matrix):
    mesh = bpy.data.meshes.new("Points")
    mesh.vertices.add(len(colours))
    orientation = mesh.attributes.new("orientation", "FLOAT_COLOR", "POINT")
    orientation.data.foreach_set("color", colours.ravel())

    def build(graph):
        transform = graph.node("CombineMatrix", *np.array(matrix).T.ravel().tolist())
        points = graph.input("Geometry", "Geometry")
        graph.output("Geometry", "Geometry", decoding.decoded(points, transform, is_custom=False))

    obj = scenes.link("Points", mesh)
    owned.keep_modifier(obj, "Test", build, None)
    decoded = rendering.evaluated(obj)
    u, normal = (rendering.points_of(decoded, a.name) for a in (decoding.U, decoding.NORMAL))
    return np.stack((u, np.cross(normal, u), normal), axis=2)


def test_glsl_nodes_and_numpy_give_the_same_frames():
    colours = np.random.default_rng(0).random((256, 4), dtype=np.float32)
    colours[:8, :3] = np.indices((2, 2, 2)).reshape(3, -1).T
    for matrix in (Matrix(), Matrix.LocRotScale((5, 6, 7), Euler((0.3, 1, 2)), (2, -0.7, 1.3))):
        nowhere = np.zeros((len(colours), 3))
        expected = billboard.to_world(np.array(matrix), nowhere, colours, nowhere[:, 0]).frames
        assert np.abs(frames_in_nodes(colours, matrix) - expected).max() < 1e-4
        assert np.abs(frames_in_glsl(colours, matrix) - expected).max() < 1e-4
