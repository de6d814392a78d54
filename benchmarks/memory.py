"""Memory for each crater, and whether redraws leak any."""

import gc
from collections.abc import Iterator

import harness
from bl_ext.user_default.perilune import api
from harness import Row, sized
from support import scenes, shot
from support.window import Window


def _settled_bytes() -> int:
    api.update()
    harness.orbiting_frame_seconds(1)
    gc.collect()
    return harness.resident_bytes()


def _bytes_a_crater(count: int) -> float:
    ground = scenes.add("grid", size=10, x_subdivisions=200, y_subdivisions=200)
    scenes.look((0, -7, 7))
    craters = api.scatter(ground, count=100, diameter=(3 / count**0.5, 1))
    before = _settled_bytes()
    craters.settings.count += count
    return (_settled_bytes() - before) / count


def craters() -> Iterator[Row]:
    for count in (sized(500_000, 5000), sized(5_000_000, 50_000) - 100):
        with Window(size=(800, 500)) as window:  # a new process has no freed memory to reuse
            used = window.run(_bytes_a_crater, count)
        work = f"RAM for each of {round(count, -3):,} craters, drawn, GPU buffers included"
        yield Row(work, used, at_most=300, unit="B")


def _growth(redraws: int, with_tools: bool) -> int:
    if with_tools:
        shot.build()
    scenes.look((0, -12, 5))
    harness.orbiting_frame_seconds(redraws // 3)  # a whole turn fills every cache
    before = _settled_bytes()
    harness.orbiting_frame_seconds(redraws)
    return _settled_bytes() - before


def redraws() -> Iterator[Row]:
    count = sized(1000, 9)
    for name, with_tools in (("with all three tools", True), ("of an empty scene", False)):
        with Window(size=(640, 400)) as window:
            growth = window.run(_growth, count, with_tools)
        yield Row(f"growth of RAM over {count:,} redraws {name}", growth / 1e6, unit="MB")


if __name__ == "__main__":
    harness.main(craters, redraws)
