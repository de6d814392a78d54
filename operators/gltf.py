"""Operators: gltf."""

from ..scene.part import Part

PART = Part()
