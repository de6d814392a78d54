"""What the benchmarks share: timing, and the rows of the table.

A benchmark is a function that yields `Row`s. A module ends with `harness.main(one, another)`.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import bpy
from mathutils import Quaternion

from support import scenes

_parser = argparse.ArgumentParser()
_parser.add_argument("--quick", action="store_true", help="tiny inputs, to see that it all runs")
_parser.add_argument("only", nargs="*", help="names of the benchmarks to run")


def is_quick() -> bool:
    return _parser.parse_args().quick


def sized(full: int, quick: int) -> int:
    return quick if is_quick() else full


@dataclass
class Row:
    """One figure of ours, beside its peer's if it has one. Times are in seconds."""

    work: str
    ours: float
    peer_name: str = ""
    peer: float | None = None
    # At most one target: peer / ours at least, ours / peer at most, or ours at most.
    faster: float | None = None
    within: float | None = None
    at_most: float | None = None
    unit: str = "s"

    def __str__(self) -> str:
        peer = ratio = target = ""
        met = None
        if self.peer is not None:
            peer = f"{self.peer_name}: {self._figure(self.peer)}"
            speed_up = self.peer / self.ours
            ratio = f"{speed_up:.1f}× faster" if speed_up >= 1 else f"{1 / speed_up:.2f}× as long"
            if self.unit != "s":
                ratio = f"{1 / speed_up:.2f}× as much"
            if self.faster:
                target, met = f"{self.faster:g}× faster", speed_up >= self.faster
            if self.within:
                target, met = f"at most {self.within:g}×", 1 / speed_up <= self.within
        if self.at_most is not None:
            target, met = f"at most {self._figure(self.at_most)}", self.ours <= self.at_most
        verdict = "" if met is None else f"{target}: {'met' if met else '**missed**'}"
        return f"| {self.work} | {self._figure(self.ours)} | {peer} | {ratio} | {verdict} |"

    def _figure(self, value: float) -> str:
        value, unit = (value * 1e3, "ms") if self.unit == "s" and value < 1 else (value, self.unit)
        return f"{value:,.0f} {unit}" if abs(value) >= 100 else f"{value:.3g} {unit}"


def seconds(
    work: Callable[[], object], repeats: int = 3, before: Callable[[], object] | None = None
) -> float:
    """The median time of `work`. `before` runs ahead of each repeat, off the clock."""
    times = []
    for _ in range(repeats):
        if before:
            before()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def redraw() -> None:
    """For `Window.run`: redraw the viewport once."""
    bpy.ops.wm.redraw_timer(type="DRAW_SWAP", iterations=1)


def orbiting_frame_seconds(frames: int = 9) -> float:
    """For `Window.run`: the median time of a redraw, with the view turned a little before each."""
    region_data = scenes.viewport()[2].region_3d

    def turn() -> None:
        region_data.view_rotation = Quaternion((0, 0, 1), 0.02) @ region_data.view_rotation

    seconds(redraw, 2, turn)
    return seconds(redraw, frames, turn)


def is_compiling() -> bool:
    """For `Window.run`: EEVEE draws almost nothing while this is true."""
    redraw()
    return bpy.app.is_job_running("SHADER_COMPILATION")


def resident_bytes() -> int:
    """This process's memory in RAM."""
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmRSS:")[1].split()[0]) * 1024


def main(*benchmarks: Callable[[], Iterator[Row]]) -> None:
    only = _parser.parse_args().only
    for benchmark in benchmarks:
        if not only or benchmark.__name__ in only:
            scenes.reset()
            for row in benchmark():
                print(row, flush=True)
