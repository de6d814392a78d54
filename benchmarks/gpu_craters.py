"""A million craters at 1920 × 1080 on a real GPU, with the extension's own GLSL files.

It needs NumPy and moderngl, and no Blender: python benchmarks/gpu_craters.py [--pictures FOLDER]
The passes are those of craters/viewport. Beside them stand the same craters as bare quads: one
normal-mapped, blended quad of the crater's diameter each, with no ground and no culling.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import moderngl
import numpy as np

# An empty package stands in for the extension's own __init__.py, which needs bpy.
package = sys.modules["perilune"] = ModuleType("perilune")
package.__path__ = [str(Path(__file__).resolve().parent.parent)]

from perilune.common.maths.view import View  # noqa: E402
from perilune.craters.model import atlas_texture, detail  # noqa: E402
from perilune.craters.model.crater_arrays import CraterArrays  # noqa: E402
from perilune.craters.model.layers import limit_of  # noqa: E402
from perilune.craters.viewport import packing  # noqa: E402
from perilune.craters.viewport.culling import Cells, VisibleCraters  # noqa: E402
from perilune.gpu_shaders import source  # noqa: E402
from perilune.gpu_shaders.uniform_blocks import pack  # noqa: E402

SIZE = (1920, 1080)
HALF = np.array((16, 9)) / 9
FOCAL = 2.4
PAINT = (0.6, 0.6, 0.6, 0.6, 0)
LIGHT = (0.86, 0.35, 0.37, 0)

gl = moderngl.create_context(standalone=True, backend="egl", require=430)


def texture(texels: Any, dtype: str = "f4") -> moderngl.Texture:
    data = np.ascontiguousarray(texels, dtype=dtype)
    return gl.texture(data.shape[1::-1], data.shape[2], data, dtype=dtype)


def compiled(vertex: str, fragment: str, *defines: str) -> moderngl.Program:
    header = "#version 430\n" + "".join(f"#define {name}\n" for name in defines)
    return gl.program(header + vertex, header + fragment)


def mesh(program: moderngl.Program, attributes: dict[str, Any], triangles: Any) -> Any:
    content = [
        (gl.buffer(np.ascontiguousarray(values, dtype="f4")), f"{values.shape[1]}f", name)
        for name, values in attributes.items()
    ]
    return gl.vertex_array(program, content, gl.buffer(triangles.astype("i4")))


@cache
def quads(vertex: str, fragment: str, count: int, *defines: str) -> Any:
    files = source.read(f"{vertex}.vert"), source.read(f"craters/{fragment}.frag")
    corners, triangles = packing.quads(count)
    if vertex == "screen":
        corners = corners[:, :2].clip(0)
    return mesh(compiled(*files, *defines), {"corner": corners}, triangles)


def draw(batch: Any, inputs: dict[str, Any], instances: int = 1) -> None:
    used = [
        (batch.program[name], value)
        for name, value in inputs.items()
        if batch.program.get(name, None)
    ]
    for slot, (member, value) in enumerate(used):
        if isinstance(value, moderngl.Buffer):
            member.binding = slot
            value.bind_to_uniform_block(slot)
        elif isinstance(value, moderngl.Texture):
            member.value = slot
            value.use(slot)
        else:
            member.value = value
    batch.render(instances=instances)


def looking(eye: tuple[float, ...], target: tuple[float, ...] = (0, 0, 0)) -> View:
    back = np.subtract(eye, target) / np.linalg.norm(np.subtract(eye, target))
    pose = np.eye(4)
    pose[:3, 1:] = np.column_stack((np.cross(back, (1, 0, 0)), back, eye))
    projection = np.diag((FOCAL / HALF[0], FOCAL, -1.0002, 0))
    projection[2, 3], projection[3, 2] = -0.02, -1
    return View(np.linalg.inv(pose), projection, SIZE)


def scattered(count: int, least: float, greatest: float) -> CraterArrays:
    """On a plane that fills the picture from above, with N(≥D) ~ D⁻²."""
    random, craters = np.random.default_rng(1), CraterArrays.blank(count)
    craters.positions[:, :2] = random.uniform(-HALF, HALF, (count, 2))
    craters.diameters[:] = random.uniform(greatest**-2, least**-2, count) ** -0.5
    craters.colours[:, 0], craters.colours[:, 3] = random.random(count), np.linspace(1, 0, count)
    craters.ids[:] = np.arange(count)
    return craters


class Passes:
    def __init__(self, craters: CraterArrays) -> None:
        formats = {"ground_positions": "f4", "ground_normals": "f2", "factors": "f4"}
        formats |= dict.fromkeys(("layer", "shares", "scene"), "f2")
        pictures = {name: gl.texture(SIZE, 4, dtype=dtype) for name, dtype in formats.items()}
        depth = gl.depth_texture(SIZE)
        self.targets = {name: gl.framebuffer([each], depth) for name, each in pictures.items()}
        self.targets["ground"] = gl.framebuffer(list(pictures.values())[:2], depth)
        lighting = packing.Lighting(LIGHT, (1, 1, 1), 0.03, 0.04, packing.Display.RELIT, PAINT)
        bounds = np.array(((*-HALF, 0), (*HALF, 0)))
        set_fields = packing.set_fields(np.eye(4), packing.Look(), packing.Tiles(), 1)
        ground_fields = packing.ground_fields(np.eye(4), bounds, lighting, np.zeros(4), 0.25)
        # Ambient light alone, with highlights on so that they cost what they do in Blender.
        studio = dict.fromkeys(("directions", "diffuse", "specular"), np.zeros((4, 4)))
        studio |= {"ambient": np.ones(3), "wrap": np.zeros(4), "has_highlights": True}
        self.inputs: dict[str, Any] = {
            **pictures,
            **{name: texture(each) for name, each in packing.crater_textures(craters).items()},
            "atlas": texture(atlas_texture.built_in(), "f2"),
            "detail_map": texture(detail.padded(), "f2"),
            "rectangle": (-1, -1, 1, 1),
            "ViewBlock": gl.buffer(reserve=1024),
            "StudioBlock": gl.buffer(pack("solid/studio.glsl", studio)),
            "SetBlock": gl.buffer(pack("craters/set_data.glsl", set_fields)),
            "GroundBlock": gl.buffer(pack("craters/ground_data.glsl", ground_fields)),
        }
        # This ground is not diced, so these are bound but not read.
        unread = "crater_lifts", "ground_offsets", "drawn_normals"
        self.inputs |= dict.fromkeys(unread, self.inputs["detail_map"])
        corners, triangles = packing.quads(1)
        self.ground = mesh(
            compiled(source.read("craters/ground.vert"), source.read("craters/ground.frag")),
            {"position": corners * (*HALF, 0), "normal": np.tile((0, 0, 1), (4, 1))},
            triangles,
        )
        self.cells = Cells(craters.positions, craters.diameters)
        self.lists: dict[int, moderngl.Texture] = {}

        corners, triangles = packing.quads(len(craters))
        columns = craters.positions, craters.colours[:, :3], craters.diameters[:, None]
        names = "position", "colour", "diameter"
        attributes = {n: c.repeat(4, axis=0) for n, c in zip(names, columns, strict=True)}
        vertex, fragment = (
            Path(__file__).with_name(f"bare_quad.{stage}").read_text() for stage in ("vert", "frag")
        )
        vertex = source.read("view.glsl") + source.read("craters/decode.glsl") + vertex
        attributes["corner"] = corners[:, :2]
        self.bare = mesh(compiled(vertex, fragment), attributes, triangles)

    def choose(self, view: View) -> int:
        """The CPU's part, which a moving view needs only now and then."""
        visible = VisibleCraters(self.cells, self.cells.seen(view, np.eye(4))[1])
        self.lists = {
            layer: texture(packing.in_rows(packing.QUADS, visible.entries(layer)))
            for layer in sorted(visible.layers, reverse=True)
        }
        self.inputs["ViewBlock"].write(pack("view.glsl", view.uniform_fields()))
        return len(visible)

    def use(self, name: str, clear: tuple[float, ...] | None = None, depth: bool = False) -> None:
        target = self.targets[name]
        target.depth_mask = depth
        target.use()
        if clear:
            target.clear(*clear)

    def fill(self, fragment: str, *defines: str) -> None:
        draw(quads("screen", fragment, 1, *defines), self.inputs)

    def wipe(self, name: str) -> None:
        self.use(name, (0, 0, 0, 0))

    def frame(self) -> None:
        gl.depth_func = "<="
        self.use("factors", (0, 0, 0, 0), depth=True)
        self.wipe("ground_positions")
        self.use("ground", depth=True)
        gl.enable_only(gl.DEPTH_TEST)
        draw(self.ground, self.inputs)
        for number, (layer, entries) in enumerate(self.lists.items()):
            self.wipe("layer" if number else "shares")
            gl.enable_only(gl.DEPTH_TEST | gl.BLEND)
            gl.blend_func = gl.ONE, gl.ONE_MINUS_SRC_ALPHA
            billboards = quads("craters/billboard", "billboard", packing.QUADS)
            coarser = self.inputs["shares" if number else "layer"]
            own = {"crater_list": entries, "coarser": coarser, "is_first_layer": float(not number)}
            draw(billboards, self.inputs | own | {"layer_limit": limit_of(layer)}, entries.height)
            if number:
                self.use("shares")
                gl.enable_only(gl.BLEND)
                gl.blend_func = gl.ONE, gl.ONE
                self.fill("add")
        self.use("factors")
        gl.enable_only(0)
        self.fill("light")
        self.use("scene")
        gl.enable_only(gl.DEPTH_TEST | gl.BLEND)
        gl.blend_func = gl.DST_COLOR, gl.ZERO
        self.fill("composite", "FRINGE")

    def bare_frame(self) -> None:
        self.use("layer", (0, 0, 0, 0))
        gl.enable_only(gl.BLEND)
        gl.blend_func = gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA
        draw(self.bare, self.inputs)

    def picture(self) -> Any:
        self.use("scene", (*PAINT[:3], 1))  # stands for what Blender draws
        self.frame()
        linear = np.frombuffer(self.inputs["scene"].read(), dtype="f2").reshape(*SIZE[::-1], 4)
        return (linear[::-1, :, 0].astype("f4").clip(0, 1) ** (1 / 2.2) * 255).astype(np.uint8)


