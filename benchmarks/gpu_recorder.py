"""Stands between the extension and Blender's `gpu` module, and writes down each call."""

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy  # noqa: F401
import gpu
import numpy as np
from gpu_recording import PICTURE_STEP, Recording

from bl_ext.user_default.perilune.common.gpu import gpu_data, passes
from bl_ext.user_default.perilune.common.gpu.frame import Frame
from bl_ext.user_default.perilune.gpu_shaders import declarations, loader, source
from scratch_profile import MODULE

recording = Recording()
# The arguments of the last call to each `gpu.state.*_set`.
_state: dict[str, tuple[Any, ...]] = {
    "blend": ("NONE",),
    "depth_test": ("NONE",),
    "depth_mask": (False,),
    "color_mask": (True,) * 4,
    "face_culling": ("NONE",),
    "front_facing": (False,),
    "scissor_test": (False,),
    "scissor": (),
}
_bound: list["GPUFrameBuffer"] = []
_blenders_shader = loader.shader


def _note(kind: str, name: str, **fields: Any) -> None:
    files = (Path(frame.f_code.co_filename).stem for frame, _ in traceback.walk_stack(None))
    is_shadow = any(file.startswith(("shadow", "object_lighting")) for file in files)
    command = {"kind": kind, "name": name, "is_shadow": is_shadow, **fields}
    recording.frames[-1]["commands"].append(command)


class _Wrapper:
    real: Any
    index: int

    def __getattr__(self, name: str) -> Any:
        return getattr(self.real, name)


class GPUTexture(_Wrapper):
    # What was last read back. Its upload is part of a frame's work, which other uploads are not.
    read_back: Any = None

    def __init__(self, size: tuple[int, int], format: str, data: Any = None) -> None:
        given = {} if data is None else {"data": data}
        self.real = gpu.types.GPUTexture(size, format=format, **given)
        texels = None
        if data is not None:
            values = np.frombuffer(data, np.float32).reshape(size[1], size[0], -1)
            texels = recording.add_array(values.astype("f2" if "16F" in format else "f4"))
        self.index = recording.add_resource("texture", size=size, format=format, texels=texels)
        if data is not None and data is self.read_back:
            _note("upload", "upload of what was read back", texture=self.index, texels=texels)


class GPUUniformBuf(_Wrapper):
    def __init__(self, data: np.ndarray) -> None:
        self.real = gpu.types.GPUUniformBuf(data)
        self.index = recording.add_resource("buffer", data=recording.add_array(data))


class GPUIndexBuf(_Wrapper):
    def __init__(self, type: str, seq: np.ndarray) -> None:
        self.real = gpu.types.GPUIndexBuf(type=type, seq=seq)
        self.index = recording.add_resource("buffer", data=recording.add_array(seq.astype("i4")))


class GPUVertFormat(_Wrapper):
    def __init__(self) -> None:
        self.real, self.names = gpu.types.GPUVertFormat(), []

    def attr_add(self, **arguments: Any) -> None:
        self.real.attr_add(**arguments)
        self.names.append(arguments["id"])


class GPUVertBuf(_Wrapper):
    def __init__(self, layout: GPUVertFormat, count: int) -> None:
        self.real, self._names = gpu.types.GPUVertBuf(layout.real, count), layout.names
        self._attributes: dict[str, str] = {}
        self.index = recording.add_resource("vertices", attributes=self._attributes)

    def attr_fill(self, key: int | str, values: np.ndarray) -> None:
        self.real.attr_fill(key, values)
        # moderngl cannot normalise 16-bit integers. Half floats take the same room.
        stored = (values / 65535).astype("f2") if values.dtype == np.uint16 else values.astype("f4")
        name = key if isinstance(key, str) else self._names[key]
        self._attributes[name] = recording.add_array(stored)


class GPUShader(_Wrapper):
    def __init__(self, vertex: str, fragment: str, *defines: str) -> None:
        self.real = _blenders_shader(vertex, fragment, *defines)
        self.name = fragment.removesuffix(".frag")
        self.inputs: dict[str, dict[str, Any]] = {"floats": {}, "samplers": {}, "blocks": {}}
        sources = source.read(vertex), source.read(fragment)
        outputs = [each.name for each in declarations.parse(sources[1]).outputs]
        self.index = recording.add_resource(
            "program", files=(vertex, fragment), sources=sources, defines=defines, outputs=outputs
        )

    def uniform_float(self, name: str, value: Any) -> None:
        self.real.uniform_float(name, value)
        self.inputs["floats"][name] = np.array(value, float).tolist()

    def uniform_sampler(self, name: str, texture: GPUTexture) -> None:
        self.real.uniform_sampler(name, texture.real)
        self.inputs["samplers"][name] = texture.index

    def uniform_block(self, name: str, block: GPUUniformBuf) -> None:
        self.real.uniform_block(name, block.real)
        self.inputs["blocks"][name] = block.index


