"""One view type for perspective and orthographic projections."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Bools, Floats, numbers, rows, unit
from .chunks import in_chunks


def _invertible(name: str, value: ArrayLike) -> Floats:
    matrix = numbers(name, value).copy()
    if matrix.shape != (4, 4):
        raise ValueError(f"{name} must be a 4 × 4 matrix, not {matrix.shape}")
    if np.linalg.det(matrix) == 0:
        raise ValueError(f"{name} has no inverse")
    return matrix


class View:
    """Where the eye is and how it projects, in Blender's conventions.

    View space looks along −Z, and clip space spans −1..1 on all three axes. Viewport positions
    (`xy`) span 0..1 from the bottom left, and pixel positions span 0..`size`.
    """

    def __init__(
        self, view_matrix: ArrayLike, projection: ArrayLike, size: tuple[int, int] = (1, 1)
    ) -> None:
        self.size = size
        self.culling = True
        self._own_view = _invertible("view_matrix", view_matrix)
        self._own_projection = _invertible("projection", projection)
        self._hand_projection: Floats | None = None
        self._derive()

    def update(self, view_matrix: ArrayLike, projection: ArrayLike) -> None:
        """Take new matrices. A projection that was set by hand stays in force."""
        view = _invertible("view_matrix", view_matrix)
        own = _invertible("projection", projection)
        if np.array_equal(view, self._own_view) and np.array_equal(own, self._own_projection):
            return
        self._own_view, self._own_projection = view, own
        self._derive()

    def set_projection(self, matrix: ArrayLike) -> None:
        """Use this projection until `reset_projection`."""
        self._hand_projection = _invertible("matrix", matrix)
        self._derive()

    def reset_projection(self) -> None:
        """Go back to the camera's or the viewport's own projection."""
        self._hand_projection = None
        self._derive()

    def blend_to_orthographic(self, amount: float, focus_distance: float) -> None:
        """Set a projection part of the way to orthographic.

        What lies `focus_distance` ahead keeps its size and place, as do the clip distances.
        """
        if not 0 <= amount <= 1:
            raise ValueError("amount must be between 0 and 1")
        if not 0 < focus_distance < np.inf:
            raise ValueError("focus_distance must be more than 0")
        own = self._own_projection
        if own[3, 2] == 0:
            self.reset_projection()
            return
        near, far = own[2, 3] / (own[2, 2] - 1), own[2, 3] / (own[2, 2] + 1)
        blended = np.zeros((4, 4))
        blended[3, 2:] = (amount - 1) / focus_distance, amount
        blended[:2, :2] = own[:2, :2] / focus_distance
        blended[:2] -= np.outer(own[:2, 2], blended[3])  # the lens shift
        w_near, w_far = amount - blended[3, 2] * np.array((near, far))
        slope = (w_near + w_far) / (far - near)
        blended[2, 2:] = -slope, -w_near - slope * near
        self.set_projection(blended)

    def _derive(self) -> None:
        hand = self._hand_projection
        self.view_matrix = self._own_view
        self.projection = self._own_projection if hand is None else hand
        self.view_projection: Floats = self.projection @ self.view_matrix
        self.inverse_view: Floats = np.linalg.inv(self.view_matrix)
        self.inverse_projection: Floats = np.linalg.inv(self.projection)
        self.is_perspective = bool(self.projection[3, :3].any())
        self.forward = unit(-self.view_matrix[2, :3])
        # Rays meet at the origin of view space, but behind it in a blended projection.
        apex = self.inverse_projection[:, 2] if self.is_perspective else np.array((0, 0, 0, 1))
        self.eye: Floats = (self.inverse_view @ (apex / apex[3]))[:3]
        self.__dict__.pop("planes", None)

    @property
    def is_mirrored(self) -> bool:
        """Whether triangles come out with their winding reversed."""
        return bool(np.linalg.det(self.view_matrix) < 0)

    @cached_property
    def planes(self) -> Floats:
        """The frustum (6, 4) in world space: left, bottom, near, right, top, far; inside is +."""
        matrix = self.view_projection
        planes = np.concatenate((matrix[3] + matrix[:3], matrix[3] - matrix[:3]))
        lengths = np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
        return planes / np.where(lengths > 0, lengths, 1)  # a far plane may be at infinity

    def sees(self, box_min: ArrayLike, box_max: ArrayLike) -> Bools:
        """Which axis-aligned boxes may reach into the frustum; all, while `culling` is off."""
        low, high = rows("box_min", box_min, 3), rows("box_max", box_max, 3)
        if len(low) != len(high):
            raise ValueError("box_min and box_max must have the same length")
        if not self.culling:
            return np.ones(len(low), dtype=bool)
        return boxes_inside(self.planes, low, high)

    def project(self, points: ArrayLike) -> Floats:
        """World points as (n, 3): viewport x and y, and depth along the view axis."""
        clip = self.view_projection
        matrix = np.stack(((clip[0] + clip[3]) / 2, (clip[1] + clip[3]) / 2, -self.view_matrix[2]))
        columns = rows("points", points, 3).T
        projected = matrix[:, :3] @ columns
        projected += matrix[:, 3:]
        w = clip[3, :3] @ columns + clip[3, 3]
        # A point beside the eye has no image; Blender puts it mid-frame.
        beside_eye = w == 0
        w[beside_eye] = 1
        projected[:2] /= w
        projected[:2, beside_eye] = 0.5
        return projected.T

    def rays(self, xy: ArrayLike) -> tuple[Floats, Floats]:
        """Origins and unit directions through viewport positions.

        They start at the eye in perspective, and on the near plane in orthographic.
        """
        return self._rays(rows("xy", xy, 2), (1, 1))

    def pixel_rays(self, pixels: ArrayLike) -> tuple[Floats, Floats]:
        """`rays` through pixel positions."""
        return self._rays(rows("pixels", pixels, 2), self.size)

    def _rays(self, positions: Floats, span: tuple[int, int]) -> tuple[Floats, Floats]:
        """One half of each ray is the same for all, and the other is linear in its position."""
        if self.is_perspective:
            common, from_clip = self.eye, np.linalg.inv(self.view_projection[[0, 1, 3], :3])
        else:
            unproject = self.inverse_view @ self.inverse_projection
            unproject /= unproject[3, 3]
            common = unit(unproject[:3, 2])
            from_clip = np.column_stack((unproject[:3, :2], unproject[:3, 3] - unproject[:3, 2]))
        slopes, start = from_clip[:, :2] * 2 / span, from_clip @ (-1, -1, 1)
        same, varying = np.empty((2, 3, len(positions)))

        def fill(part: slice) -> None:
            same[:, part] = common[:, None]
            values = slopes @ positions[part].T
            values += start[:, None]
            if self.is_perspective:
                values *= 1 / np.sqrt(np.einsum("ij,ij->j", values, values))
            varying[:, part] = values

        in_chunks(fill, len(positions))
        return (same.T, varying.T) if self.is_perspective else (varying.T, same.T)

    def to_pixels(self, xy: ArrayLike) -> Floats:
        """Viewport positions as pixel positions."""
        return rows("xy", xy, 2) * self.size

    def from_pixels(self, pixels: ArrayLike) -> Floats:
        """Pixel positions as viewport positions."""
        return rows("pixels", pixels, 2) / self.size

    def uniform_fields(self) -> dict[str, ArrayLike]:
        """The fields of `ViewData` in view.glsl."""
        width, height = self.size
        return {
            "view_matrix": self.view_matrix,
            "projection": self.projection,
            "view_projection": self.view_projection,
            "inverse_view": self.inverse_view,
            "inverse_projection": self.inverse_projection,
            "eye": (*self.eye, self.is_perspective),
            "forward": (*self.forward, 0),
            "size": (width, height, 1 / width, 1 / height),
        }


def boxes_inside(planes: Floats, low: Floats, high: Floats) -> Bools:
    """Which boxes reach the positive side of every one of the planes (k, 4)."""
    normals = planes[:, :3]
    reach = np.maximum(normals, 0) @ high.T + np.minimum(normals, 0) @ low.T
    return np.asarray((reach >= -planes[:, 3:]).all(axis=0))
