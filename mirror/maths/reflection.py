"""The geometry of a planar reflection. A plane is (unit normal, offset)."""

from itertools import product

import numpy as np

from ...common.maths.arrays import Floats
from ...common.maths.screen_bounds import Rectangle
from ...common.maths.view import View

_CORNERS = np.array(list(product((False, True), repeat=3)))


def reflection_matrix(plane: Floats) -> Floats:
    matrix = np.identity(4)
    matrix[:3] -= 2 * np.outer(plane[:3], plane)
    return matrix


def eye_side(view: View, plane: Floats) -> float:
    """Positive where the plane's normal points to the eye's side, and 0 when seen edge-on."""
    if view.is_perspective:
        return float(plane[:3] @ view.eye + plane[3])
    return -float(plane[:3] @ view.forward)


def greatest_height(plane: Floats, low: Floats, high: Floats) -> float:
    """How far any of these boxes (n, 3) reaches over a plane, or 0."""
    heights = np.where(plane[:3] > 0, high, low) @ plane[:3] + plane[3]
    return float(heights.max(initial=0))


def frustum_rows(part: Rectangle) -> Floats:
    """The six planes in clip space around a part of the picture. Inside is positive."""
    sides = (1, 0, 0, -part.left), (-1, 0, 0, part.right), (0, 1, 0, -part.bottom)
    return np.array(((0, 0, 1, 1), (0, 0, -1, 1), (0, -1, 0, part.top), *sides), dtype=float)


def cut_polygon(corners: Floats, lines: Floats) -> Floats:
    """What is left of a convex polygon (n, 3) on the positive side of all lines, if any."""
    polygon: list[list[float]] = corners.tolist()
    for a, b, c in lines.tolist():
        inside = [a * u + b * v + c for u, v, _ in polygon]
        if max(inside) <= 0:
            return np.empty((0, 3))
        if min(inside) >= 0:
            continue
        cut = []
        for index, corner in enumerate(polygon):
            before, now = inside[index - 1], inside[index]
            if before * now < 0:
                t = now / (now - before)
                cut.append(
                    [p + (q - p) * t for p, q in zip(corner, polygon[index - 1], strict=True)]
                )
            if now >= 0:
                cut.append(corner)
        polygon = cut
    return np.array(polygon)


def covered(clip_corners: Floats) -> Rectangle:
    """The part of the picture around points (n, 4) that are in the frustum."""
    xs, ys = (clip_corners[:, :2] / clip_corners[:, 3:]).T.tolist()
    return Rectangle(min(xs), min(ys), max(xs), max(ys))


def inverse_homography(to_clip: Floats) -> Floats:
    """For a plane's (u, v, 1) to clip space (4, 3): from clip (x, y, 1) to that, over clip w."""
    rows = to_clip[[0, 1, 3]]
    return np.linalg.inv(rows) if np.linalg.det(rows) else np.identity(3)


def cropped(projection: Floats, part: Rectangle) -> Floats:
    """The projection whose frustum is just a part of this one's."""
    width, height = part.right - part.left, part.top - part.bottom
    result = projection.copy()
    result[0] = (2 * projection[0] - (part.left + part.right) * projection[3]) / width
    result[1] = (2 * projection[1] - (part.bottom + part.top) * projection[3]) / height
    return result


def near_distance(projection: Floats) -> float:
    return float((projection[2, 3] + projection[3, 3]) / (projection[2, 2] + projection[3, 2]))


def fitted(view_matrix: Floats, projection: Floats, low: Floats, high: Floats) -> Floats:
    """The projection with near and far planes that lose nothing of a box.

    A reflected object is farther off than the real one, and may be past the viewport's far plane.
    """
    depths = -(np.where(_CORNERS, high, low) @ view_matrix[2, :3] + view_matrix[2, 3])
    near, far = float(depths.min()), float(depths.max())
    margin = 0.01 * (far - near) + 1e-5 * max(abs(near), abs(far)) + 1e-9
    near = max(near - margin, near_distance(projection))
    far = max(far, near) + margin
    w_near, w_far = (projection[3, 3] - projection[3, 2] * depth for depth in (near, far))
    slope = (w_near + w_far) / (far - near)
    result = projection.copy()
    result[2] = 0, 0, -slope, -w_near - slope * near
    return result


def depth_bias(view: View, plane: Floats) -> float:
    """How much nearer, in clip depth, a plane must be drawn to cover an earlier drawing of it."""
    a, b, c, _ = np.abs(plane @ view.inverse_view @ view.inverse_projection).tolist()
    per_pixel = 2 * (a / view.size[0] + b / view.size[1]) / max(c, 1e-30)
    return min(per_pixel / 32, 0.01) + 6 * 2.0**-24


def depth_rows(view: View, plane: Floats) -> Floats:
    """Three rows that take a pixel's (x, y, depth, 1) in clip coordinates to:

    its height over the plane divided by clip w; one over clip w; and the height that its ray
    gains for each unit of depth.
    """
    height = plane @ view.inverse_view @ view.inverse_projection
    depth, inverse_w = -view.inverse_projection[2], view.inverse_projection[3]
    ends = []
    for z in (-1, 1):
        w = 1 / (inverse_w[2] * z + inverse_w[3])
        row = np.array((height[0], height[1], 0, height[2] * z + height[3])) * w
        ends.append((row, (depth[2] * z + depth[3]) * w))
    (near_row, near), (far_row, far) = ends
    return np.array((height, inverse_w, (far_row - near_row) / (far - near)))
