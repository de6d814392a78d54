"""Has rigid bodies collide with a ground's relief. By default they meet the mesh without it."""

from bpy.types import Object

from ...common.blender import roles

# A custom property of a ground whose rigid body we have switched to its final mesh.
_SWITCHED = "perilune_switched_rigid_body"


def keep(ground: Object, *, is_raised: bool) -> None:
    body, is_switched = ground.rigid_body, bool(ground.get(_SWITCHED))
    if is_switched and not (is_raised and body):
        del ground[_SWITCHED]
        if body and body.mesh_source == "FINAL":
            body.mesh_source = "DEFORM"
    is_due = is_raised and not is_switched and roles.may_change(ground)
    if is_due and body and body.mesh_source == "DEFORM":
        body.mesh_source, ground[_SWITCHED] = "FINAL", True
