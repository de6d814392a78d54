"""The shaders that draw and bake craters."""

PROGRAMS: tuple[tuple[str, str], ...] = (
    ("screen.vert", "craters/add.frag"),
    ("screen.vert", "craters/composite.frag"),
    ("screen.vert", "craters/composite_antialiased.frag"),
    ("screen.vert", "craters/clear.frag"),
    ("screen.vert", "craters/light.frag"),
    ("screen.vert", "craters/regolith.frag"),
    ("screen.vert", "craters/bake_regolith.frag"),
    ("craters/billboard.vert", "craters/soil.frag"),
    ("craters/bake_ground.vert", "craters/bake_count.frag"),
    ("craters/bake_ground.vert", "craters/bake_ground.frag"),
    ("craters/bake_billboard.vert", "craters/bake_billboard.frag"),
    ("craters/bake_map.vert", "craters/bake_map.frag"),
    ("craters/billboard.vert", "craters/billboard.frag"),
    ("craters/diced_ground.vert", "craters/diced_ground.frag"),
    ("craters/ground.vert", "craters/ground.frag"),
)
