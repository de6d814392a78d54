"""What mirrors add to making more of them, to editing other materials, and to saving."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import bpy

import harness
from bl_ext.user_default.perilune import api
from harness import Row, seconds, sized
from support import scenes


def making() -> Iterator[Row]:
    def time_for(count: int) -> float:
        def floors() -> None:
            scenes.reset()
            for index in range(count):
                scenes.add("plane", (0.5, 0.5, 0.5), location=(3 * index, 0, 0))

        def make() -> None:
            for floor in list(bpy.data.objects):
                api.mirror(floor)
            api.update()

        return seconds(make, before=floors)

    few = sized(10, 2)
    many = time_for(10 * few)
    yield Row(f"making {10 * few} mirrors", many, f"{few} mirrors", time_for(few), within=12)


def editing_a_material() -> Iterator[Row]:
    floor, depth = scenes.add("plane", (0.5, 0.5, 0.5)), sized(12, 3)
    inner = None
    for _ in range(depth):
        group = bpy.data.node_groups.new("Level", "ShaderNodeTree")
        for _ in range(2):
            group.nodes.new("ShaderNodeGroup").node_tree = inner
        inner = group
    floor.active_material.node_tree.nodes.new("ShaderNodeGroup").node_tree = inner
    other = scenes.add("cube", (0.5, 0.5, 0.5)).active_material
    socket = other.node_tree.nodes["Principled BSDF"].inputs["Metallic"]
    scenes.viewport()[2].shading.type = "MATERIAL"

    def edit() -> None:
        socket.default_value = 1 - socket.default_value
        bpy.context.view_layer.update()

    plain = seconds(edit, 51)
    api.mirror(floor)
    api.update()
    work = f"editing another material, beside a mirror with groups nested {depth} deep"
    yield Row(work, seconds(edit, 51), "no mirror", plain, at_most=0.001)


def saving() -> Iterator[Row]:
    cuts = sized(1000, 30)
    floor, cube = scenes.add("grid", x_subdivisions=cuts, y_subdivisions=cuts), scenes.add("cube")

    def edit() -> None:
        cube.location.x += 1
        bpy.context.view_layer.update()

    with tempfile.TemporaryDirectory() as folder:

        def save() -> None:
            bpy.ops.wm.save_as_mainfile(filepath=str(Path(folder) / "floor.blend"), copy=True)

        plain = seconds(save, 5, edit)
        api.mirror(floor)
        api.update()
        work = f"saving beside a mirror of {2 * cuts**2:,} triangles"
        yield Row(work, seconds(save, 5, edit), "no mirror", plain, within=1.2)


if __name__ == "__main__":
    harness.main(making, editing_a_material, saving)
