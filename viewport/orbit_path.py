"""Draws the path of a selected rig's camera."""

from ..scene.part import Part

PART = Part()
