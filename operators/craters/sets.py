"""Making, scattering and removing crater sets."""

from typing import Annotated

from bpy.props import EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Object

from ... import api
from ...common.blender import roles
from ...common.blender.properties import typed
from ...craters import making, presets
from ...craters.model.crater_arrays import MAX_CRATERS
from ...craters.storage import selection, store
from ..base import Action, active_object, mode_obstacle

_PRESETS = [(name, it.label, it.description) for name, it in presets.PRESETS.items()]


def ground_obstacle(context: Context) -> str | None:
    obj = context.active_object
    return mode_obstacle(context) if obj and obj.type == "MESH" else "Select a mesh as the ground"


def active_ground(context: Context) -> Object:
    """The active mesh, or its ground if it is a crater set."""
    obj = active_object(context)
    return store.editable_ground(obj) if roles.role_of(obj) == "CRATERS" else obj


def active_set(context: Context) -> api.CraterSet:
    obj = store.set_for(context.active_object)
    assert obj
    return api.CraterSet(obj)


class SetAction(Action):
    """Acts on the active crater set, or on the chosen set of the active ground."""

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        if not store.set_for(context.active_object):
            return "Select a crater set or its ground"
        return mode_obstacle(context)


@typed
class PERILUNE_OT_scatter(Action):
    """Cover the active mesh in a new set of craters"""

    bl_idname = "perilune.scatter"
    bl_label = "Scatter Craters"

    preset: Annotated[
        str, EnumProperty(name="Preset", description="The kind of ground", items=_PRESETS)
    ]
    count: Annotated[
        int,
        IntProperty(
            name="Count",
            description="Number of craters. At 0, it is the preset's",
            min=0,
            max=MAX_CRATERS,
            soft_max=200_000,
            options={"SKIP_SAVE"},
        ),
    ]
    seed: Annotated[
        int,
        IntProperty(
            name="Seed",
            description="Each seed gives other craters. At 0, it is the first one not in use",
            min=0,
            options={"SKIP_SAVE"},
        ),
    ]

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return ground_obstacle(context)

    def run(self, context: Context) -> None:
        count, seed = self.count or None, self.seed or None
        api.scatter(active_ground(context), preset=self.preset, count=count, seed=seed)


@typed
class PERILUNE_OT_craters_preset(SetAction):
    """Scatter the set again as a kind of ground, with sizes fitted to it"""

    bl_idname = "perilune.craters_preset"
    bl_label = "Crater Preset"

    preset: Annotated[
        str, EnumProperty(name="Preset", description="The kind of ground", items=_PRESETS)
    ]

    def run(self, context: Context) -> None:
        active_set(context).rescatter(preset=self.preset)


class PERILUNE_OT_craters_rescatter(SetAction):
    """Scatter afresh over the ground, the image and the camera's path as they are now"""

    bl_idname = "perilune.craters_rescatter"
    bl_label = "Scatter Again"

    def run(self, context: Context) -> None:
        active_set(context).rescatter()


class PERILUNE_OT_craters_new_seed(SetAction):
    """Scatter other craters with the same settings"""

    bl_idname = "perilune.craters_new_seed"
    bl_label = "New Seed"

    def run(self, context: Context) -> None:
        craters = active_set(context)
        craters.rescatter(seed=making.free_seed(craters.ground, craters.settings.seed + 1))


class PERILUNE_OT_craters_restore(SetAction):
    """Let the scatter cover the erased places again"""

    bl_idname = "perilune.craters_restore"
    bl_label = "Restore Erased"

    def run(self, context: Context) -> None:
        active_set(context).restore_erased()


@typed
class ListedSet:
    """For the buttons in a row of the panel's list."""

    name: Annotated[
        str,
        StringProperty(
            name="Set",
            description="The name of one of the ground's sets. If empty: the chosen one",
            options={"HIDDEN", "SKIP_SAVE"},
        ),
    ]

    def listed_set(self, context: Context) -> Object:
        chosen = active_set(context).object
        for obj in store.sets_beside(chosen):
            if obj.name_full == (self.name or chosen.name_full):
                return obj
        raise ValueError(f"the ground has no crater set named '{self.name}'")


class PERILUNE_OT_craters_choose(ListedSet, SetAction):
    """Show this set's settings, and have the brush and the buttons work on it"""

    bl_idname = "perilune.craters_choose"
    bl_label = "Choose Crater Set"
    bl_options = {"UNDO", "INTERNAL"}

    def run(self, context: Context) -> None:
        assert context.view_layer
        obj = self.listed_set(context)
        selection.activate_ground(context.view_layer)
        store.choose(obj)


class PERILUNE_OT_craters_remove(ListedSet, SetAction):
    """Delete the crater set, and leave its ground as it was"""

    bl_idname = "perilune.craters_remove"
    bl_label = "Remove Craters"

    def run(self, context: Context) -> None:
        assert context.view_layer
        obj = self.listed_set(context)
        selection.activate_ground(context.view_layer)
        api.CraterSet(obj).remove()


@typed
class PERILUNE_OT_craters_from_impacts(Action):
    """Add a crater where and when each selected object first hits the active mesh"""

    bl_idname = "perilune.craters_from_impacts"
    bl_label = "Craters from Impacts"

    size: Annotated[
        float,
        FloatProperty(
            name="Size",
            description="Scales the diameter, which follows from each object's size and speed",
            default=1,
            min=0.001,
            max=1000,
            soft_min=0.1,
            soft_max=10,
        ),
    ]

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        if not set(context.selected_objects or ()) - {context.active_object}:
            return "Select the falling objects, and then the ground"
        return ground_obstacle(context)

    def run(self, context: Context) -> None:
        ground = active_ground(context)
        bodies = [obj for obj in context.selected_objects or () if roles.role_of(obj) != "CRATERS"]
        is_new, hits = not store.set_for(context.active_object), 0
        craters = api.craters(ground) if is_new else active_set(context)
        try:
            hits = craters.add_impacts(bodies, size=self.size)
        finally:
            if is_new and not hits:
                craters.remove()
        if not hits:
            raise ValueError(f"no selected object hits '{ground.name}' within the scene's frames")
        self.report({"INFO"}, f"Impacts: {hits:,}")