class GPUBatch:
    def __init__(self, type: str, buf: GPUVertBuf, elem: GPUIndexBuf | None = None) -> None:
        indices = {"elem": elem.real} if elem else {}
        self._real = gpu.types.GPUBatch(type=type, buf=buf.real, **indices)
        self._mesh = {"vertices": buf.index, "indices": elem.index if elem else None}

    def draw(self, shader: GPUShader) -> None:
        self.draw_instanced(shader, 1)

    def draw_instanced(self, shader: GPUShader, instance_count: int) -> None:
        self._real.draw_instanced(shader.real, instance_count=instance_count)
        inputs = {kind: dict(values) for kind, values in shader.inputs.items()}
        own = {"program": shader.index, "instances": instance_count, "state": dict(_state)}
        _note("draw", shader.name, target=_bound[-1].slots, **self._mesh, **inputs, **own)


class GPUFrameBuffer:
    def __init__(self, depth_slot: GPUTexture | None = None, color_slots: Any = ()) -> None:
        colours = [each.real for each in color_slots]
        depth = depth_slot and depth_slot.real
        self.real = gpu.types.GPUFrameBuffer(depth_slot=depth, color_slots=colours)
        self.slots = [depth_slot and depth_slot.index, *(each.index for each in color_slots)]

    @contextmanager
    def bind(self) -> Iterator[None]:
        _bound.append(self)
        with self.real.bind():
            yield
        _bound.pop()

    def clear(self, **values: Any) -> None:
        self.real.clear(**values)
        _note("clear", "clears", target=self.slots, **values)

    def read_color(self, *arguments: Any, data: Any) -> None:
        self.real.read_color(*arguments, data=data)
        self._note_reading(arguments[:4], arguments[5], data)

    def read_depth(self, *place: int, data: Any) -> None:
        self.real.read_depth(*place, data=data)
        self._note_reading(place, -1, data)

    def _note_reading(self, place: tuple[int, ...], slot: int, data: Any) -> None:
        GPUTexture.read_back = data
        _note("read", "reading back", target=self.slots, place=list(map(int, place)), slot=slot)


def _noting(name: str, setter: Callable[..., None]) -> Callable[..., None]:
    def noted(*arguments: Any) -> None:
        setter(*arguments)
        _state[name] = tuple(np.array(arguments).tolist())

    return noted


def install() -> None:
    """For the rest of the process. Call it before the extension has drawn anything."""
    modules = [module for name, module in sys.modules.items() if name.startswith(MODULE)]
    for wrapper in (*_Wrapper.__subclasses__(), GPUBatch, GPUFrameBuffer):
        for module in modules:
            if wrapper.__name__ in vars(module):
                setattr(module, wrapper.__name__, wrapper)
    loader.shader = GPUShader
    for name in _state:
        setattr(gpu.state, f"{name}_set", _noting(name, getattr(gpu.state, f"{name}_set")))
    gpu.state.active_framebuffer_get = lambda: _bound[-1]


def record(name: str | None, frame: Frame) -> None:
    """Run the passes over Blender's own picture. A frame with no name only prepares others."""
    real, size = frame.framebuffer, frame.view.size
    depths = np.empty((size[1], size[0], 1), np.float32)
    real.read_depth(0, 0, *size, data=gpu.types.Buffer("FLOAT", depths.size, depths.ravel()))
    before = {"DEPTH32F_STENCIL8": depths, "RGBA16F": gpu_data.read_colour(real, size).astype("f2")}
    scene = GPUFrameBuffer.__new__(GPUFrameBuffer)
    scene.real = real
    scene.slots = [
        recording.add_resource("texture", size=size, format=kind, texels=recording.add_array(it))
        for kind, it in before.items()
    ]
    recorded = {"name": name, "scene": scene.slots, "commands": []}
    recording.frames.append(recorded)
    for draw_pass in passes.PASSES.values():
        passes.run(draw_pass, Frame(**vars(frame) | {"framebuffer": scene}))
    picture = gpu_data.read_colour(real, size)[::PICTURE_STEP, ::PICTURE_STEP, :3]
    recorded["picture"] = recording.add_array(picture.astype("f2"))
