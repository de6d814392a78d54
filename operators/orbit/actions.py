"""The one-click operators on a rig."""

from bpy.types import Context

from .base import RigAction, active_rig, auto_key, pose_of, viewport_view


class Fit(RigAction):
    bl_idname = "perilune.orbit_fit"
    bl_label = "Fit Subject"
    bl_description = (
        "Set the distance at which the subject stays in the picture all through the shot"
    )

    def run(self, context: Context) -> None:
        rig = active_rig(context)
        before = pose_of(rig)
        rig.fit()
        auto_key(context, rig, before)


class FromView(RigAction):
    bl_idname = "perilune.orbit_from_view"
    bl_label = "From View"
    bl_description = "Bring the camera to where this viewport looks from"

    def run(self, context: Context) -> None:
        rig = active_rig(context)
        before = pose_of(rig)
        rig.match_view(viewport_view(context))
        auto_key(context, rig, before)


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
