"""The planets and moons that catalogues name."""

import unicodedata
from typing import NamedTuple


class Body(NamedTuple):
    name: str
    radius: float  # the mean, in metres
    # Craters wider than this many metres have flat floors and central peaks.
    transition: float


def _in_km(name: str, radius_km: float, transition_km: float) -> Body:
    return Body(name, radius_km * 1000, transition_km * 1000)


# The transition diameter varies inversely with gravity. These are its products with gravity, in
# km · m/s², on the Moon and on Ceres.
_ROCK, _ICE = 15 * 1.62, 8 * 0.28

MOON = _in_km("Moon", 1737.4, 15)
MARS = _in_km("Mars", 3389.9, 8)
# Mars's polar radius over its equatorial one.
MARS_AXIS_RATIO = 3376.2 / 3396.19
BODIES = {
    body.name.upper(): body
    for body in (
        MOON,
        MARS,
        _in_km("Mercury", 2439.4, 10),
        _in_km("Ceres", 469.7, 8),
        _in_km("Vesta", 262.7, 34),
        *(
            _in_km(name, radius, crust / gravity)
            for name, radius, crust, gravity in (
                ("Venus", 6051.8, _ROCK, 8.87),
                ("Earth", 6371, _ROCK, 9.81),
                ("Phobos", 11.1, _ROCK, 0.0057),
                ("Deimos", 6.2, _ROCK, 0.003),
                ("Io", 1821.6, _ROCK, 1.8),
                ("Europa", 1560.8, _ICE, 1.31),
                ("Ganymede", 2634.1, _ICE, 1.43),
                ("Callisto", 2410.3, _ICE, 1.24),
                ("Mimas", 198.2, _ICE, 0.064),
                ("Enceladus", 252.1, _ICE, 0.113),
                ("Tethys", 531, _ICE, 0.146),
                ("Dione", 561.4, _ICE, 0.232),
                ("Rhea", 763.8, _ICE, 0.264),
                ("Titan", 2574.7, _ICE, 1.35),
                ("Iapetus", 734.5, _ICE, 0.223),
                ("Miranda", 235.8, _ICE, 0.077),
                ("Ariel", 578.9, _ICE, 0.25),
                ("Umbriel", 584.7, _ICE, 0.25),
                ("Titania", 788.9, _ICE, 0.37),
                ("Oberon", 761.4, _ICE, 0.35),
                ("Triton", 1353.4, _ICE, 0.78),
                ("Pluto", 1188.3, _ICE, 0.62),
                ("Charon", 606, _ICE, 0.288),
            )
        ),
    )
}


def key_of(name: str) -> str:
    """The one spelling of names such as "The Moon" and "(4) Vesta", as `BODIES` has it."""
    key = unicodedata.normalize("NFKC", name).upper().strip().rstrip(".")
    key = key.lstrip("(0123456789) ").removeprefix("THE ")
    return "MOON" if key in ("LUNA", "EARTH'S MOON") else key


def with_radius(radius: float) -> Body | None:
    """The body of this radius. There is room for an equatorial one in place of the mean."""
    nearest = min(BODIES.values(), key=lambda body: abs(body.radius - radius))
    return nearest if abs(nearest.radius - radius) < 0.003 * radius else None
