"""All that a pass needs to know of the picture it draws into."""

from collections.abc import Hashable
from dataclasses import dataclass

from bpy.types import Depsgraph, Scene, SpaceView3D, ViewLayer
from gpu.types import GPUFrameBuffer

from ..maths.arrays import Floats
from ..maths.view import View


@dataclass(frozen=True)
class Frame:
    # The same from redraw to redraw of one viewport region. Passes key their buffers by it.
    viewport: Hashable
    scene: Scene
    view_layer: ViewLayer
    depsgraph: Depsgraph
    space: SpaceView3D
    view: View
    # Linear colour and depth of `view.size` pixels, with the scene already in it.
    framebuffer: GPUFrameBuffer
    # It is drawn once, so a pass cannot wait for the view to come to rest.
    is_final: bool = False
    # In a reflection: the world plane (normal, offset) whose negative side is not drawn.
    clip_plane: Floats | None = None
