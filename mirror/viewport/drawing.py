"""The entry points of the mirror pass."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from bpy.types import Object

from ...common.blender import placements, roles, state
from ...common.blender.changes import DirtySet
from ...common.gpu import passes
from ...common.gpu.frame import Frame
from ...common.maths.screen_bounds import Rectangle
from ...common.solid.batched_scene import BatchedScene, sharing_key
from . import material_maps
from .antialiasing import EdgeAntialiasing
from .reflections import Reflections, Stage
from .visibility import MirrorMeshes


@dataclass
class _Viewport:
    """The state of one viewport. Shared meshes and batches live while some viewport holds them."""

    meshes: MirrorMeshes | None = None
    batched: BatchedScene | None = None
    reflections: Reflections = field(default_factory=Reflections)
    antialiasing: EdgeAntialiasing = field(default_factory=EdgeAntialiasing)


_viewports: state.Slot[dict[Hashable, _Viewport]] = state.Slot(dict)
_meshes: state.Slot[WeakValueDictionary[Hashable, MirrorMeshes]] = state.Slot(WeakValueDictionary)
_batched_scenes: state.Slot[WeakValueDictionary[Hashable, BatchedScene]] = state.Slot(
    WeakValueDictionary
)


def draw(frame: Frame) -> None:
    """Draw into the frame's buffer, which is bound."""
    shading = frame.space.shading
    mirrors = placements.of("MIRROR", frame.depsgraph, frame.scene)
    if not mirrors:
        close_viewport(frame.viewport)
        return
    # X-ray leaves no depth to tell what is in front of a mirror.
    if shading.type != "SOLID" or (shading.show_xray and shading.xray_alpha < 1):
        return
    viewport = _viewports().setdefault(frame.viewport, _Viewport())
    layer = frame.scene.session_uid, frame.depsgraph.as_pointer()
    viewport.meshes = _meshes()[layer] = _meshes().get(layer) or MirrorMeshes(DirtySet(frame.scene))
    placed = viewport.meshes.placed(frame, mirrors)
    visible = [found for mirror in placed if (found := mirror.seen_in(frame, Rectangle()))]
    if not visible:
        viewport.reflections.keep(0)
        return
    key = sharing_key(frame)
    batched = viewport.batched = _batched_scenes()[key] = _batched_scenes().get(
        key
    ) or BatchedScene(frame)
    maskable = (obj for obj in roles.marked(frame.scene) if roles.role_of(obj) == "MIRROR")
    batched.update(frame, maskable)
    material_maps.refresh(frame, placed, visible)
    composites = viewport.reflections.update(frame, Stage(frame.viewport, batched, placed), visible)
    for composite in composites:
        composite.draw()
    signature = (
        (frame.view.view_projection.tobytes(), frame.view.size, frame.clipping_region.tobytes()),
        (key, batched.revision, shading.show_backface_culling),
        tuple(mirror.placed.uid for mirror in visible),
    )
    viewport.antialiasing.apply(frame, batched, composites, signature)


def close_viewport(viewport: Hashable) -> None:
    """Free the buffers of a viewport that is gone."""
    if closed := _viewports().pop(viewport, None):
        closed.reflections.keep(0)
        material_maps.close_viewport(viewport)


def close_all() -> None:
    """Free the GPU's memory, once the scene has nothing left to draw."""
    for slot in (_viewports, _meshes, _batched_scenes):
        slot.drop()
    material_maps.close_all()


PASS = passes.Pass("Mirror", draw, close_viewport, close_all)


def undrawn() -> list[str]:
    """The objects that reflections lack, each with the reason."""
    return sorted(
        {name for batched in _batched_scenes().values() for name in batched.scene_cache.undrawn()}
    )


def has_lost_its_plane(mirror: Object) -> bool:
    uid = mirror.session_uid
    return any(meshes.by_uid.get(uid, True) is None for meshes in _meshes().values())
