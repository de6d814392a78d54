"""The viewport's matcap and background."""

import tempfile
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import gpu
import numpy as np
from gpu.types import GPUTexture

from ..blender import state
from ..gpu import gpu_data
from ..gpu.frame import Frame
from ..maths.arrays import Floats
from ..maths.colour import display_to_linear

_GRADIENTS = {"SINGLE_COLOR": 0, "LINEAR": 1, "RADIAL": 2}
_EXR_HEADER = 4096


class Background(NamedTuple):
    """The viewport's background, as `background` in reflected.glsl reads it."""

    high: Floats
    low: Floats = np.zeros(3)
    gradient: int = _GRADIENTS["SINGLE_COLOR"]


@state.cached
def blank() -> GPUTexture:
    """A placeholder for a texture that a shader declares and has no use for."""
    return gpu_data.texture(np.zeros((1, 1, 4)), "RGBA16F")


def matcap_path(frame: Frame) -> str | None:
    shading: Any = frame.space.shading
    return shading.selected_studio_light.path if shading.light == "MATCAP" else None


def matcap(frame: Frame) -> tuple[GPUTexture, GPUTexture]:
    """The matcap's diffuse and specular layers."""
    path = matcap_path(frame)
    diffuse, specular = _matcap_loader()(path) if path else (blank(), blank())
    return diffuse, specular if frame.space.shading.show_specular_highlight else blank()


def background(frame: Frame) -> Background:
    shading: Any = frame.space.shading
    world: Any = frame.scene.world
    if shading.background_type == "VIEWPORT":
        return Background(np.array(shading.background_color[:]))
    if shading.background_type == "WORLD" and world:
        return Background(np.array(world.color[:]))
    preferences: Any = bpy.context.preferences
    theme = preferences.themes[0].view_3d.space.gradients
    kind = _GRADIENTS[theme.background_type]
    return _theme_background(kind, theme.gradient[:], theme.high_gradient[:])


# Only the last few are kept, because a user may click through all the matcaps.
_matcap_loader = state.Slot(lambda: lru_cache(maxsize=4)(_load_matcap))


@lru_cache(maxsize=1)
def _theme_background(kind: int, low: tuple[float, ...], high: tuple[float, ...]) -> Background:
    colours = display_to_linear(np.array((high, low))) ** (1 / 2.2 if kind else 1)
    return Background(colours[0], colours[1], kind)


def _load_matcap(path: str) -> tuple[GPUTexture, GPUTexture]:
    content = Path(path).read_bytes()
    header = content[:_EXR_HEADER]
    if b"specular.R\0" not in header:
        return _first_layer(path), blank()
    # Python gets only an EXR's first layer, and Blender puts one named Combined first. The other
    # is renamed as well, because the file's pixels are stored in the order of the names.
    header = header.replace(b"diffuse.", b"Ambient.").replace(b"specular.", b"Combined.")
    with tempfile.TemporaryDirectory() as folder:
        renamed = Path(folder) / "specular.exr"
        renamed.write_bytes(header + content[_EXR_HEADER:])
        return _first_layer(path), _first_layer(str(renamed))


def _first_layer(path: str) -> GPUTexture:
    image = bpy.data.images.load(path)
    try:
        image.gl_load()
        return gpu.texture.from_image(image)  # it outlives the image
    finally:
        bpy.data.images.remove(image)
