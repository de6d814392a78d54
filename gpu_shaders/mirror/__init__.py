"""The shaders of mirrors."""

PROGRAMS: tuple[tuple[str, str], ...] = (
    ("screen.vert", "mirror/blur_down.frag"),
    ("screen.vert", "mirror/blur_start.frag"),
    ("screen.vert", "mirror/blur_up.frag"),
    ("screen.vert", "mirror/fade.frag"),
    ("screen.vert", "mirror/resolve_transparency.frag"),
    ("screen.vert", "mirror/edge_blend.frag"),
    ("screen.vert", "mirror/edge_find.frag"),
    ("mirror/mirror.vert", "mirror/mirror.frag"),
    ("mirror/mirror.vert", "mirror/edge_mask.frag"),
)
