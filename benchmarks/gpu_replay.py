"""Times each pass of a recording from gpu_record.py on this machine's GPU.

It needs NumPy and moderngl, and no Blender: python benchmarks/gpu_replay.py FILE
"""

import argparse
import ctypes
import re
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import Any

import moderngl
import numpy as np
from gpu_recording import PICTURE_STEP, Recording

gl = moderngl.create_context(standalone=True, backend="egl", require=430)
opengl = ctypes.CDLL("libGL.so.1")

# Blender's blend modes: the factors of source and destination, for colour and then for alpha.
BLENDS = {
    "ALPHA": (gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA, gl.ONE, gl.ONE_MINUS_SRC_ALPHA),
    "ALPHA_PREMULT": (gl.ONE, gl.ONE_MINUS_SRC_ALPHA),
    "ADDITIVE": (gl.SRC_ALPHA, gl.ONE, gl.ZERO, gl.ONE),
    "ADDITIVE_PREMULT": (gl.ONE, gl.ONE),
    "MULTIPLY": (gl.DST_COLOR, gl.ZERO, gl.DST_ALPHA, gl.ZERO),
}
# OpenGL's numbers for the internal format, the pixel format and the type.
DEPTH_FORMATS = {
    "DEPTH_COMPONENT32F": (0x8CAC, 0x1902, 0x1406),
    "DEPTH32F_STENCIL8": (0x8CAD, 0x84F9, 0x8DAD),
}
TEXTURE_2D = 0x0DE1
DEPTH_TESTS = {"LESS_EQUAL": "<="}
# The mean difference from Blender's picture, in linear values, past which a replay is wrong.
GREATEST_ERROR = 0.005


class Replay:
    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.resource = cache(self._resource)
        self.target = cache(self._target)
        self.mesh = cache(self._mesh)
        self.memory = cache(lambda count: np.ones(count, "f4"))

    def run(self, frame: dict[str, Any], timers: list[Any] | None = None) -> float:
        """Seconds until the GPU has finished. Each command runs inside its own timer, if given."""
        self.warm_up(frame, 0.04)
        for index in frame["scene"]:
            texels = self.recording.resources[index]["texels"]
            self.resource(index).write(self.recording.arrays[texels])
        gl.finish()
        start = time.perf_counter()
        for number, command in enumerate(frame["commands"]):
            work = getattr(self, f"_{command['kind']}")(command)
            with timers[number] if timers else nullcontext():
                work()
        gl.finish()
        return time.perf_counter() - start

    def warm_up(self, frame: dict[str, Any], seconds: float) -> None:
        """A GPU lowers its clock when it is idle, as it is while a frame reads back."""
        draws = [command for command in frame["commands"] if command["kind"] == "draw"]
        end = time.perf_counter() + seconds
        while time.perf_counter() < end:
            for command in draws:
                self._draw(command)()
            gl.finish()

    def picture(self, frame: dict[str, Any]) -> np.ndarray:
        colour = self.resource(frame["scene"][1])
        pixels = np.frombuffer(colour.read(), "f2").reshape(colour.height, colour.width, 4)
        return pixels[..., :3].astype("f4")

    def error(self, frame: dict[str, Any]) -> float:
        ours = self.picture(frame)[::PICTURE_STEP, ::PICTURE_STEP]
        return float(np.abs(ours - self.recording.arrays[frame["picture"]]).mean())

    def profile(self, frame: dict[str, Any], repeats: int) -> dict[tuple[bool, str], float]:
        """Median milliseconds of each pass, by whether it is for shadows and by its name."""
        timers = [gl.query(time=True) for _ in frame["commands"]]
        times = []
        for _ in range(repeats):
            self.run(frame, timers)
            times.append([timer.elapsed / 1e6 for timer in timers])
        passes: dict[tuple[bool, str], float] = defaultdict(float)
        for command, median in zip(frame["commands"], np.median(times, axis=0), strict=True):
            passes[command["is_shadow"], command["name"]] += median
        return passes

    def _draw(self, command: dict[str, Any]) -> Callable[[], None]:
        state = command["state"]
        target = self.target(*command["target"])
        self._use(target, state["color_mask"], *state["depth_mask"])
        if state["scissor_test"][0]:
            target.scissor = tuple(state["scissor"])
        (blend,), (test,), (culled,) = state["blend"], state["depth_test"], state["face_culling"]
        flags = (gl.BLEND, blend), (gl.DEPTH_TEST, test), (gl.CULL_FACE, culled)
        gl.enable_only(sum(flag for flag, mode in flags if mode != "NONE"))
        if blend != "NONE":
            gl.blend_func = BLENDS[blend]
        if test != "NONE":
            gl.depth_func = DEPTH_TESTS[test]
        if culled != "NONE":
            gl.cull_face = culled.lower()
        gl.front_face = "cw" if state["front_facing"][0] else "ccw"
        program = self.resource(command["program"])
        # The compiler drops what a shader does not read.
        for name, value in command["floats"].items():
            if member := program.get(name, None):
                member.value = value
        for slot, (name, index) in enumerate(command["samplers"].items()):
            if member := program.get(name, None):
                member.value = slot
                self.resource(index).use(slot)
        for slot, (name, index) in enumerate(command["blocks"].items()):
            if member := program.get(f"{name}_block", None):
                member.binding = slot
                self.resource(index).bind_to_uniform_block(slot)
        mesh = self.mesh(command["program"], command["vertices"], command["indices"])
        return lambda: mesh.render(gl.TRIANGLES, instances=command["instances"])

    def _clear(self, command: dict[str, Any]) -> Callable[[], None]:
        target = self.target(*command["target"])
        self._use(target, ["color" in command] * 4, "depth" in command)
        return lambda: target.clear(*command.get("color", ()), depth=command.get("depth", 1))

    def _read(self, command: dict[str, Any]) -> Callable[[], None]:
        target, slot = self.target(*command["target"]), command["slot"]
        place, channels = tuple(command["place"]), 1 if slot < 0 else 4
        pixels = self.memory(place[2] * place[3] * channels)
        return lambda: target.read_into(pixels, place, channels, slot, dtype="f4")

    def _upload(self, command: dict[str, Any]) -> Callable[[], None]:
        texture = self.resource(command["texture"])
        return lambda: texture.write(self.recording.arrays[command["texels"]])

    def _use(self, target: moderngl.Framebuffer, colours: list[bool], depth: bool) -> None:
        count = len(target.color_attachments)
        target.color_mask = tuple(colours) if count == 1 else (tuple(colours),) * count
        target.depth_mask, target.scissor = depth, None
        target.use()

    def _target(self, depth: int | None, *colours: int) -> moderngl.Framebuffer:
        attached = None if depth is None else self.resource(depth)
        return gl.framebuffer([self.resource(each) for each in colours], attached)

    def _mesh(self, program: int, vertices: int, indices: int | None) -> moderngl.VertexArray:
        buffer, layout = self.resource(vertices)
        elements = None if indices is None else self.resource(indices)
        mesh = gl.vertex_array(self.resource(program), [], index_buffer=elements)
        mesh.vertices = elements.size // 4 if elements else buffer.size // layout.itemsize
        for name, (field, offset) in layout.fields.items():
            if member := mesh.program.get(name, None):
                form = f"{field.shape[0]}{field.base.str[1:]}"
                place = {"offset": offset, "stride": layout.itemsize}
                mesh.bind(member.location, "f", buffer, form, **place)
        return mesh

    def _resource(self, index: int) -> Any:
        fields, arrays = self.recording.resources[index], self.recording.arrays
        if fields["kind"] == "buffer":
            return gl.buffer(arrays[fields["data"]])
        if fields["kind"] == "vertices":
            return _interleaved({name: arrays[it] for name, it in fields["attributes"].items()})
        if fields["kind"] == "texture":
            return _texture(tuple(fields["size"]), fields["format"], arrays.get(fields["texels"]))
        return _program(fields["sources"], fields["defines"], fields["outputs"])


