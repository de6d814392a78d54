"""The shaders that draw the scene as Solid shading does."""

PROGRAMS: tuple[tuple[str, str], ...] = (
    ("solid/instanced.vert", "solid/opaque.frag"),
    ("solid/instanced.vert", "solid/transparent.frag"),
    ("solid/merged.vert", "solid/opaque.frag"),
    ("solid/merged.vert", "solid/transparent.frag"),
)
