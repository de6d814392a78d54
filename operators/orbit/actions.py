"""The one-click operators on a rig."""

from bpy.types import Context

from ...common.blender import current
from ...orbit import keying
from .base import RigAction, active_rig, viewport_view


class Fit(RigAction):
    bl_idname = "perilune.orbit_fit"
    bl_label = "Fit Subject"
    bl_description = (
        "Set the distance at which the subject stays in the picture all through the shot"
    )

    def run(self, context: Context) -> None:
        rig = active_rig(context)
        before = keying.pose_of(rig.camera)
        rig.fit()
        keying.auto_key(rig.camera, current.scene(), before)


class FromView(RigAction):
    bl_idname = "perilune.orbit_from_view"
    bl_label = "From View"
    bl_description = "Bring the camera to where this viewport looks from"

    def run(self, context: Context) -> None:
        rig = active_rig(context)
        before = keying.pose_of(rig.camera)
        rig.match_view(viewport_view(context))
        keying.auto_key(rig.camera, current.scene(), before)


class CutHere(RigAction):
    bl_idname = "perilune.orbit_cut_here"
    bl_label = "Cut Here"
    bl_description = "Bind the camera to a marker, so that the scene cuts to it on this frame"
    changes_rig = False

    def run(self, context: Context) -> None:
        active_rig(context).cut_here()
        for area in context.screen.areas if context.screen else ():
            area.tag_redraw()  # the timeline is not told of a script's marker


class Solve(RigAction):
    bl_idname = "perilune.orbit_update"
    bl_label = "Solve Now"
    bl_description = "Solve the shot again, as after a change to a simulation or a cache file"

    def run(self, context: Context) -> None:
        active_rig(context).update()


class Bake(RigAction):
    bl_idname = "perilune.orbit_bake"
    bl_label = "Bake"
    bl_description = "Add a plain camera with a key on every frame of the shot, for export"
    changes_rig = False

    def run(self, context: Context) -> None:
        self.report({"INFO"}, f"Added '{active_rig(context).bake().name}'")


class Remove(RigAction):
    bl_idname = "perilune.orbit_remove"
    bl_label = "Remove"
    bl_description = "Delete the orbit camera, and give the scene its old camera back"
    needs_target = False

    def run(self, context: Context) -> None:
        active_rig(context).remove()
