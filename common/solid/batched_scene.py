"""The scene arranged for few draw calls.

Static objects are merged into spatial chunks, or instanced where merging would repeat a mesh too
often. An object that changes becomes dynamic: it is drawn by itself until it comes to rest.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable

import numpy as np
from bpy.types import Object

from ..gpu.frame import Frame
from ..maths import merging
from ..maths.arrays import Bools, Floats, bounds
from ..maths.merging import Submesh
from . import batches
from .batches import NOT_GLOSSY, BatchKey, Chunk, Drawable, Instanced
from .reader import TYPE_SWITCHES, PlacedSubmesh
from .scene_cache import SceneCache

# More cells cull better and cost more calls. One with fewer triangles is not worth its call.
_CELLS = 24
_LEAST_TRIANGLES = 2000
_MOST_CHUNKS = 36
# Vertices that merging may repeat, for one mesh and for all.
_REPEATS_OF_ONE = 200_000
_REPEATS_OF_ALL = 2_000_000
# Changed objects are merged again when there are this many, after so many redraws at rest.
_MOST_DYNAMIC = 8
_REST = 12

_NO_LABELS: frozenset[int] = frozenset()

_Groups = dict[tuple[BatchKey, Submesh], list[PlacedSubmesh]]


def sharing_key(frame: Frame) -> Hashable:
    """Viewports with the same key show the same surfaces in the same colours."""
    space = frame.space
    shading = space.shading
    is_own = space.local_view is not None or space.use_local_collections
    return (
        frame.scene.session_uid,
        frame.depsgraph.as_pointer(),
        frame.scene.render.hair_type,
        shading.color_type,
        shading.single_color[:] if shading.color_type == "SINGLE" else None,
        (space.as_pointer(), space.use_local_collections) if is_own else None,
        tuple(getattr(space, name) for name in TYPE_SWITCHES.values()),
    )


class BatchedScene:
    def __init__(self, frame: Frame, without: frozenset[int] = frozenset()) -> None:
        """The objects `without`, by `session_uid`, are never read. What they instance is."""
        self.scene_cache = SceneCache(frame.scene, without)
        self.drawables: list[Drawable] = []
        # These count possible changes: of anything, and of an image's pixels.
        self.revision = self.image_revision = 0
        self._maskable: set[int] = set()
        self._chunks: list[Chunk] = []
        self._chunks_of: defaultdict[int, list[Chunk]] = defaultdict(list)
        self._instanced: dict[
            tuple[BatchKey, Submesh], tuple[list[PlacedSubmesh], list[Instanced]]
        ] = {}
        self._dynamic_instanced: dict[
            tuple[BatchKey, Submesh], tuple[list[PlacedSubmesh], list[Instanced]]
        ] = {}
        # The redraw in which each dynamic object last changed.
        self._dynamic: dict[int, int] = {}
        self._redraw = 0
        self._list_drawables()

    def update(self, frame: Frame, maskable: Iterable[Object] = ()) -> None:
        """Catch up with the scene. `maskable` holds the objects that `mask` will be asked about."""
        changed, changes = self.scene_cache.update(frame.depsgraph, frame.space)
        self.revision += bool(changes or changed)
        self.image_revision += changes.frame_changed or "IMAGE" in changes.types
        before, self._maskable = self._maskable, {obj.session_uid for obj in maskable}
        changed |= before ^ self._maskable
        self._redraw += 1
        rested = set()
        if len(self._dynamic) > _MOST_DYNAMIC and self._redraw % _REST == 0:
            rested = {
                uid for uid, at in self._dynamic.items() if at <= self._redraw - _REST
            } - changed
        if not changed and not rested:
            return
        if self._redraw == 1:
            self._make_static(changed)
        else:
            self._make_dynamic(changed)
            self._make_static(rested)
        self._batch_dynamic()
        self._list_drawables()

    def mask(self, exclude: frozenset[int]) -> Bools:
        """The drawables with none of these labels."""
        labels = (drawable.batch_key.labels for drawable in self.drawables)
        return np.array([exclude.isdisjoint(own) for own in labels], dtype=bool)

    def _grouped(self, owners: Iterable[int]) -> _Groups:
        groups: _Groups = defaultdict(list)
        for uid in owners:
            if entry := self.scene_cache.entries.get(uid):
                # An object's own label is for its mesh, and not for what it instances.
                label = frozenset([uid]) if uid in self._maskable else _NO_LABELS
                for placements, own in ((entry.own, label), (entry.instances, _NO_LABELS)):
                    for placed in placements:
                        labels = own if placed.is_glossy else own | {NOT_GLOSSY}
                        groups[BatchKey.of(placed, labels), placed.submesh].append(placed)
        return groups

    def _make_dynamic(self, owners: set[int]) -> None:
        leaving = owners - self._dynamic.keys()
        self._dynamic.update(dict.fromkeys(owners, self._redraw))
        if not leaving:
            return
        for chunk in {chunk for uid in leaving for chunk in self._chunks_of.pop(uid, ())}:
            chunk.drop(leaving)
        self._chunks = [chunk for chunk in self._chunks if chunk.members]
        for key, (members, copies) in list(self._instanced.items()):
            kept = [member for member in members if member.owner not in leaving]
            if not kept:
                del self._instanced[key]
            elif len(kept) < len(members):
                self._instanced[key] = kept, _instanced(*key, kept, len(copies))

    def _make_static(self, owners: set[int]) -> None:
        if not owners:
            return
        for uid in owners:
            self._dynamic.pop(uid, None)
        if len(self._chunks) > max(_MOST_CHUNKS, 2 * len({c.batch_key for c in self._chunks})):
            owners = self.scene_cache.entries.keys() - self._dynamic.keys()
            self._chunks, self._instanced = [], {}
            self._chunks_of.clear()
        groups = self._grouped(sorted(owners))
        copies = {key: sum(len(m.matrices) for m in members) for key, members in groups.items()}
        weights = {key: len(key[1].triangles) * count for key, count in copies.items()}
        standing = [m for chunk in self._chunks for m in chunk.members]
        standing += [m for members, _ in self._instanced.values() for m in members]
        total = sum(weights.values()) + sum(map(_triangles, standing))
        cell = max(total / _CELLS, _LEAST_TRIANGLES)

        repeats = {key: len(key[1].positions) * (count - 1) for key, count in copies.items()}
        left = sum(repeats.values())
        merged: defaultdict[BatchKey, list[PlacedSubmesh]] = defaultdict(list)
        for key in sorted(groups, key=repeats.__getitem__, reverse=True):
            if key in self._instanced or repeats[key] > _REPEATS_OF_ONE or left > _REPEATS_OF_ALL:
                left -= repeats[key]
                members = groups[key] + self._instanced.get(key, ([], []))[0]
                cells = int(sum(map(_triangles, members)) / cell)
                self._instanced[key] = members, _instanced(*key, members, cells)
            else:
                merged[key[0]] += groups[key]
        for batch_key, members in merged.items():
            for chunk in _chunks(batch_key, members, cell):
                self._chunks.append(chunk)
                for uid in {member.owner for member in chunk.members}:
                    self._chunks_of[uid].append(chunk)

    def _batch_dynamic(self) -> None:
        before, self._dynamic_instanced = self._dynamic_instanced, {}
        for key, members in self._grouped(self._dynamic).items():
            is_same = key in before and before[key][0] == members
            self._dynamic_instanced[key] = (
                before[key] if is_same else (members, _instanced(*key, members))
            )

    def _list_drawables(self) -> None:
        groups = (*self._instanced.values(), *self._dynamic_instanced.values())
        self.drawables = [*self._chunks, *(copies for _, cells in groups for copies in cells)]
        self.low = np.array([drawable.low for drawable in self.drawables]).reshape(-1, 3)
        self.high = np.array([drawable.high for drawable in self.drawables]).reshape(-1, 3)
        self.queues = np.array([drawable.batch_key.queue for drawable in self.drawables], dtype=int)


def _triangles(placement: PlacedSubmesh) -> int:
    return len(placement.submesh.triangles) * len(placement.matrices)


def _chunks(batch_key: BatchKey, members: list[PlacedSubmesh], cell: float) -> list[Chunk]:
    sizes = np.array([len(member.matrices) for member in members])
    boxes = np.repeat(np.array([member.submesh.box for member in members]), sizes, axis=0)
    matrices = np.concatenate([member.matrices for member in members])
    low, high = merging.world_boxes(boxes[:, 0], boxes[:, 1], matrices)
    starts = np.cumsum(sizes) - sizes
    low, high = np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)
    weights = np.array([_triangles(member) for member in members], dtype=float)
    return [
        Chunk(
            batch_key,
            [members[index] for index in items.tolist()],
            *_around(low[items], high[items]),
        )
        for items in merging.split((low + high) / 2, weights, int(weights.sum() / cell))
    ]


def _instanced(
    batch_key: BatchKey, submesh: Submesh, members: list[PlacedSubmesh], cells: int = 1
) -> list[Instanced]:
    matrices = np.concatenate([member.matrices for member in members])
    rows = batches.instance_rows(members, matrices)
    low, high = merging.world_boxes(*submesh.box, matrices)
    if len(rows) == 1:
        return [Instanced(batch_key, submesh, rows, low[0], high[0])]
    made = []
    is_flipped = rows[:, 4, 0] < 0
    for side in (np.flatnonzero(is_flipped), np.flatnonzero(~is_flipped)):
        share = cells * len(side) // len(rows)
        for cell in merging.split(low[side] + high[side], np.ones(len(side)), share):
            if len(items := side[cell]):
                made.append(
                    Instanced(batch_key, submesh, rows[items], *_around(low[items], high[items]))
                )
    return made


def _around(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    return bounds(low)[0], bounds(high)[1]
