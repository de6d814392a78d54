"""What rocks register and listen to."""

from ...common.blender.part import Part

PART = Part()
