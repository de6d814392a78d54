"""Proves that a misspelt setting fails the type check. mypy reads this file, and nothing runs it.

If a tool's settings lose their type, its `type: ignore` is unused, which is an error.
"""

from perilune import api


def spelt_right(rig: api.Rig, mirror: api.Mirror, craters: api.CraterSet) -> float:
    return rig.settings.damping + mirror.settings.strength + craters.settings.count


def misspelt(rig: api.Rig, mirror: api.Mirror, craters: api.CraterSet) -> None:
    print(rig.settings.dampnig)  # type: ignore[attr-defined]
    print(mirror.settings.strenght)  # type: ignore[attr-defined]
    print(craters.settings.cuont)  # type: ignore[attr-defined]
    rig.settings.dampnig = 1  # type: ignore[attr-defined]
    mirror.settings.strenght = 1  # type: ignore[attr-defined]
    craters.settings.cuont = 1  # type: ignore[attr-defined]
