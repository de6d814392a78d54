"""Keeps the views that a ground is diced from in step with the shot, in its modifier's tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Object

from ...common.blender import current, sampling, state
from ...common.blender.dependencies import Inputs
from ...common.blender.jobs import Steps
from ...common.maths.arrays import Floats
from ..model import regolith, views
from ..model.views import Views
from ..storage import ground as grounds
from ..storage import look, relief, store
from . import footprint, ground_tree, shot, tables
from .shot import Sampled, Shot

# A custom property of the tree: what the views were sampled from.
_SOURCE = "sampled_from"
# The viewport's relief is no finer than this many faces across its smallest crater.
_FACES_ACROSS = 96
# With regolith, faces may be this many times its finest height's footprint: about 7 cm.
_REGOLITH_FACES = 8
# Each new relief can move a camera that follows something on it.
_MOST_ROUNDS = 4

# By the ground's `session_uid`: those of all that its views depend on.
_watched: state.Slot[dict[int, set[int]]] = state.Slot(dict)


def concerns(ground: Object, touched: set[int]) -> bool:
    watched = _watched().get(ground.session_uid)
    return watched is None or bool(watched & touched)


def keep(ground: Object, sets: Sequence[Object], tree: Any, *, is_final: bool) -> Steps:
    """What no signature can hold, such as a simulation, is sampled again only if `is_final`."""
    for _ in range(_MOST_ROUNDS):
        shots = shot.shots_of(ground, sets)
        inputs = [
            Inputs(it.cameras, scene=it.scene, posed=it.posed, with_rigs=True) for it in shots
        ]
        _watched()[ground.session_uid] = {uid for each in inputs for uid in each.uids}
        source = _source(sets, tree, shots, inputs)
        if tree.get(_SOURCE) == source and not (is_final and any(it.is_opaque for it in inputs)):
            return
        pixels = min(store.settings_of(obj).dicing for obj in sets)
        sampled = []
        for each, found in zip(shots, inputs, strict=True):
            if found.changes_with_time or len(each.cameras) > 1:
                sampled.append((yield from shot.sample(each, shot.spread(each.scene), pixels)))
            else:  # a pause would only cost another update of the whole scene
                still = [float(each.scene.frame_current)]
                sampled.append(sampling.run(shot.sample(each, still, pixels)))
        has_new_path = _store(ground, sets, tree, sampled or [_unseen(ground)])
        tree[_SOURCE], is_final = source, False
        if not has_new_path:
            return


def _source(sets: Sequence[Object], tree: Any, shots: list[Shot], inputs: list[Inputs]) -> str:
    settings = [store.settings_of(obj) for obj in sets]
    own = [(it.dicing, it.viewport_faces) for it in settings]
    shape = tree[ground_tree.SHAPE] if relief.is_any_raised(sets) else None
    parts = [(it.settings(), found.signature()) for it, found in zip(shots, inputs, strict=True)]
    return tables.checksum((own, shape, parts))


def _unseen(ground: Object) -> Sampled:
    """For a ground that no scene shows itself, as when another's nodes make instances of it."""
    matrix = np.array([ground.matrix_basis], dtype=np.float64)
    return Sampled(np.zeros(1), views.stretches_of(matrix), np.ones(1), np.zeros((1, 3)), [])


def _store(ground: Object, sets: Sequence[Object], tree: Any, sampled: list[Sampled]) -> bool:
    """Say whether the viewport's relief has a new path."""
    first = max(sampled, key=lambda it: len(it.frames))
    frames = np.unique(np.concatenate([it.frames for it in sampled]))
    poses = {column.name: first.stretches[:, row] for row, column in enumerate(ground_tree.STRETCH)}
    poses |= {ground_tree.HANDEDNESS.name: first.handedness, ground_tree.SUN.name: first.suns}
    poses[ground_tree.SHADES_RELIEF.name] = np.full(len(first.frames), float(not first.is_cycles))
    stretches = first.stretches[
        np.searchsorted(first.frames, frames).clip(max=len(first.frames) - 1)
    ]
    seen = [
        view.rows(np.searchsorted(it.frames, frames).clip(max=len(it.frames) - 1))
        for it in sampled
        for view in it.views
    ]
    area = _area(ground, first.stretches[0])
    path = None
    if relief.is_any_raised(sets):
        path = _with_relief(ground, sets, seen, stretches, area)
    if not seen:
        render = current.scene().render
        pixels = render.resolution_x * render.resolution_y
        seen = [views.even(np.full(len(frames), np.sqrt(area / pixels)))]
    rows = [_changing(frames, footprint.columns(view), seen) for view in seen]
    tables.put(tree, ground_tree.POSES, _changing(first.frames, poses))
    tables.put(
        tree,
        ground_tree.VIEWS,
        {name: np.concatenate([it[name] for it in rows]) for name in rows[0]},
    )
    stored = Views(*(tables.read(tree, ground_tree.PATH, it.name) for it in footprint.COLUMNS))
    if path is None or views.is_near(stored, path):
        return False
    tables.put(tree, ground_tree.PATH, footprint.columns(path))
    ground_tree.sign(tree, is_shown=True)
    return True


def _changing(
    frames: Floats, columns: tables.Columns, together: Sequence[Views] = ()
) -> tables.Columns:
    """The columns with their frames; or just their first row, if nothing changes."""
    watched = [column for view in together for column in view] or columns.values()
    is_still = all(np.allclose(column, column[0], rtol=1e-6, atol=0) for column in watched)
    columns = {tables.FRAME.name: frames * (not is_still), **columns}
    return {name: column[:1] if is_still else column for name, column in columns.items()}


def _area(ground: Object, stretch: Floats) -> float:
    """Roughly, from the bounds of the ground's own mesh, which no relief changes."""
    mesh: Any = ground.data
    x, y, z = np.sort(np.abs(np.array(mesh.texspace_size) @ stretch) * 2)
    return float(max(y * z + 2 * x * (y + z), 1e-30))


def _with_relief(
    ground: Object, sets: Sequence[Object], seen: list[Views], stretches: Floats, area: float
) -> Views | None:
    """Tell the views how high the ground is under their eyes, and give the viewport's path."""
    try:
        bare = grounds.of(ground)
    except ValueError:  # it is out of sight, so its shape is not known
        return None
    area = float(bare.mesh.stretched_areas(stretches[0]).sum())
    faces = max(store.settings_of(obj).viewport_faces for obj in sets)
    least = min(_smallest_raised(obj) for obj in sets) / _FACES_ACROSS
    if (rough := relief.regolith_set(sets)) and relief.raised_above(rough) == 0:
        own = look.regolith_of(rough)
        assert own
        least = min(least, regolith.finest_height(own) * _REGOLITH_FACES)
    path = views.even(np.sqrt([area / faces]))
    for view in reversed(seen):  # the first is that of the scene's camera
        eyes = np.linalg.solve(stretches, view.position[..., None])[..., 0]
        feet, lifts = (
            np.einsum("nij,nj->ni", stretches, it) for it in relief.lifts(bare, sets, eyes)
        )
        view.eye_lift[:] = lifts
        heights = np.linalg.norm(view.position - feet - lifts, axis=1).clip(area**0.5 * 1e-6)
        if view.forward.any():
            path = views.along_path(view.position, lifts, heights, area, faces)
    path.pixel[:, 2] = min(least, area**0.5)
    return path


def _smallest_raised(obj: Object) -> float:
    diameters = store.read(obj).diameters * store.ground_scale(obj)
    return float(diameters[diameters >= max(relief.raised_above(obj), 1e-30)].min(initial=np.inf))
