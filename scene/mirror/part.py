"""What mirrors register and listen to."""

from ..part import Part

PART = Part()
