"""What it costs to carry craters and mirrors into renders and glTF."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import bpy

import harness
from bl_ext.user_default.perilune import api
from harness import Row, seconds, sized
from support import rendering, scenes


def _cratered(count: int) -> api.CraterSet:
    scenes.reset()
    ground = rendering.hills(size=100, cuts=sized(200, 16))
    rendering.matte(ground)
    rendering.from_above(100)
    return api.scatter(ground, count=count, diameter=(30 / count**0.5, 15))


def node_building() -> Iterator[Row]:
    _cratered(1000)
    yield Row("building the craters' render nodes, first in a process", seconds(api.update, 1))
    yield Row("the same in a further file", seconds(api.update, before=lambda: _cratered(1000)))
    craters = _cratered(sized(1_000_000, 1000))
    api.update()
    touch = craters.object.update_tag
    yield Row(f"checking them, {len(craters):,} craters", seconds(api.update, before=touch))


def rendering_craters() -> Iterator[Row]:
    def render() -> None:
        rendering.cycles((sized(960, 48), sized(540, 27)), samples=sized(16, 1))

    for count in (sized(10_000, 100), sized(100_000, 200), sized(1_000_000, 300)):
        craters = _cratered(count)
        api.update()
        ours = seconds(render, 1)
        craters.object.hide_render = True
        yield Row(f"a Cycles frame, {count:,} craters", ours, "bare ground", seconds(render, 1))


def carving() -> Iterator[Row]:
    for carved in (sized(10, 2), sized(1000, 5)):
        craters = _cratered(sized(10_000, 100))
        api.update()
        least = float(sorted(craters.diameters)[-carved]) * 0.9999

        def carve(craters: api.CraterSet = craters, least: float = least) -> None:
            craters.settings.carve_above = least
            api.update()

        yield Row(f"carving {carved:,} craters", seconds(carve, 1))


def mirror_nodes() -> Iterator[Row]:
    floor = scenes.add("plane", (0.5, 0.5, 0.5))
    api.mirror(floor)

    def edit() -> None:
        floor.active_material.roughness *= 0.9
        api.update()

    yield Row("following an edit of a mirror's material", seconds(edit))


def gltf() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path, size = Path(folder) / "shot.glb", sized(2048, 64)
        for count in (sized(1000, 50), sized(100_000, 100)):
            _cratered(count)
            api.update()
            for mode in ("BAKED", "QUADS"):
                options = {"craters": mode, "size": size}
                by_api = seconds(lambda options=options: api.export_gltf(path, **options), 1)
                yield Row(f"glTF, {mode.lower()}, {count:,} craters", by_api)
        by_button = seconds(lambda: bpy.ops.perilune.export_gltf(filepath=str(path), size=size), 1)
        yield Row(f"glTF, baked, {count:,} craters, by the button", by_button)


harness.main(node_building, rendering_craters, carving, mirror_nodes, gltf)
