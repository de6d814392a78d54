"""What crater sets register and listen to."""

from ..part import Part

PART = Part()
