"""The file that gpu_record.py writes and gpu_replay.py reads: a zip of JSON and arrays."""

import hashlib
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

# A recorded picture keeps one pixel in this many each way, to check the replay against.
PICTURE_STEP = 8


class Recording:
    """Commands name a resource by its index, and an array by a hash of its contents."""

    def __init__(self) -> None:
        self.resources: list[dict[str, Any]] = []
        self.frames: list[dict[str, Any]] = []
        self.arrays: dict[str, np.ndarray] = {}

    def add_resource(self, kind: str, **fields: Any) -> int:
        self.resources.append({"kind": kind, **fields})
        return len(self.resources) - 1

    def add_array(self, values: Any) -> str:
        array = np.array(values, order="C")
        name = hashlib.sha1(f"{array.dtype}{array.shape}".encode() + array.tobytes()).hexdigest()
        self.arrays[name] = array
        return name

    def save(self, path: Path) -> None:
        layouts = {name: (array.dtype.str, array.shape) for name, array in self.arrays.items()}
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("index.json", json.dumps([self.resources, self.frames, layouts]))
            for name, array in self.arrays.items():
                # Like bytes of each channel stand together, which compresses far better.
                planes = array.reshape(-1, array.shape[-1]).view(np.uint8).T
                archive.writestr(name, planes.tobytes())

    @classmethod
    def load(cls, path: Path) -> "Recording":
        loaded = cls()
        with zipfile.ZipFile(path) as archive:
            loaded.resources, loaded.frames, layouts = json.loads(archive.read("index.json"))
            for name, (dtype, shape) in layouts.items():
                count = np.dtype(dtype).itemsize * shape[-1]
                planes = np.frombuffer(archive.read(name), np.uint8).reshape(count, -1)
                loaded.arrays[name] = planes.T.copy().view(dtype).reshape(shape)
        return loaded
