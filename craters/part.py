"""What crater sets register and listen to."""

from bpy.props import PointerProperty
from bpy.types import Depsgraph, Object, Scene

from ..common.blender import roles
from ..common.blender.changes import Changes
from ..common.blender.part import Part
from . import following, signals
from .render import updates
from .scatter import scattering
from .settings import CraterSettings
from .storage import ground, links, selection, store


def _on_edit(scene: Scene, depsgraph: Depsgraph, changes: Changes) -> None:
    following.on_edit(scene, changes.geometry, is_regrouped=depsgraph.id_type_updated("COLLECTION"))
    if changes.geometry or changes.types & {"PARTICLE", "NODETREE"}:
        following.leave_picked_collections_later()
    if depsgraph.view_layer:
        selection.follow(depsgraph.view_layer)
    for obj in roles.cached("CRATERS", scene):
        selection.lock(obj)
        is_rewritten = bool(obj.data and obj.data.session_uid in changes.geometry)
        is_edited = is_rewritten and store.notice_edit(obj)
        parent = store.ground_of(obj)
        if not parent or ground.is_being_read(parent):
            continue
        # A set that moves without its ground has been given another, or an offset.
        if (
            is_edited
            or parent.session_uid in changes.geometry
            or changes.transform & {obj.session_uid, parent.session_uid} == {obj.session_uid}
        ):
            scattering.follow_ground_later(obj)


def _verify(scene: Scene) -> None:
    """An undo step or a file may hold an edit of the ground without the work that followed."""
    following.finish_later()
    for obj in roles.cached("CRATERS", scene):
        store.notice_edit(obj)
        scattering.follow_ground_later(obj)


def _on_load(scene: Scene) -> None:
    """Older files have sets that can be selected, and no links."""
    following.catch_up(scene)
    for layer in scene.view_layers:
        selection.activate_ground(layer)


signals.scatter_changed.connect(scattering.follow_settings)
signals.appearance_changed.connect(updates.sync)

PART = Part(
    classes=(CraterSettings, links.CraterSetLink),
    properties=(
        (Object, "perilune_craters", PointerProperty(type=CraterSettings)),
        *links.PROPERTIES,
    ),
    on_edit=_on_edit,
    verify=_verify,
    on_load=_on_load,
    on_import=following.on_import,
    # A scene that holds none of our objects does not tell of its edits.
    before_output=following.leave_picked_collections,
)
