"""Operators: bake."""

from ..scene.part import Part

PART = Part()
