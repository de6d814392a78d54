"""Making, re-scattering and removing crater sets."""

from bpy.types import Context

from ... import api
from ..base import Action, active_object


class PERILUNE_OT_scatter(Action):
    """Cover the active mesh in craters"""

    bl_idname = "perilune.scatter"
    bl_label = "Scatter Craters"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        obj = context.active_object
        return None if obj and obj.type == "MESH" else "Select a mesh to be the ground"

    def run(self, context: Context) -> None:
        api.scatter(active_object(context))
