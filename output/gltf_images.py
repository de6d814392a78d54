"""Names the image files of an export, and notices images that the exporter could not encode."""

import io
import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..common import files
from . import containers

_LOGGERS = "glTFImporter", "glTFImporter_errors"


class _Images(logging.Filter):
    """The exporter encodes images in the temporary folder, and carries on if that is full."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self._names: dict[int, tuple[Any, str]] = {}
        self.lost = 0

    def filter(self, record: logging.LogRecord) -> bool:
        message = record.getMessage()
        self.lost += "Image data is empty" in message
        # An image whose file is missing is left out too, which is no failure to write.
        self.lost -= "does not have any image data" in message
        return True

    def add(self, image: Any) -> None:
        data = (image.uri or image.buffer_view).data
        if containers.PNG_SIGNATURE.startswith(data[: len(containers.PNG_SIGNATURE)]):
            self.lost += not containers.is_whole(io.BytesIO(data), ".png")
        if (file := image.uri) and id(file) not in self._names:
            taken = (name for _, name in self._names.values())
            name = files.companion_name(self._path, file.name, file.file_extension, taken)
            self._names[id(file)] = file, name
            file.uri = quote(name)


_current: ContextVar[_Images | None] = ContextVar("images", default=None)


@contextmanager
def watched(path: Path) -> Iterator[None]:
    """For a block that runs the exporter."""
    images = _Images(path)
    token = _current.set(images)
    for name in _LOGGERS:
        logging.getLogger(name).addFilter(images)
    try:
        yield
    finally:
        _current.reset(token)
        for name in _LOGGERS:
            logging.getLogger(name).removeFilter(images)
    if images.lost > 0:
        raise OSError(
            f"cannot write '{path.name}': an image is incomplete. "
            f"Is the disk of '{tempfile.gettempdir()}' full?"
        )


class ImageHook:
    def gather_image_hook(self, image: Any, *_: Any) -> None:
        """The exporter calls this in every export. Only ours are changed."""
        if images := _current.get():
            images.add(image)
