"""The shaders of shadows in Solid shading."""

PROGRAMS: tuple[tuple[str, str], ...] = (
    ("screen.vert", "shadows/darken.frag"),
    ("screen.vert", "shadows/depth_range.frag"),
    ("screen.vert", "shadows/height_lookup.frag"),
    ("screen.vert", "shadows/map_lookup.frag"),
    ("screen.vert", "shadows/object_edges.frag"),
    ("screen.vert", "shadows/object_light.frag"),
    ("screen.vert", "shadows/surface.frag"),
    ("screen.vert", "shadows/sweep.frag"),
    ("screen.vert", "shadows/sweep_start.frag"),
    ("craters/height_billboard.vert", "craters/height_billboard.frag"),
    ("shadows/diced_terrain.vert", "shadows/terrain.frag"),
    ("shadows/ground_caster.vert", "shadows/ground_caster.frag"),
    ("shadows/terrain.vert", "shadows/terrain.frag"),
    ("solid/instanced.vert", "solid/caster.frag"),
    ("solid/instanced.vert", "solid/receiver.frag"),
    ("solid/merged.vert", "solid/caster.frag"),
    ("solid/merged.vert", "solid/receiver.frag"),
)
