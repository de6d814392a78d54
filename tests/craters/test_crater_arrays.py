"""The arrays of a set, as scripts read them."""

import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from support import scenes


def test_normals_are_in_world_space_and_ids_and_wear_stay_with_their_craters():
    ground = scenes.add("ico_sphere", subdivisions=1, rotation=(0.4, 1, 2))
    ground.scale = 3, 1, 2
    craters = api.craters(ground)
    assert craters.normals.shape == (0, 3)
    faces = [[ground.data.vertices[i].co for i in face.vertices] for face in ground.data.polygons]
    a, b, c = np.array([[ground.matrix_world @ co for co in face] for face in faces]).swapaxes(0, 1)
    wear, normals = np.linspace(0, 1, len(faces)), np.cross(b - a, c - a)
    craters.add((a + b + c) / 3, 0.1, wear=wear)
    expected = normals / np.linalg.norm(normals, axis=1, keepdims=True)
    assert craters.normals == pytest.approx(expected, abs=1e-5)
    ids = craters.ids
    craters.erase(craters.locations[0], 0.01)
    assert len(set(ids)) == len(faces) and craters.ids.tolist() == ids[1:].tolist()
    assert craters.wear == pytest.approx(wear[1:])
