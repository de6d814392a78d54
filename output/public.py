"""Public names."""

from .capture import capture
from .gltf import export_gltf
from .playblast import Playblast, playblast

__all__ = ["Playblast", "capture", "export_gltf", "playblast"]
