"""Lets a lower layer announce a change to the layers above it, which it cannot import."""

from collections.abc import Callable

from bpy.types import Object


class Signal:
    """Call it with an object to call each receiver with that object."""

    def __init__(self) -> None:
        self._receivers: list[Callable[[Object], object]] = []

    def connect(self, receiver: Callable[[Object], object]) -> None:
        self._receivers.append(receiver)

    def __call__(self, obj: Object) -> None:
        for receiver in self._receivers:
            receiver(obj)
