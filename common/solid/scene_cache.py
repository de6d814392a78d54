"""Every surface that a viewport shows, as arrays, kept up to date object by object."""

from collections import defaultdict
from collections.abc import Iterator

from bpy.types import Depsgraph, Object, Scene, SpaceView3D

from ..blender import current
from ..blender.changes import Changes, DirtySet
from .reader import Entry, PlacedSubmesh, Reader


class SceneCache:
    """For one view layer in one colour mode. Entries are keyed by the object's `session_uid`."""

    def __init__(self, scene: Scene, without: frozenset[int] = frozenset()) -> None:
        self._without = without
        self.entries: dict[int, Entry] = {}
        self._dirty_set = DirtySet(scene)
        self._is_new = True
        # The objects to read again when a material, or the source of an instance, changes.
        self._dependents: defaultdict[int, set[int]] = defaultdict(set)
        self._sculpted: set[int] = set()
        self._undrawn: dict[int, str] = {}

    def update(self, depsgraph: Depsgraph, space: SpaceView3D) -> tuple[set[int], Changes]:
        """Catch up with the scene. Returns the objects that now look different, and the edits."""
        changes = self._dirty_set.take()
        if self._is_new:
            changes.types.add("COLLECTION")
        if self._sculpted and not _is_sculpting():
            changes.geometry |= self._sculpted
            changes.touched |= self._sculpted
            self._sculpted = set()
        if not changes.types and not changes.touched:
            return set(), changes
        self._is_new = True  # a fault on the way must not leave the rest unread
        reader = Reader(depsgraph, space, changes, self._dependents, self._without)
        changed = self._catch_up(reader, changes)
        self._is_new = False
        return changed, changes

    def undrawn(self) -> list[str]:
        """The objects that show something that cannot be drawn here, each with its kind."""
        return list(self._undrawn.values())

    def _catch_up(self, reader: Reader, changes: Changes) -> set[int]:
        entries = self.entries
        dependents = {user for uid in changes.touched for user in self._dependents.get(uid, ())}
        objects = {uid: entries[uid].obj for uid in changes.touched | dependents if uid in entries}
        changed: set[int] = set()
        if changes.types & {"SCENE", "COLLECTION"}:
            present = {obj.session_uid: obj for obj in _objects(reader.depsgraph.scene)}
            changed = {
                uid for uid in entries.keys() - present.keys() if entries.pop(uid).placements
            }
            regrouped = "COLLECTION" in changes.types
            objects = {
                uid: obj
                for uid, obj in present.items()
                if uid in objects
                or uid not in entries
                or (regrouped and (entries[uid].instances or obj.is_instancer))
                or entries[uid].visibility != reader.visibility(obj)
            }
            dependents |= objects.keys() - changes.touched

        fresh = {}
        for uid, obj in objects.items():
            if obj.mode == "SCULPT" and uid in entries and _is_sculpting():
                self._sculpted.add(uid)
            else:
                fresh[uid] = reader.read_object(obj, entries.get(uid), uid in dependents)
        reader.read_instances()
        for uid, read in fresh.items():
            before, now = entries[uid].placements if uid in entries else [], read.placements
            if len(before) != len(now) or not all(map(PlacedSubmesh.equals, before, now)):
                changed.add(uid)
            elif uid in entries:
                read.own, read.instances = entries[uid].own, entries[uid].instances
        entries.update(fresh)
        self._undrawn = {
            uid: f"{entry.obj.name} ({', '.join(sorted(entry.undrawn))})"
            for uid in (*self._undrawn, *fresh)
            if (entry := entries.get(uid)) and entry.undrawn
        }
        return changed


def _objects(scene: Scene | None) -> Iterator[Object]:
    while scene:
        yield from scene.objects
        scene = scene.background_set


def _is_sculpting() -> bool:
    return any(
        operator.bl_idname.startswith("SCULPT_OT")
        for window in current.window_manager().windows
        for operator in window.modal_operators
    )
