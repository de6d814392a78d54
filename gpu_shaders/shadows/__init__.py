"""The shaders of shadows in Solid shading."""

PROGRAMS: tuple[tuple[str, str], ...] = ()
