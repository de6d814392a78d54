"""Panels: craters."""

from ..scene.part import Part

PART = Part()
