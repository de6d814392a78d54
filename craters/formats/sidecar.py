"""The JSON file beside a height map, which holds its size and its range of heights in metres."""

import json
import math
from pathlib import Path
from typing import NamedTuple

from .elevation import Header, north_up

_GENERATOR = "Perilune"
_MAX_BYTES = 1 << 16


class Sidecar(NamedTuple):
    pixels: tuple[int, int]
    # From the first sample to the last, along X and Y.
    extent: tuple[float, float]
    low: float
    high: float

    def complete(self, header: Header) -> None:
        """Fill in what a header lacks. This holds for a map that has since been resized, too."""
        if header.steps is None:
            across, along = self.extent
            header.steps = north_up(across / (header.width - 1), along / (header.height - 1))
        if header.white and not header.to_height:
            header.to_height = (self.high - self.low) / header.white, self.low


def path_of(heightmap: Path) -> Path:
    return heightmap.with_name(f"{heightmap.name}.json")


def write(heightmap: Path, sidecar: Sidecar, south_west: tuple[float, float]) -> None:
    content = {"generator": _GENERATOR, "unit": "metre", "first_row": "north"}
    text = json.dumps({**content, **sidecar._asdict(), "south_west": south_west}, indent=2)
    path_of(heightmap).write_text(f"{text}\n", encoding="utf-8")


def read(heightmap: Path) -> Sidecar | None:
    """None if there is no such file, or if it is another program's."""
    path = path_of(heightmap)
    if not path.is_file() or path.stat().st_size > _MAX_BYTES:
        return None
    if f'"{_GENERATOR}"'.encode() not in (data := path.read_bytes()):
        return None
    try:
        content = json.loads(data)
        (width, height), (across, along) = content["pixels"], content["extent"]
        across, along, low, high = map(float, (across, along, content["low"], content["high"]))
        if not (0 < across < math.inf and 0 < along < math.inf and 0 < high - low < math.inf):
            raise ValueError
        return Sidecar((int(width), int(height)), (across, along), low, high)
    except (ValueError, TypeError, KeyError, OverflowError):
        raise ValueError(f"'{path.name}' beside it is damaged. Mend or delete it") from None
