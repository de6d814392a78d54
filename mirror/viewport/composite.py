"""Composites a blurred and faded reflection onto a mirror."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import gpu
import numpy as np
from gpu.types import GPUTexture

from ...common.gpu import gpu_data
from ...common.gpu.frame import Frame
from ...common.maths.arrays import Floats
from ...common.solid import environment
from ...common.solid.counts import counts
from ..maths import reflection
from . import shaders
from .finish import Finish
from .material_maps import Map
from .mirror_mesh import ROUNDING
from .pre_pass import RenderTarget
from .visibility import VisibleMirror

# The lengths of the arrays in finish.glsl, and the number of its blurred images.
_CUTS, _BORDERS, _MAPS, _BLURS = 7, 8, 4, 3
# A rougher surface has no image left to blur.
_MOST_ROUGHNESS = 0.6
# A narrower range of roughness is drawn as one value.
_LEAST_RANGE = 0.025


class Look(NamedTuple):
    """How one mirror changes the reflection."""

    # The roughness and the fade distance of each version that it needs, from smooth to rough.
    finishes: list[tuple[float, float]]
    maps: list[Map]
    is_bumped: bool

    @classmethod
    def of(cls, mirror: VisibleMirror, maps: list[Map]) -> "Look":
        settings, source = mirror.placed.settings, mirror.placed.source
        is_bumped = bool(maps) and source.is_bumped
        if not source.is_own_finish:
            return cls([(settings.roughness, settings.fade_distance)], maps, is_bumped)
        found = [min(end, _MOST_ROUGHNESS) for each in maps for end in each.roughness] or [0]
        low, high = min(found), max(found)
        # The eye tells small amounts of blur apart best.
        steps = (low, (2 * low + high) / 3, high) if high - low > _LEAST_RANGE else (high,)
        return cls([(roughness, 0) for roughness in steps], maps, is_bumped)


class Composite:
    """One mirror's reflection in one redraw.

    `foreground` holds the transparent surfaces between the eye and the mirror.
    """

    def __init__(
        self,
        frame: Frame,
        mirror: VisibleMirror,
        look: Look,
        target: RenderTarget,
        finishes: Sequence[Finish],
        foreground: GPUTexture | None,
    ) -> None:
        self.mirror = mirror
        is_rough = any(finish.is_rough for finish in finishes)
        self.defines = ("ROUGH",) * is_rough + ("MAPPED",) * bool(look.maps)
        finishes = _filled(finishes, _BLURS)
        fields = _placement(frame, mirror) | _surface(mirror, look) | _reflection(target, finishes)
        textures = _filled([each.texture for each in look.maps] or [environment.blank()], _MAPS)
        self.inputs: dict[str, Any] = {
            "finish": gpu_data.uniform_buffer("mirror/finish.glsl", fields),
            "colour": finishes[0].colour,
            "depth": finishes[0].depth,
            "foreground": foreground or environment.blank(),
            **{f"blurred_{index}": finish.blurred for index, finish in enumerate(finishes)},
            **{f"maps_{index}": texture for index, texture in enumerate(textures)},
        }
        self._shown = target.content and target.revision, look, fields
        self._has_foreground = foreground is not None
        self._is_culled = frame.space.shading.show_backface_culling
        self._is_flipped = self._is_culled and bool(
            np.linalg.det(frame.view.view_matrix @ mirror.placed.matrix) < 0
        )

    def signature(self) -> object:
        """Equal for composites that draw the same."""
        revision, look, fields = self._shown
        return revision, look, [np.asarray(value).tobytes() for value in fields.values()]

    def draw(self) -> None:
        """Blend it into the bound buffer, wherever the mirror shows."""
        gpu.state.blend_set("ALPHA")
        gpu.state.depth_mask_set(False)
        gpu.state.depth_test_set("LESS_EQUAL")
        if not self._has_foreground:
            self.draw_faces("mirror", *self.defines, **self.inputs)
            return
        self.draw_faces("mirror", *self.defines, "BESIDE_FOREGROUND", **self.inputs)
        # Blender may or may not have put a transparent surface's depth in the buffer.
        gpu.state.depth_test_set("NONE")
        self.draw_faces("mirror", *self.defines, "BEHIND_FOREGROUND", **self.inputs)

    def draw_faces(self, fragment: str, *defines: str, **inputs: Any) -> None:
        gpu.state.face_culling_set("BACK" if self._is_culled else "NONE")
        gpu.state.front_facing_set(self._is_flipped)
        self.mirror.placed.mesh.batch.draw(shaders.bound("mirror", fragment, *defines, **inputs))
        counts()["draw calls"] += 1
        gpu.state.face_culling_set("NONE")
        gpu.state.front_facing_set(False)


def _placement(frame: Frame, mirror: VisibleMirror) -> dict[str, Any]:
    view, matrix = frame.view, mirror.placed.matrix
    # Blender draws in single precision, which far from the origin misplaces the whole plane.
    lift = ROUNDING * float(np.abs(view.eye).max() + np.abs(matrix[:3, 3]).max())
    to_ray, to_plane = np.zeros((2, 4, 4))
    if view.is_perspective:
        lift = min(lift, reflection.eye_side(view, mirror.plane) / 2)
        to_ray[:3, [0, 1, 3]] = np.linalg.inv(view.view_projection[[0, 1, 3], :3])
    else:
        to_ray[:3, 3] = view.forward
    to_plane[:3, [0, 1, 3]] = reflection.inverse_homography(mirror.to_clip)
    lifted = matrix.copy()
    lifted[:3, 3] += mirror.plane[:3] * lift
    background = environment.background(frame)
    return {
        "to_clip": view.view_projection @ lifted,
        "to_ray": to_ray,
        "to_plane": to_plane,
        "normal": mirror.plane[:3],
        "cuts": _rows(mirror.cuts, _CUTS),
        "cut_count": len(mirror.cuts),
        "background_low": background.low,
        "background_high": background.high,
        "background_gradient": background.gradient,
        "viewport_pixel": (1 / view.size[0], 1 / view.size[1]),
        "depth_bias": reflection.depth_bias(view, mirror.plane),
    }


def _surface(mirror: VisibleMirror, look: Look) -> dict[str, Any]:
    settings, mesh = mirror.placed.settings, mirror.placed.mesh
    is_own_finish = mirror.placed.source.is_own_finish
    # A material's own finish shows once it is baked.
    strength = 0 if is_own_finish else settings.strength
    axes = mesh.world_axes(mirror.placed.matrix) if look.is_bumped else np.zeros((3, 3))
    across, along, _ = axes * np.sign(axes[2] @ mirror.plane[:3])
    return {
        "across": across,
        "along": along,
        "tint": settings.tint[:],
        "borders": _rows(mesh.borders @ mesh.from_plane, _BORDERS),
        "border_count": len(mesh.borders),
        "windows": _rows(np.reshape([each.window for each in look.maps], (-1, 4)), _MAPS),
        "map_count": len(look.maps),
        "roughness": _filled([roughness for roughness, _ in look.finishes], _BLURS),
        "strength": strength,
        "fresnel_gain": (min(1, 10 * strength) - strength) * settings.fresnel,
        "is_own_finish": is_own_finish,
        "is_faded": look.finishes[0][1] > 0,
    }


def _reflection(target: RenderTarget, finishes: Sequence[Finish]) -> dict[str, Any]:
    widest = finishes[-1]
    content = [(edge + 1) / 2 for edge in widest.content] if widest.content else (2, 2, 2, 2)
    return {
        "to_reflection": target.view.view_projection if target.content else np.identity(4),
        "greatest_height": target.height if target.content else 0,
        "content": content,
        "height_row": widest.rows[0],
        "inverse_w_row": widest.rows[1],
        "climb_row": widest.rows[2],
        "blur_radii": [finish.radius for finish in finishes],
        "reflection_texel": (1 / widest.colour.width, 1 / widest.colour.height),
    }


def _filled(items: Sequence[Any], count: int) -> list[Any]:
    """With the last item repeated."""
    return [*items, *[items[-1]] * (count - len(items))]


def _rows(values: Floats, count: int) -> Floats:
    rows = np.zeros((count, 4))
    rows[: len(values), : values.shape[1]] = values
    return rows
