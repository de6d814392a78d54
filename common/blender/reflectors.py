"""Where a mirror reflects, for the tools that cannot import the mirror's package."""

from collections.abc import Callable
from typing import ClassVar, Protocol

from bpy.types import Depsgraph, Object

from ..maths.arrays import Floats


class Faces(Protocol):
    """A mirror's reflecting faces, in its object's space."""

    @property
    def plane(self) -> Floats:
        """(normal, offset): normal · point + offset is 0 on the plane."""

    @property
    def corners(self) -> Floats:
        """The triangles, (n, 3, 3)."""


class Reflectors:
    """The mirror's part.py fills this in."""

    faces: ClassVar[Callable[[Object, Depsgraph], Faces | None]]
