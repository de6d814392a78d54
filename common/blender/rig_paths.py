"""How to recognise an orbit rig's own constraints, properties and drivers in a file.

Code that asks what a camera depends on has to skip them, because they are derived data.
"""

from bpy.types import FCurve

# The start of the name of each of a rig's constraints.
PREFIX = "Orbit "
# Custom properties that carry a value from one driver to the next.
INTERMEDIATE = "orbit_stage_"
# Custom properties that hold the result of a solve.
SOLVED = "orbit_solved_"


def is_rig_path(path: str) -> bool:
    """Whether a data path on a camera object leads to something that the rig has generated."""
    return path.startswith((f'constraints["{PREFIX}', f'["{INTERMEDIATE}', f'["{SOLVED}'))


def reads_rig(curve: FCurve) -> bool:
    """Whether a driver on a camera's data is one of a rig's."""
    assert curve.driver
    variables = curve.driver.variables
    return any(item.targets[0].data_path.startswith('["orbit_') for item in variables)
