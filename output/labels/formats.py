"""Labels, and their text as COCO, YOLO and CSV."""

import csv
import io
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ...common.maths.arrays import Floats, Ints
from ...common.maths.view import View
from .maths import Ellipses

CSV_HEADINGS = (
    "ellipseCenterX(px),ellipseCenterY(px),ellipseSemimajor(px),ellipseSemiminor(px),"
    "ellipseRotation(deg),inputImage,crater_classification\n"
)
COCO_CATEGORIES = ({"id": 1, "name": "crater", "supercategory": "crater"},)
_CSV_CLASSES = 5
_OUTLINE_POINTS = 16
_ANNOTATION = (
    '{"id":%d,"image_id":%d,"category_id":1,"iscrowd":0,"bbox":[%.2f,%.2f,%.2f,%.2f],"area":%.1f,'
    '"ellipse":[%.2f,%.2f,%.2f,%.2f,%.4f],"visible":%.2f,"intact":%.2f,"misfit":%.2f,'
    '"set":%d,"crater_id":%d,"diameter":%.6g,"wear":%.2f,'
    f'"segmentation":[[{",".join(["%.1f"] * 2 * _OUTLINE_POINTS)}]]}}'
)


@dataclass(frozen=True)
class Labels:
    """A row for each crater whose rim shows. Pixels count from the picture's top left corner."""

    indices: Ints  # into the set's arrays
    ids: Ints
    diameters: Floats  # in world space
    wear: Floats
    centres: Floats  # (n, 2)
    semi_axes: Floats  # (n, 2): major, minor
    angles: Floats  # of the major axis, from +x towards +y, in 0..π
    visible: Floats  # the share of the rim that is in the picture and not hidden
    intact: Floats  # the share of the rim that younger craters have left
    misfit: Floats  # in pixels: how far the ellipse passes from the rim, at most
    size: tuple[int, int]  # of the picture

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def boxes(self) -> Floats:
        """(n, 4): left, top, width and height around each ellipse, within the picture."""
        return self._ellipses.boxes(self.size)

    def outlines(self, count: int = 64) -> Floats:
        """(n, count, 2) points around each ellipse."""
        return self._ellipses.outlines(count)

    @property
    def _ellipses(self) -> Ellipses:
        return Ellipses(self.centres, self.semi_axes, self.angles)


def joined(parts: list[Labels], size: tuple[int, int]) -> Labels:
    whole, one, two = np.empty(0, dtype=np.intc), np.empty(0), np.empty((0, 2))
    nothing = Labels(whole, whole, one, one, two, two, one, one, one, one, size)
    names = (field.name for field in fields(Labels) if field.name != "size")
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(it, name) for it in (nothing, *parts)]) for name in names
    }
    return Labels(**columns, size=size)


def yolo_lines(labels: Labels) -> str:
    corners, extents = np.hsplit(labels.boxes / (labels.size * 2), 2)
    return _filled("0 %.6f %.6f %.6f %.6f\n", "", corners + extents / 2, extents)


def csv_rows(sets: list[Labels], image_name: str) -> str:
    """In the format of NASA's crater detection challenge."""
    text = io.StringIO()
    csv.writer(text).writerow([image_name])
    name = text.getvalue().removesuffix("\r\n")
    row = f"%.2f,%.2f,%.2f,%.2f,%.2f,{name.replace('%', '%%')},%d\n"
    rows = ""
    for each in sets:
        classes = (each.wear * _CSV_CLASSES).clip(0, _CSV_CLASSES - 1)
        rows += _filled(row, "", each.centres, each.semi_axes, np.degrees(each.angles), classes)
    return rows or f"-1,-1,-1,-1,-1,{name},-1\n"


def coco_annotations(labels: Labels, first_id: int, image_id: int, set_number: int) -> str:
    """JSON objects, with commas between them."""
    outlines = labels.outlines(_OUTLINE_POINTS).clip(0, labels.size)
    x, y = outlines.transpose(2, 0, 1)
    areas = (x * np.roll(y, -1, axis=1) - y * np.roll(x, -1, axis=1)).sum(axis=1) / 2
    count = len(labels)
    return _filled(
        _ANNOTATION,
        ",\n",
        *(np.arange(count) + first_id, np.full(count, image_id), labels.boxes, np.abs(areas)),
        *(labels.centres, labels.semi_axes, labels.angles),
        *(labels.visible, labels.intact, labels.misfit),
        *(np.full(count, set_number), labels.ids, labels.diameters, labels.wear),
        outlines.reshape(count, 2 * _OUTLINE_POINTS),
    )


def to_pixels(view: View) -> Floats:
    """(3, 4): from view space to homogeneous pixels, counted from the top left corner."""
    (width, height), (x, y, _, w) = view.size, view.projection
    return np.array(((w + x) * width / 2, (w - y) * height / 2, w))


def camera_record(view: View) -> dict[str, Any]:
    """Intrinsics and pose, with OpenCV's axes: x to the right, y down and z ahead."""
    flip = np.diag((1, -1, -1, 1))
    columns = [0, 1, 2 if view.is_perspective else 3]
    return {
        "type": "PERSPECTIVE" if view.is_perspective else "ORTHOGRAPHIC",
        "intrinsics": (to_pixels(view) @ flip)[:, columns].tolist(),
        "world_to_camera": (flip @ view.view_matrix).tolist(),
        "position": view.inverse_view[:3, 3].tolist(),
    }


def sun_record(light: tuple[float, ...]) -> dict[str, Any]:
    """`light` is a unit direction followed by 0, or a position followed by 1."""
    x, y, z, is_lamp = map(float, light)
    if is_lamp:
        return {"position": [x, y, z]}
    return {
        "direction": [x, y, z],
        "azimuth": float(np.arctan2(x, y) % (2 * np.pi)),
        "elevation": float(np.arctan2(z, np.hypot(x, y))),
    }


def _filled(row: str, separator: str, *columns: Floats | Ints) -> str:
    """One formatting operation for all the rows, which is many times faster than `json`."""
    table = np.column_stack(columns)
    return separator.join([row] * len(table)) % tuple(table.ravel().tolist())
