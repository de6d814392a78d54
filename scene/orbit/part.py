"""What the orbit rig registers and listens to."""

from ..part import Part

PART = Part()
