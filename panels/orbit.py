"""The Orbit panel."""

import bpy
from bpy.types import Context, Object, UILayout

from ..common.blender import current
from ..common.blender.part import Part
from ..orbit import controls, status, update_handlers
from ..orbit.rig import jolts, spin
from ..orbit.settings import LOCKS, OrbitSettings, settings_of
from .base import SidebarPanel, paragraph


def _keyable(layout: UILayout, camera: Object, *names: str) -> None:
    for name in names:
        control = controls.CONTROLS[name]
        is_share = control.subtype == "FACTOR"
        if controls.key(name) in camera.keys():  # an older rig that is linked lacks some
            layout.prop(camera, controls.path(name), text=control.label, slider=is_share)


def _target(layout: UILayout, settings: OrbitSettings, prefix: str) -> None:
    layout.prop(settings, f"{prefix}target", text="Target")
    obj = getattr(settings, f"{prefix}target")
    if obj and obj.type == "ARMATURE":
        layout.prop_search(settings, f"{prefix}bone", obj.data, "bones")


class OrbitPanel(SidebarPanel):
    bl_idname = "PERILUNE_PT_orbit"
    bl_label = "Orbit"

    def draw(self, context: Context) -> None:
        layout = self.settings_layout()
        layout.operator("perilune.orbit", icon="CON_CAMERASOLVER")
        camera = status.active_rig(context)
        if camera is None:
            return
        settings = settings_of(camera)
        for problem in filter(None, [*status.problems(camera), spin.note(camera, current.scene())]):
            paragraph(layout, context, problem, "ERROR")
        _target(layout, settings, "")
        layout.prop(settings, "follow")
        _keyable(layout.column(align=True), camera, "distance", "azimuth", "elevation")
        column = layout.column(align=True)
        column.prop(settings, "turns")
        column.prop(settings, "ease")
        layout.prop(settings, "spin_subject")
        layout.prop(settings, "damping")
        layout.prop(settings, "avoid")
        buttons = layout.column(align=True)
        row = buttons.row(align=True)
        row.operator("perilune.orbit_steer")
        row.operator("perilune.orbit_from_view")
        row = buttons.row(align=True)
        row.operator("perilune.orbit_cut_here")
        row.operator("perilune.orbit_bake")
        buttons.operator("perilune.orbit_remove")

    def draw_header_preset(self, context: Context) -> None:
        # In the header, where its coming and going moves no field from under the mouse.
        camera = status.active_rig(context)
        if camera and (share := update_handlers.share_solved(camera)) is not None:
            self.settings_layout().label(text=f"Solving {share:.0%}", icon="TIME")


class _RigPanel(SidebarPanel):
    bl_parent_id = "PERILUNE_PT_orbit"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return status.active_rig(context) is not None

    def draw(self, context: Context) -> None:
        if camera := status.active_rig(context):
            self.lay_out(self.settings_layout(), camera, settings_of(camera))

    def lay_out(self, layout: UILayout, camera: Object, settings: OrbitSettings) -> None:
        raise NotImplementedError


class FramingPanel(_RigPanel):
    bl_idname = "PERILUNE_PT_orbit_framing"
    bl_label = "Framing"

    def lay_out(self, layout: UILayout, camera: Object, settings: OrbitSettings) -> None:
        layout.operator("perilune.orbit_fit", icon="ZOOM_SELECTED")
        layout.prop(settings, "margin")
        layout.prop(settings, "fit_reflection")
        layout.prop(settings, "group")
        if settings.members:
            column = layout.column(align=True)
            for index, member in enumerate(settings.members):
                column.prop(member, "object", text=" " if index else "With")
        _keyable(layout, camera, "off_centre", "pan", "roll")


class LensPanel(_RigPanel):
    bl_idname = "PERILUNE_PT_orbit_lens"
    bl_label = "Lens"

    def lay_out(self, layout: UILayout, camera: Object, settings: OrbitSettings) -> None:
        data = controls.data_of(camera)
        layout.prop(data, controls.lens_path(data), text="Lens")
        _keyable(layout, camera, "dolly_zoom", "ortho_blend")
        assert data.dof
        layout.prop(data.dof, "use_dof", text="Depth of Field")
        if data.dof.use_dof:
            layout.prop(data.dof, "aperture_fstop")
        layout.prop(settings, "auto_clip")


class ShakePanel(_RigPanel):
    bl_idname = "PERILUNE_PT_orbit_shake"
    bl_label = "Shake"

    def lay_out(self, layout: UILayout, camera: Object, settings: OrbitSettings) -> None:
        _keyable(layout, camera, "shake")
        column = layout.column(align=True)
        column.active = controls.in_use(camera, "shake")
        column.prop(settings, "shake_speed")
        column.prop(settings, "shake_seed")
        _keyable(layout, camera, "jolt")
        if settings.jolt and not jolts.has(camera):
            paragraph(layout, bpy.context, "No crater appears during this shot")


class SecondTargetPanel(_RigPanel):
    bl_idname = "PERILUNE_PT_orbit_second"
    bl_label = "Second Target"

    def lay_out(self, layout: UILayout, camera: Object, settings: OrbitSettings) -> None:
        _target(layout, settings, "second_")
        row = layout.row()
        row.active = settings.second_target is not None
        _keyable(row, camera, "target_blend")


class ShotPanel(_RigPanel):
    bl_idname = "PERILUNE_PT_orbit_shot"
    bl_label = "Shot"

    def lay_out(self, layout: UILayout, camera: Object, settings: OrbitSettings) -> None:
        layout.prop(settings, "use_scene_range")
        column = layout.column(align=True)
        column.prop(settings, "frame_start")
        column.prop(settings, "frame_end")
        layout.prop(settings, "hold")
        layout.operator("perilune.orbit_update", icon="FILE_REFRESH")


class AvoidPanel(_RigPanel):
    bl_idname = "PERILUNE_PT_orbit_avoid"
    bl_label = "Avoidance"

    def lay_out(self, layout: UILayout, camera: Object, settings: OrbitSettings) -> None:
        layout.active = settings.avoid is not None
        layout.prop(settings, "avoid_time", text="Ease")
        column = layout.column(heading="Lock", align=True)
        for name in LOCKS:
            column.prop(settings, name)


PART = Part(
    classes=(
        OrbitPanel,
        FramingPanel,
        LensPanel,
        ShakePanel,
        AvoidPanel,
        SecondTargetPanel,
        ShotPanel,
    )
)
