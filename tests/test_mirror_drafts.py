"""The thinned-out meshes that a software renderer draws while the view moves."""

import numpy as np

from bl_ext.user_default.perilune.core.drafts import Drafter
from bl_ext.user_default.perilune.scene.mirror import shapes
from support import mirrors, scenes


def draft_of(obj, cell):
    (piece,) = shapes.read(obj.data, "SINGLE").values()
    drafter = Drafter(piece.positions, piece.triangles, np.array([len(piece.triangles)]))
    return piece, *drafter.draft(cell)


def test_a_fine_ball_loses_most_triangles_and_keeps_its_shape():
    piece, solid, other = draft_of(scenes.add("uv_sphere", segments=96, ring_count=48), 0.2)
    assert not len(other) and 100 < len(solid) < len(piece.triangles) / 5
    assert np.linalg.norm(piece.positions[solid].mean(axis=1), axis=1).min() > 0.96


def test_only_a_closed_body_that_faces_outwards_is_solid():
    ball = scenes.add("ico_sphere")
    ball.data.flip_normals()
    for obj in (ball, scenes.add("cylinder", end_fill_type="NOTHING"), scenes.add("monkey")):
        piece, solid, other = draft_of(obj, 0)
        assert not len(solid) and len(other) == len(piece.triangles)


def test_a_thin_wire_is_kept_whole():
    wire = scenes.add("torus", minor_radius=0.002, major_segments=400)
    piece, solid, _ = draft_of(wire, 0.2)
    assert len(solid) > len(piece.triangles) * 0.9


def test_a_moving_view_differs_little_from_one_at_rest(window):
    def build():
        mirrors.shading()
        scenes.viewport()[2].overlay.show_overlays = False
        mirrors.floor()
        for x in range(-3, 4):
            ball = scenes.add("uv_sphere", mirrors.RED, segments=96, ring_count=48, radius=0.4)
            ball.location = x, 0, 2
            ball.data.shade_smooth()
        scenes.look((0, -16, 1))

    def move():
        scenes.look((1, -16, 1))

    window.run(build)
    window.settle()
    moving, resting = (
        p[100:360, 100:1000] for p in (window.first_redraw(move), window.screenshot())
    )
    reds = mirrors.coloured(moving, mirrors.RED), mirrors.coloured(resting, mirrors.RED)
    assert np.logical_and(*reds).sum() > 0.95 * np.logical_or(*reds).sum() > 2000
    assert np.abs(moving - resting)[reds[1] & ~mirrors.edges(resting)].mean() < 3 / 255
