"""The public names. They do all that the buttons do; docs/scripting.md describes them."""

from .output.bake import *
from .output.capture import capture as capture
from .output.gltf import *
from .output.playblast import Playblast as Playblast
from .output.playblast import playblast as playblast
from .scene.craters.public import *
from .scene.mirror.public import *
from .scene.orbit.public import *
from .scene.view import View as View
