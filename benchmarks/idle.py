"""What Perilune costs when it is enabled and not used."""

import statistics
import sys
from collections.abc import Iterator

import bpy
import addon_utils

import harness
from harness import Row, seconds
from scratch_profile import MODULE
from support import scenes
from support.window import Window


def _enable(on: bool) -> None:
    (addon_utils.enable if on else addon_utils.disable)(MODULE, default_set=True)


def _unload() -> None:
    _enable(False)
    for name in [name for name in sys.modules if name.startswith(MODULE)]:
        del sys.modules[name]


def _animated_crowd() -> None:
    mesh = scenes.add("cube", size=0.1).data
    for index in range(1000):
        obj = scenes.link(f"Cube {index}", mesh)
        obj.location = index % 40 * 0.2 - 4, index // 40 * 0.2 - 2, 0
        if index % 10 == 0:
            obj.keyframe_insert("rotation_euler", frame=1)
            obj.rotation_euler.z = 9
            obj.keyframe_insert("rotation_euler", frame=250)


def _frame_seconds() -> float:
    scene = bpy.context.scene
    return seconds(lambda: scene.frame_set(scene.frame_current % 250 + 1), 200)


def unused() -> Iterator[Row]:
    with Window() as window:
        window.run(_animated_crowd)
        for work, measure in (
            ("redraw", harness.orbiting_frame_seconds),
            ("frame change", _frame_seconds),
        ):
            times = {True: [], False: []}
            for on in (True, False) * harness.sized(5, 1):
                window.run(_enable, on)
                times[on].append(window.run(measure))
            enabled, disabled = (statistics.median(times[on]) for on in (True, False))
            yield Row(f"enabled but unused: a {work}, 1,000 objects", enabled, "disabled", disabled)


def registering() -> Iterator[Row]:
    register = seconds(lambda: _enable(True), 5, lambda: _enable(False))
    yield Row("registering", register, at_most=0.05)
    yield Row("importing and registering, NumPy aside", seconds(lambda: _enable(True), 5, _unload))


if __name__ == "__main__":
    harness.main(unused, registering)
