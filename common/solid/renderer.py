"""Draws a batched scene as Solid shading would."""

from typing import Any

import gpu
import numpy as np
from gpu.types import GPUShader, GPUUniformBuf

from ..gpu import gpu_data
from ..gpu.frame import Frame
from ..maths.arrays import Floats, Ints
from ..maths.view import View
from . import environment
from .batched_scene import BatchedScene
from .counts import counts
from .paints import Style, Texture
from .studio import Lights

_EXTENSIONS = {"REPEAT": 0, "EXTEND": 1, "CLIP": 2, "MIRROR": 3}
_LEAST_ALPHA = 0.1
# In pixels. A face this near the plane lies in it, whatever rounding made of it.
_IN_PLANE = 0.05
_OVERLAP = 2
# In pixels. It makes a three-sided tube as wide as the lines that Blender draws for hair.
_STRAND_RADIUS = 0.8


def clipping(planes: Floats, origin: Floats) -> GPUUniformBuf:
    """The block of clipping.glsl, for points that are measured from an origin."""
    moved = np.column_stack((planes[:, :3], planes @ (*origin, 1)))
    return gpu_data.uniform_buffer("solid/clipping.glsl", {"planes": moved})


class SolidRenderer:
    """Draws in one frame. It moves the world's origin to the eye, for precision."""

    def __init__(
        self, frame: Frame, batched: BatchedScene, lights: Lights, depth_offset: float
    ) -> None:
        assert frame.clip_plane is not None
        self.frame, self._batched, self._depth_offset = frame, batched, depth_offset
        view = frame.view
        self._eye = view.inverse_view[:3, 3]
        turned = view.view_matrix.copy()
        turned[:3, 3] = 0
        self._pixel = 2 / abs(float(view.projection[1, 1]) * view.size[1])
        from_eye = View(turned, view.projection, view.size)
        diffuse, specular = environment.matcap(frame)
        self._inputs: dict[str, Any] = {
            "view": gpu_data.uniform_buffer("view.glsl", from_eye.uniform_fields()),
            "studio": lights.uniform_buffer(),
            "clipping": clipping(frame.clipping_region, self._eye),
            "clip_plane": [*frame.clip_plane[:3], frame.clip_plane @ (*self._eye, 1)],
            "least_height": (_IN_PLANE * self._pixel, 0),
            "matcap_diffuse": diffuse,
            "matcap_specular": specular,
        }
        self._is_mirrored = view.is_mirrored

    def close_cuts(self, thickness: float) -> None:
        """With back faces culled, the background would show where the clip plane cuts an object.

        So faces in the plane are drawn (the mirror's own are culled), and cut ones overlap it.
        """
        self._inputs["clip_plane"][3] += 2 * thickness
        self._inputs["least_height"] = -_IN_PLANE * self._pixel, -_OVERLAP * self._pixel

    def draw(self, items: Ints, fragment: str) -> None:
        state, shading = gpu.state, self.frame.space.shading
        state.depth_test_set("LESS_EQUAL")
        state.face_culling_set("BACK" if shading.show_backface_culling else "NONE")
        kind, shader = None, None
        for index in items.tolist():
            drawable = self._batched.drawables[index]
            key = drawable.batch_key
            wanted = drawable.vertex_shader, key.texture, key.style
            if shader is None or wanted != kind:
                kind, shader = wanted, self._bound_shader(*wanted, fragment)
            state.front_facing_set(self._is_mirrored != drawable.is_flipped)
            shader.uniform_float("origin", (drawable.origin - self._eye).tolist())
            mesh = drawable.prepare(shader)
            mesh.batch().draw_instanced(shader, instance_count=drawable.count)
            counts()["draw calls"] += 1
            counts()["drawn triangles"] += mesh.triangle_count * drawable.count
        state.face_culling_set("NONE")
        state.front_facing_set(False)

    def _bound_shader(
        self, vertex: str, texture: Texture | None, style: Style, fragment: str
    ) -> GPUShader:
        defines: list[str] = ["FLAT" if style == Style.UNLIT else self.frame.space.shading.light]
        inputs = self._inputs | {"image": environment.blank()}
        inputs["widening"] = _STRAND_RADIUS * self._pixel * (style == Style.STRAND)
        if fragment == "transparent":
            inputs["depth_offset"] = self._depth_offset
        if texture:
            defines.append("TEXTURED")
            alpha = texture.image.alpha_mode
            cut = _LEAST_ALPHA if alpha in ("STRAIGHT", "PREMUL") else 0
            extension = _EXTENSIONS[texture.extension]
            inputs["image"] = gpu.texture.from_image(texture.image)
            inputs["sampling"] = extension, texture.is_closest, alpha == "PREMUL", cut
        files = f"solid/{vertex}.vert", f"solid/{fragment}.frag"
        return gpu_data.bound_shader(*files, inputs, *defines)
