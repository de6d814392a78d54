"""What the dependency graph changed, collected for caches to catch up on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from weakref import WeakSet

from bpy.types import Depsgraph, Scene

from . import state


@dataclass
class Changes:
    """Sets of `session_uid`s of original data-blocks of any type."""

    touched: set[int] = field(default_factory=set)
    geometry: set[int] = field(default_factory=set)
    transform: set[int] = field(default_factory=set)
    shading: set[int] = field(default_factory=set)
    # The `id_type`s among them, such as "COLLECTION" or "MATERIAL".
    types: set[str] = field(default_factory=set)
    frame_changed: bool = False

    def __bool__(self) -> bool:
        return bool(self.touched) or self.frame_changed

    def merge(self, other: "Changes") -> None:
        self.touched |= other.touched
        self.geometry |= other.geometry
        self.transform |= other.transform
        self.shading |= other.shading
        self.types |= other.types
        self.frame_changed |= other.frame_changed


def read(depsgraph: Depsgraph, *, frame_changed: bool = False) -> Changes:
    """The changes of the update that a handler is being told of."""
    changes = Changes(frame_changed=frame_changed)
    for update in depsgraph.updates:
        assert update.id
        original = update.id.original or update.id
        uid = original.session_uid
        changes.touched.add(uid)
        changes.types.add(original.id_type)
        if update.is_updated_geometry:
            changes.geometry.add(uid)
        if update.is_updated_transform:
            changes.transform.add(uid)
        if update.is_updated_shading:
            changes.shading.add(uid)
    return changes


class DirtySet:
    """Collects one scene's edits and changes of frame for as long as it is referred to."""

    def __init__(self, scene: Scene) -> None:
        self.scene_uid = (scene.original or scene).session_uid
        self._changes = Changes()
        _dirty_sets().add(self)
        for listener in on_new_dirty_set:
            listener()

    def take(self) -> Changes:
        """All that has changed since the last call."""
        changes, self._changes = self._changes, Changes()
        return changes

    def put(self, changes: Changes) -> None:
        self._changes.merge(changes)


_dirty_sets: state.Slot[WeakSet[DirtySet]] = state.Slot(WeakSet)
_next_frame_listeners: state.Slot[set[Callable[[], None]]] = state.Slot(set)
# Listeners. The lifecycle installs its frame handler from here, only once a cache needs it.
on_new_dirty_set: list[Callable[[], None]] = []


def on_next_frame(listener: Callable[[], None]) -> None:
    """Call back once, after the next change of frame in a viewport."""
    _next_frame_listeners().add(listener)
    for follow_frames in on_new_dirty_set:
        follow_frames()


def tell_of_frame() -> None:
    listeners = _next_frame_listeners()
    _next_frame_listeners.drop()
    for listener in listeners:
        listener()


def dirty_sets(scene: Scene) -> list[DirtySet]:
    uid = (scene.original or scene).session_uid
    return [dirty_set for dirty_set in _dirty_sets() if dirty_set.scene_uid == uid]
