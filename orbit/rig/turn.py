"""How far the turn has come on each frame."""

from bpy.types import Object

from ..settings import frame_range, settings_of
from .definition import number


def expression(camera: Object) -> str:
    """The angle of the turn, for a driver."""
    settings = settings_of(camera)
    start, end = frame_range(camera)
    share = f"(frame-{number(start)})/{end + 1 - start}"
    if settings.hold:
        # The half frame before the start gives a loop's first frame its full motion blur.
        share = f"(min({share},1) if frame>={start - 0.5} else 0)"
    if settings.ease:
        # Cycloidal motion: at an Ease of 1, both speed and acceleration are 0 at either end.
        share = f"({share}-{number(settings.ease)}*sin(2*pi*{share})/(2*pi))"
    return f"2*pi*fmod({number(settings.turns)}*{share},1)"


def loops(camera: Object) -> bool:
    turns = settings_of(camera).turns
    return bool(turns) and turns.is_integer()