def _interleaved(attributes: dict[str, np.ndarray]) -> tuple[moderngl.Buffer, np.dtype]:
    layout = np.dtype([(name, it.dtype, it.shape[1:]) for name, it in attributes.items()])
    return gl.buffer(np.rec.fromarrays(attributes.values(), layout).tobytes()), layout


def _texture(size: tuple[int, int], kind: str, texels: np.ndarray | None) -> moderngl.Texture:
    if kind.startswith("DEPTH"):
        texture = gl.depth_texture(size)
        texture.compare_func, texture.filter = "", (gl.NEAREST, gl.NEAREST)
        # moderngl makes only 24-bit depth, which takes another time to read back.
        texture.use(0)
        internal, layout, number = DEPTH_FORMATS[kind]
        opengl.glTexImage2D(TEXTURE_2D, 0, internal, *size, 0, layout, number, None)
    else:
        channels, bits = re.fullmatch(r"([RGBA]+)(\d+)F", kind).groups()
        texture = gl.texture(size, len(channels), texels, dtype=f"f{int(bits) // 8}")
    texture.repeat_x = texture.repeat_y = False
    return texture


def _program(sources: list[str], defines: list[str], outputs: list[str]) -> moderngl.Program:
    header = "#version 430\n" + "".join(f"#define {name} 1\n" for name in defines)
    # Blender knows a uniform block by the name of its one member.
    block = r"uniform \w+(\s*\{\s*\w+ (\w+);)"
    vertex, fragment = (header + re.sub(block, r"uniform \2_block\1", text) for text in sources)
    slots = {name: slot for slot, name in enumerate(outputs)}
    return gl.program(vertex, fragment, fragment_outputs=slots)


def report(replay: Replay, repeats: int) -> None:
    print("| frame | until finished | passes | of which shadows | picture's error | each pass |")
    print("|---|---|---|---|---|---|")
    for frame in replay.recording.frames:
        replay.run(frame)
        if frame["name"] is None:
            continue
        error = replay.error(frame)
        assert error < GREATEST_ERROR, f"{frame['name']} is {error} off Blender's picture"
        replay.warm_up(frame, 0.7)
        whole = statistics.median(replay.run(frame) for _ in range(repeats)) * 1e3
        passes = replay.profile(frame, repeats)
        shadows = sum(ms for (is_shadow, _), ms in passes.items() if is_shadow)
        each = ", ".join(
            f"{name}{'*' * is_shadow} {ms:.2f}"
            for (is_shadow, name), ms in sorted(passes.items(), key=lambda item: -item[1])
        )
        times = " | ".join(f"{ms:.2f} ms" for ms in (whole, sum(passes.values()), shadows))
        print(f"| {frame['name']} | {times} | {error:.5f} | {each} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--repeats", type=int, default=21)
    options = parser.parse_args()
    print(gl.info["GL_RENDERER"], "(a star marks the passes of shadows)")
    report(Replay(Recording.load(options.file)), options.repeats)
