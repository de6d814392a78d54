"""The shaders of captures and playblasts."""

PROGRAMS: tuple[tuple[str, str], ...] = ()
