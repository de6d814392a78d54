"""What the render data listens to."""

from ..part import Part

PART = Part()
