import os
import shutil
from pathlib import Path

import pytest

import scratch_profile

ARCHIVE = scratch_profile.install()

import bpy  # noqa: E402

from bl_ext.user_default.perilune.common.blender import faults  # noqa: E402
from support import scenes  # noqa: E402
from support.window import Window, blender_command  # noqa: E402


def pytest_collection_modifyitems(items):
    for item in items:
        if {"window", "any_window"} & set(item.fixturenames):
            item.add_marker(pytest.mark.window)


@pytest.fixture(autouse=True)
def empty_scene():
    scenes.reset()
    yield bpy.context.scene
    assert not faults.messages()


@pytest.fixture
def archive():
    return ARCHIVE


@pytest.fixture
def data():
    """The folder of real inputs."""
    if "PERILUNE_TEST_DATA" not in os.environ:
        pytest.skip("PERILUNE_TEST_DATA is not set")
    return Path(os.environ["PERILUNE_TEST_DATA"])


@pytest.fixture(scope="session")
def open_windows():
    windows = {}
    yield windows
    for window in windows.values():
        window.close()


def _window(open_windows, backend):
    if not shutil.which(blender_command()):
        missing = pytest.fail if os.environ.get("PERILUNE_REQUIRE_WINDOW") else pytest.skip
        missing("no Blender with a window: set BLENDER")
    if backend not in open_windows or not open_windows[backend].is_open:
        open_windows[backend] = Window(backend)
    window = open_windows[backend]
    window.reset()
    yield window
    assert not window.complaints()


@pytest.fixture
def window(open_windows):
    """A real Blender on OpenGL, with an empty scene. Its console must stay clean."""
    yield from _window(open_windows, "opengl")


@pytest.fixture(params=["opengl", "vulkan"])
def any_window(open_windows, request):
    """The same, once for each GPU backend."""
    yield from _window(open_windows, request.param)
