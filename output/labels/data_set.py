"""Writes what goes beside a playblast's images: labels, depth maps, and each frame's camera."""

import io
import json
import shutil
from pathlib import Path
from typing import IO, Any

import numpy as np

from ...common.gpu.frame import Frame
from ...craters.viewport import draw_list
from .. import offscreen
from . import formats, labeller
from .labeller import Labeller


class DataSet:
    """`spool` holds the rows of all frames until the end, because there may be many millions."""

    def __init__(self, options: dict[str, Any], spool: IO[bytes]) -> None:
        self._format, self._has_depth = options["labels"], options["depth"]
        self._labeller = Labeller(options["min_pixels"], options["min_visible"])
        self._spool = spool
        self._sets: dict[str, int] = {}
        self.images: list[dict[str, Any]] = []
        self._count = self._whole_bytes = 0

    def observe(self, frame: Frame) -> None:
        """Take what is needed of a frame while its buffer exists."""
        self._seen = labeller.observe(frame)
        lights = (ground.lighting.light for ground in draw_list.gather(frame))
        self._sun = next(map(formats.sun_record, lights), None)

    def write_beside(self, image: Path, number: int) -> list[str]:
        """Write the files of the frame that was last observed, and give their names.

        The frame counts only once `keep` is called.
        """
        seen, names = self._seen, []
        width, height = seen.view.size
        self._image = {"id": number, "file_name": image.name, "width": width, "height": height}
        self._image |= {
            "frame": number,
            "camera": formats.camera_record(seen.view),
            "sun": self._sun,
        }
        found = [] if self._format == "NONE" else self._labeller.label(seen)
        self._new_count = self._count
        if self._format == "YOLO":
            names.append(f"{image.stem}.txt")
            image.with_name(names[-1]).write_bytes("".join(map(formats.yolo_lines, found)).encode())
        elif self._format == "CSV":
            self._spool.write(formats.csv_rows(found, image.name).encode())
        elif self._format == "COCO":
            for shown, labels in zip(seen.sets, found, strict=True):
                which = self._sets.setdefault(shown.obj.name, len(self._sets))
                text = formats.coco_annotations(labels, self._new_count + 1, number, which)
                self._spool.write((",\n" + text if text and self._new_count else text).encode())
                self._new_count += len(labels)
        self._spool.flush()
        if self._has_depth:
            names.append(f"{image.stem}.depth.npy")
            self._image["depth"] = names[-1]
            depths = offscreen.linear_depths(seen.view, seen.depth_buffer[::-1])
            # Through memory, because NumPy's own error on a full disk does not give the cause.
            saved = io.BytesIO()
            np.save(saved, np.where(np.isfinite(depths), depths, 0).astype(np.float32))
            image.with_name(names[-1]).write_bytes(saved.getbuffer())
        return names

    def keep(self) -> None:
        self.images.append(self._image)
        self._count, self._whole_bytes = self._new_count, self._spool.tell()

    def write_summary(self, path: Path) -> list[str]:
        """Write the JSON file of the frames that were kept, and the CSV file beside it."""
        self._spool.truncate(self._whole_bytes)
        self._spool.seek(0)
        parts: dict[str, Any] = {"images": self.images}
        if self._format == "COCO":
            parts |= {"info": {"description": "Perilune"}, "licenses": [], "sets": list(self._sets)}
            parts["categories"] = formats.COCO_CATEGORIES
        with path.open("wb") as file:
            file.write(json.dumps(parts).removesuffix("}").encode())
            if self._format == "COCO":
                file.write(b',\n"annotations": [\n')
                shutil.copyfileobj(self._spool, file)
                file.write(b"\n]")
            file.write(b"}\n")
        if self._format != "CSV":
            return []
        with path.with_suffix(".csv").open("wb") as file:
            file.write(formats.CSV_HEADINGS.encode())
            shutil.copyfileobj(self._spool, file)
        return [path.with_suffix(".csv").name]
