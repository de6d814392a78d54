"""The scene arranged for few draw calls.

What stands still is merged into spatial chunks, or drawn as copies where merging would repeat a
mesh too often. An object that changes is taken out and drawn by itself until it comes to rest.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from bpy.types import Collection

from ...mirror.settings import settings_of
from ..blender import roles
from ..gpu.frame import Frame
from ..maths import merging
from ..maths.arrays import Bools, Floats, bounds
from ..maths.merging import Piece
from . import batches
from .batches import Chunk, Copies, Drawable, Style
from .reader import TYPE_SWITCHES, Placement
from .scene_cache import Survey

# More cells cull better and cost more calls. One with fewer triangles is not worth its call.
_CELLS = 24
_LEAST_TRIANGLES = 2000
_MOST_CHUNKS = 36
# Vertices that merging may repeat, for one mesh and for all.
_REPEATS_OF_ONE = 200_000
_REPEATS_OF_ALL = 2_000_000
# Changed objects are merged again when there are this many, after so many redraws at rest.
_MOST_LOOSE = 8
_REST = 12

_NO_LABELS: frozenset[int] = frozenset()

_Groups = dict[tuple[Style, Piece], list[Placement]]


def model_key(frame: Frame) -> Hashable:
    """Viewports with the same key show the same surfaces in the same colours."""
    space: Any = frame.space
    shading = space.shading
    is_own = space.local_view is not None or space.use_local_collections
    return (
        frame.scene.session_uid,
        frame.depsgraph.as_pointer(),
        shading.color_type,
        shading.single_color[:] if shading.color_type == "SINGLE" else None,
        (space.as_pointer(), space.use_local_collections) if is_own else None,
        tuple(getattr(space, name) for name in TYPE_SWITCHES.values()),
    )


class Model:
    def __init__(self, frame: Frame) -> None:
        self.survey = Survey(frame.scene)
        self.drawables: list[Drawable] = []
        # They go up when anything may have changed, and when an image's pixels may have.
        self.revision = self.image_revision = 0
        self._labels: dict[int, frozenset[int]] = {}
        self._label_sources: Any = None
        self._chunks: list[Chunk] = []
        self._chunks_of: defaultdict[int, list[Chunk]] = defaultdict(list)
        self._copies: dict[tuple[Style, Piece], tuple[list[Placement], list[Copies]]] = {}
        self._loose_copies: dict[tuple[Style, Piece], tuple[list[Placement], list[Copies]]] = {}
        # The redraw in which each loose object last changed.
        self._loose: dict[int, int] = {}
        self._redraw = 0
        self._list_drawables()

    def update(self, frame: Frame) -> None:
        changed, changes = self.survey.update(frame.depsgraph, frame.space)
        self.revision += bool(changes or changed)
        self.image_revision += changes.frame_changed or "IMAGE" in changes.types
        changed |= self._relabel(frame, "COLLECTION" in changes.types)
        self._redraw += 1
        rested = set()
        if len(self._loose) > _MOST_LOOSE and self._redraw % _REST == 0:
            rested = {
                uid for uid, at in self._loose.items() if at <= self._redraw - _REST
            } - changed
        if not changed and not rested:
            return
        if self._redraw == 1:
            self._settle(changed)
        else:
            self._loosen(changed)
            self._settle(rested)
        self._arrange_loose()
        self._list_drawables()

    def mask(self, include: int | None, exclude: frozenset[int]) -> Bools:
        """Which drawables have one label, if it is given, and none of the others."""
        labels = (drawable.style.labels for drawable in self.drawables)
        return np.array(
            [(include is None or include in own) and exclude.isdisjoint(own) for own in labels],
            dtype=bool,
        )

    def _relabel(self, frame: Frame, is_regrouped: bool) -> set[int]:
        mirrors = [obj for obj in roles.marked(frame.scene) if roles.role_of(obj) == "MIRROR"]
        settings = [settings_of(mirror) for mirror in mirrors]
        collections: set[Collection] = {c for s in settings for c in (s.include, s.exclude) if c}
        sources = {block.session_uid for block in (*mirrors, *collections)}
        # A collection that is in no scene changes without a word from the dependency graph.
        sizes = {c.session_uid: len(c.all_objects) for c in collections}
        if (sources, sizes) == self._label_sources and not is_regrouped:
            return set()
        self._label_sources = sources, sizes
        labels = defaultdict(set, {mirror.session_uid: {mirror.session_uid} for mirror in mirrors})
        for collection in collections:
            for obj in collection.all_objects:
                labels[obj.session_uid].add(collection.session_uid)
        before, self._labels = self._labels, {uid: frozenset(own) for uid, own in labels.items()}
        return {uid for uid, _ in before.items() ^ self._labels.items()}

    def _grouped(self, owners: Iterable[int]) -> _Groups:
        groups: _Groups = defaultdict(list)
        for uid in owners:
            if entry := self.survey.entries.get(uid):
                labels = self._labels.get(uid, _NO_LABELS)
                # A mirror's own label is for its own mesh, and not for what stands on it.
                for placements, own in ((entry.own, labels), (entry.instances, labels - {uid})):
                    for placement in placements:
                        groups[Style.of(placement.paint, own), placement.piece].append(placement)
        return groups

    def _loosen(self, owners: set[int]) -> None:
        leaving = owners - self._loose.keys()
        self._loose.update(dict.fromkeys(owners, self._redraw))
        if not leaving:
            return
        for chunk in {chunk for uid in leaving for chunk in self._chunks_of.pop(uid, ())}:
            chunk.drop(leaving)
        self._chunks = [chunk for chunk in self._chunks if chunk.members]
        for key, (members, copies) in list(self._copies.items()):
            kept = [member for member in members if member.owner not in leaving]
            if not kept:
                del self._copies[key]
            elif len(kept) < len(members):
                self._copies[key] = kept, _copies(*key, kept, len(copies))

    def _settle(self, owners: set[int]) -> None:
        if not owners:
            return
        for uid in owners:
            self._loose.pop(uid, None)
        if len(self._chunks) > max(_MOST_CHUNKS, 2 * len({c.style for c in self._chunks})):
            owners = self.survey.entries.keys() - self._loose.keys()
            self._chunks, self._copies = [], {}
            self._chunks_of.clear()
        groups = self._grouped(sorted(owners))
        copies = {key: sum(len(m.matrices) for m in members) for key, members in groups.items()}
        weights = {key: len(key[1].triangles) * count for key, count in copies.items()}
        standing = [m for chunk in self._chunks for m in chunk.members]
        standing += [m for members, _ in self._copies.values() for m in members]
        total = sum(weights.values()) + sum(map(_triangles, standing))
        cell = max(total / _CELLS, _LEAST_TRIANGLES)

        repeats = {key: len(key[1].positions) * (count - 1) for key, count in copies.items()}
        left = sum(repeats.values())
        merged: defaultdict[Style, list[Placement]] = defaultdict(list)
        for key in sorted(groups, key=repeats.__getitem__, reverse=True):
            if key in self._copies or repeats[key] > _REPEATS_OF_ONE or left > _REPEATS_OF_ALL:
                left -= repeats[key]
                members = groups[key] + self._copies.get(key, ([], []))[0]
                cells = int(sum(map(_triangles, members)) / cell)
                self._copies[key] = members, _copies(*key, members, cells)
            else:
                merged[key[0]] += groups[key]
        for style, members in merged.items():
            for chunk in _chunks(style, members, cell):
                self._chunks.append(chunk)
                for uid in {member.owner for member in chunk.members}:
                    self._chunks_of[uid].append(chunk)

    def _arrange_loose(self) -> None:
        before, self._loose_copies = self._loose_copies, {}
        for key, members in self._grouped(self._loose).items():
            is_same = key in before and before[key][0] == members
            self._loose_copies[key] = before[key] if is_same else (members, _copies(*key, members))

    def _list_drawables(self) -> None:
        groups = (*self._copies.values(), *self._loose_copies.values())
        self.drawables = [*self._chunks, *(copies for _, cells in groups for copies in cells)]
        self.low = np.array([drawable.low for drawable in self.drawables]).reshape(-1, 3)
        self.high = np.array([drawable.high for drawable in self.drawables]).reshape(-1, 3)
        self.queues = np.array([drawable.style.queue for drawable in self.drawables], dtype=int)


def _triangles(placement: Placement) -> int:
    return len(placement.piece.triangles) * len(placement.matrices)


def _chunks(style: Style, members: list[Placement], cell: float) -> list[Chunk]:
    sizes = np.array([len(member.matrices) for member in members])
    boxes = np.repeat(np.array([member.piece.box for member in members]), sizes, axis=0)
    matrices = np.concatenate([member.matrices for member in members])
    low, high = merging.world_boxes(boxes[:, 0], boxes[:, 1], matrices)
    starts = np.cumsum(sizes) - sizes
    low, high = np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)
    weights = np.array([_triangles(member) for member in members], dtype=float)
    return [
        Chunk(
            style, [members[index] for index in items.tolist()], *_around(low[items], high[items])
        )
        for items in merging.split((low + high) / 2, weights, int(weights.sum() / cell))
    ]


def _copies(style: Style, piece: Piece, members: list[Placement], cells: int = 1) -> list[Copies]:
    matrices = np.concatenate([member.matrices for member in members])
    rows = batches.copy_rows(members, matrices)
    low, high = merging.world_boxes(*piece.box, matrices)
    if len(rows) == 1:
        return [Copies(style, piece, rows, low[0], high[0])]
    made = []
    is_flipped = rows[:, 4, 0] < 0
    for side in (np.flatnonzero(is_flipped), np.flatnonzero(~is_flipped)):
        share = cells * len(side) // len(rows)
        for cell in merging.split(low[side] + high[side], np.ones(len(side)), share):
            if len(items := side[cell]):
                made.append(Copies(style, piece, rows[items], *_around(low[items], high[items])))
    return made


def _around(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    return bounds(low)[0], bounds(high)[1]
