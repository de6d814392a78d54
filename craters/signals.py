"""Changes that settings and storage announce to the layers above them, which they cannot import.

`part.py` connects the receivers.
"""

from ..common.blender.signals import Signal

# A setting that decides where craters are scattered has changed.
scatter_changed = Signal()
# The craters, or a setting that decides how they render, have changed.
appearance_changed = Signal()
