"""The shaders of captures and playblasts."""

PROGRAMS: tuple[tuple[str, str], ...] = (("screen.vert", "output/depth_of_field.frag"),)