def milliseconds(work: Callable[[], object], repeats: int) -> float:
    """The median time until the GPU has finished."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        gl.finish()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="few craters, to see that it runs")
    parser.add_argument("--pictures", type=Path, help="a folder to write each view to")
    options = parser.parse_args()
    count, repeats = (10_000, 1) if options.quick else (1_000_000, 41)
    above = {"from above": looking((0, 0, FOCAL))}
    views = above | {
        "oblique": looking((0, -1.5, 0.7), (0, -0.2, 0)),
        "low fly-over": looking((0, -0.9, 0.1), (0, -0.55, 0)),
        "close": looking((0, 0, FOCAL / 8)),
    }
    # Squares of this side cover the picture four times. Trask's equilibrium sets the least size.
    area = 4 * HALF.prod()
    fourfold, saturated = (4 * area / count) ** 0.5, (10**-1.1 * area / count) ** 0.5
    cases = (
        ("lunar sizes", scattered(count, saturated, 0.4), views),
        ("one size, fourfold overdraw", scattered(count, fourfold, fourfold), above),
    )
    print(gl.info["GL_RENDERER"])
    print(f"| {count:,} craters | listed | ours | bare quads | listing them anew |")
    for sizes, craters, case_views in cases:
        passes = Passes(craters)
        for name, view in case_views.items():
            listing = milliseconds(lambda: passes.choose(view), 3)  # noqa: B023
            listed = passes.choose(view)
            ours, bare = (milliseconds(work, repeats) for work in (passes.frame, passes.bare_frame))
            picture = passes.picture()
            assert picture.std() > 1, "nothing was drawn"
            print(f"| {sizes}, {name} | {listed:,} | {ours:.2f} ms | {bare:.2f} ms |", end=" ")
            print(f"{listing:.1f} ms |")
            if options.pictures:
                path = options.pictures / f"{sizes.split()[0]}-{name.split()[0]}.pgm"
                path.write_bytes(b"P5 %d %d 255\n" % SIZE + picture.tobytes())


if __name__ == "__main__":
    main()
