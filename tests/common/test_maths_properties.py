"""What must hold of `core` for any input."""

import numpy as np
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from mathutils import Euler, Matrix

from bl_ext.user_default.perilune.common.maths import colour
from bl_ext.user_default.perilune.common.maths.view import View
from bl_ext.user_default.perilune.craters.model import billboard, random_numbers, spacing

quick = settings(deadline=None, max_examples=60, derandomize=True, database=None)


def between(low, high):
    return st.floats(low, high, allow_subnormal=False, width=32)


def vectors(reach):
    return arrays(float, 3, elements=between(-reach, reach))


@st.composite
def views(draw):
    pose = Matrix.LocRotScale(draw(vectors(100)), Euler(draw(vectors(4))), None)
    projection = np.diag([draw(between(0.25, 20)), draw(between(0.25, 20)), -1.002, 0])
    projection[:2, 2] = draw(vectors(1))[:2]
    projection[2, 3], projection[3, 2] = -0.2002, -1
    view = View(np.linalg.inv(np.array(pose, dtype=float)), projection)
    view.blend_to_orthographic(draw(st.sampled_from([0, 0.3, 0.99, 1])), 5)
    return view


@quick
@given(views(), between(0.015625, 0.984375), between(0.015625, 0.984375), between(1, 50))
def test_every_point_of_a_ray_projects_to_where_it_was_cast(view, x, y, depth):
    origin, direction = view.rays((x, y))
    length = (depth - view.project(origin)[0, 2]) / (direction[0] @ view.forward)
    point = origin + direction * length
    assert np.allclose(view.project(point), (x, y, depth), atol=1e-4)
    assert view.sees(point, point)[0] and view.sees(point - 7, point + 300)[0]


@quick
@given(vectors(1), between(0, 6.25))
def test_a_colour_decodes_to_a_right_handed_frame_around_its_normal(normal, spin):
    assume(np.linalg.norm(normal) > 1e-3)
    encoded = billboard.encode(normal[None], np.array([spin]))
    frame = billboard.decode(encoded)[0]
    assert ((encoded >= 0) & (encoded <= 1)).all()
    assert np.allclose(frame.T @ frame, np.eye(3), atol=1e-5) and np.linalg.det(frame) > 0
    assert np.allclose(frame[:, 2], normal / np.linalg.norm(normal), atol=1e-4)


@quick
@given(st.integers(0, 2**31 - 1), st.integers(0, 300), st.integers(1, 300))
def test_random_numbers_do_not_depend_on_how_they_are_drawn(seed, start, count):
    whole = random_numbers.uniform(seed, 0, start + count, 6)
    assert np.array_equal(random_numbers.uniform(seed, start, count, 6), whole[:, start:])
    assert whole.min() >= 0 and whole.max() < 1


@quick
@given(st.lists(st.integers(0, 1000), min_size=1, max_size=40).filter(any))
def test_a_weighted_sampler_picks_in_proportion(weights):
    draws = 20_000
    picked = random_numbers.WeightedSampler(np.array(weights, float)).pick(
        (np.arange(draws) + 0.5) / draws
    )
    counts = np.bincount(picked, minlength=len(weights))
    assert np.abs(counts - np.array(weights) / sum(weights) * draws).max() <= 1


@quick
@given(st.integers(0, 10**6), st.integers(1, 500), st.sampled_from([0, 0.1, 1]))
def test_spacing_equals_trying_each_sphere_against_all_before_it(seed, count, thickness):
    random = np.random.default_rng(seed)
    centres = random.uniform(0, 30, (count, 3)) * (1, 1, thickness)
    spheres = spacing.spheres(centres, 0.2 * random.uniform(0.001, 1, count) ** -0.5)
    kept = []
    for index, sphere in enumerate(spheres):
        gaps = np.linalg.norm(spheres[kept, :3] - sphere[:3], axis=1) - spheres[kept, 3]
        if (gaps >= sphere[3]).all():
            kept.append(index)
    assert spacing.first_come(spheres).tolist() == kept


@quick
@given(arrays(float, 8, elements=between(0, 1)))
def test_the_display_curve_can_be_undone(linear):
    assert np.allclose(
        colour.display_to_linear(colour.linear_to_display(linear)), linear, atol=1e-6
    )
