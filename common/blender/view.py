"""Views of Blender's cameras and viewports."""

from collections.abc import Callable
from typing import Self

import bpy
import numpy as np
from bpy.types import Camera, Object, Region, RegionView3D

from ..maths import view
from ..maths.arrays import Floats, unit
from . import current

_Reading = tuple[Floats, Floats, tuple[int, int]]


def render_size() -> tuple[int, int]:
    """The size in pixels that the current scene renders at."""
    render = current.scene().render
    percent = render.resolution_percentage
    return (
        max(render.resolution_x * percent // 100, 1),
        max(render.resolution_y * percent // 100, 1),
    )


class View(view.View):
    """A view that is read from a camera or a viewport region."""

    _read: Callable[[], _Reading] | None = None

    @classmethod
    def from_camera(cls, camera: Object, size: tuple[int, int] | None = None) -> Self:
        """What the camera sees now, in a picture of `size` pixels (default: the render size)."""
        if not isinstance(camera, Object) or not isinstance(camera.data, Camera):
            raise TypeError("camera must be a camera object")
        return cls._from_reader(lambda: _read_camera(camera, size))

    @classmethod
    def from_region(cls, region: Region, region_data: RegionView3D) -> Self:
        """What a 3D viewport's region shows."""
        if not isinstance(region, Region):
            raise TypeError("region must be a region of a 3D viewport")
        if not isinstance(region_data, RegionView3D):
            raise TypeError("region_data must be the view of a 3D viewport's region")
        return cls._from_reader(
            lambda: (
                np.array(region_data.view_matrix),
                np.array(region_data.window_matrix),
                (region.width, region.height),
            )
        )

    @classmethod
    def _from_reader(cls, read: Callable[[], _Reading]) -> Self:
        made = cls(*read())
        made._read = read
        return made

    def refresh(self) -> None:
        """Read the camera or region again. A projection that was set by hand stays in force."""
        if self._read:
            view_matrix, projection, self.size = self._read()
            self.update(view_matrix, projection)


def _read_camera(camera: Object, size: tuple[int, int] | None) -> _Reading:
    depsgraph = bpy.context.evaluated_depsgraph_get()
    render = current.scene().render
    evaluated = camera.evaluated_get(depsgraph)
    # The frame's shape comes from the full resolution, whatever the percentage rounds it to.
    width, height = size or (render.resolution_x, render.resolution_y)
    projection = evaluated.calc_matrix_camera(
        depsgraph, x=width, y=height, scale_x=render.pixel_aspect_x, scale_y=render.pixel_aspect_y
    )
    pose = np.array(evaluated.matrix_world, dtype=np.float64)
    pose[:3, :3] = unit(pose[:3, :3].T).T  # Blender ignores a camera's scale
    if np.linalg.det(pose) == 0:
        raise ValueError(f"camera '{camera.name}' has a scale of zero")
    return np.linalg.inv(pose), np.array(projection), size or render_size()
