"""Changes that settings and storage announce to the layers above them, which they cannot import.

`part.py` connects the receivers.
"""

from collections.abc import Callable

from bpy.types import Object


class Signal:
    """Call it with a crater set to call each receiver with that set."""

    def __init__(self) -> None:
        self._receivers: list[Callable[[Object], None]] = []

    def connect(self, receiver: Callable[[Object], None]) -> None:
        self._receivers.append(receiver)

    def __call__(self, obj: Object) -> None:
        for receiver in self._receivers:
            receiver(obj)


# A setting that decides where craters are scattered has changed.
scatter_changed = Signal()
# The craters, or a setting that decides how they render, have changed.
appearance_changed = Signal()
