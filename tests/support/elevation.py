"""Elevation models and height maps, written and read by Pillow."""

import numpy as np
from PIL import Image, TiffImagePlugin, TiffTags

METRES = {1024: 1, 3076: 9001}


def write_tiff(path, values, spacing=(5, 5), keys=METRES, corner=(0, 0), tags=(), **options):
    """A GeoTIFF, or with no spacing a plain TIFF. `keys` are GeoTIFF's, by their numbers."""
    directory = TiffImagePlugin.ImageFileDirectory_v2()
    floats = [value for value in keys.values() if isinstance(value, float)]
    table = [1, 1, 0, len(keys)]
    for key, value in sorted(keys.items()):
        is_float = isinstance(value, float)
        table += (key, 34736, 1, floats.index(value)) if is_float else (key, 0, 1, value)
    placement = {33550: (*spacing, 0), 33922: (0, 0, 0, *corner, 0)} if spacing else {}
    for tag, value in (placement | {34735: table, 34736: floats} | dict(tags)).items():
        if value:
            kind = TiffTags.SHORT if tag == 34735 else TiffTags.DOUBLE
            directory.tagtype[tag] = TiffTags.ASCII if isinstance(value, str) else kind
            directory[tag] = value if isinstance(value, str) else tuple(value)
    if values.dtype == np.int16:
        directory[339], values = 2, values.view(np.uint16)
    Image.fromarray(values).save(path, tiffinfo=directory, **options)
    return path


def heights_in(written):
    """Of a 16-bit PNG, north row first."""
    with Image.open(written.path) as image:
        assert image.mode == "I;16"
        return written.low + np.asarray(image) / 65535 * (written.high - written.low)


def vertices_of(ground):
    """In world space."""
    points = np.empty((len(ground.data.vertices), 3), dtype=np.float32)
    ground.data.vertices.foreach_get("co", points.ravel())
    matrix = np.array(ground.matrix_world)
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def heights_of(ground, width):
    """Of a grid with no holes, north row first."""
    x, y, z = vertices_of(ground).T
    return z[np.lexsort((x, -y))].reshape(-1, width)
