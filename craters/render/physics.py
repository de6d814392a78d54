"""Has rigid bodies collide with a ground's relief. By default they meet the mesh without it."""

from bpy.types import Object

from ...common.blender import roles

# A custom property of a ground whose rigid body we have switched to its final mesh.
_SWITCHED = "perilune_switched_rigid_body"


def keep(ground: Object, *, is_raised: bool) -> None:
    body = ground.rigid_body
    if ground.get(_SWITCHED) and not (is_raised and body):
        del ground[_SWITCHED]
        if body and body.mesh_source == "FINAL":
            body.mesh_source = "DEFORM"
    elif is_raised and body and body.mesh_source == "DEFORM" and not ground.get(_SWITCHED):
        if roles.may_change(ground):
            body.mesh_source, ground[_SWITCHED] = "FINAL", True
