"""A frame range, as the viewport shows it, written as images or a video."""

import os
import re
import tempfile
from collections.abc import Generator
from contextlib import closing
from numbers import Integral
from pathlib import Path

from bpy.types import Object

from ..common.blender import arguments, current, jobs, playhead
from ..common.files import LockedError, replacing
from ..common.maths.arrays import Floats
from . import movie
from .capture import checked_camera, checked_size, draw


class Playblast:
    """A playblast that is written a frame at a time, for callers that show progress."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        start: int | None = None,
        end: int | None = None,
        camera: Object | None = None,
        size: tuple[int, int] | None = None,
    ) -> None:
        scene = current.scene()
        self._path = arguments.file_path(path).absolute()
        suffixes = [*movie.VIDEO_FORMATS, *movie.IMAGE_FORMATS]
        if self._path.suffix.lower() not in suffixes:
            raise ValueError(f"path must end in one of {', '.join(suffixes)}")
        first = _checked_frame("start", scene.frame_start if start is None else start)
        last = _checked_frame("end", scene.frame_end if end is None else end)
        if last < first:
            raise ValueError(f"end ({last}) comes before start ({first})")
        self.frames = range(first, last + 1)
        checked_camera(camera)
        self._camera = camera
        self._size = checked_size(size)
        self.written: list[Path] = []

    def steps(self) -> Generator[int, None, None]:
        """Yield each frame's number once it is done. Closing the generator stops the playblast."""
        if self._path.suffix.lower() in movie.VIDEO_FORMATS:
            return self._video_steps()
        return self._image_steps()

    def _image_steps(self) -> Generator[int, None, None]:
        locked: list[LockedError] = []
        with closing(self._pictures(self._size)) as pictures:
            for frame, pixels in pictures:
                path = _numbered(self._path, frame)
                try:
                    with replacing(path) as scratch:
                        movie.write_image(pixels, scratch)
                except LockedError as error:
                    # One frame that is open in a viewer need not stop the rest.
                    locked.append(error)
                    path = error.kept
                self.written.append(path)
                yield frame
        if locked:
            more = f", and so are {len(locked) - 1} more frames" if locked[1:] else ""
            raise LockedError(f"{locked[0]}{more}", locked[0].kept)

    def _video_steps(self) -> Generator[int, None, None]:
        width, height = (side + side % 2 for side in self._size)  # H.264 takes even sides only
        with (
            replacing(self._path) as scratch,
            tempfile.TemporaryDirectory() as folder,
            closing(self._pictures((width, height))) as pictures,
        ):
            paths = []
            for frame, pixels in pictures:
                paths.append(Path(folder) / f"{frame}.png")
                movie.write_image(pixels, paths[-1])
                yield frame
            movie.write_video(paths, (width, height), scratch)
        self.written.append(self._path)

    def _pictures(self, size: tuple[int, int]) -> Generator[tuple[int, Floats], None, None]:
        scene = current.scene()
        jobs.finish(jobs.Need.VIEW)
        with playhead.borrowed(scene):
            for frame in self.frames:
                scene.frame_set(frame)
                yield frame, draw(self._camera, size)


def playblast(
    path: str | os.PathLike[str],
    *,
    start: int | None = None,
    end: int | None = None,
    camera: Object | None = None,
    size: tuple[int, int] | None = None,
) -> list[Path]:
    """Write frames `start` to `end` as `capture` draws them, and return the files.

    The suffix picks the format: .mp4, .mov, .mkv or .webm for a video; .png or .jpg for images,
    numbered at the name's last run of # or else at its end. The range, camera and size default to
    the scene's.
    """
    job = Playblast(path, start=start, end=end, camera=camera, size=size)
    for _ in job.steps():
        pass
    return job.written


def _checked_frame(name: str, frame: object) -> int:
    if not isinstance(frame, Integral):
        raise TypeError(f"{name} must be a whole frame number")
    if abs(int(frame)) > arguments.LAST_FRAME:
        raise ValueError(f"{name} must be within {arguments.LAST_FRAME:,} frames of 0")
    return int(frame)


def _numbered(path: Path, frame: int) -> Path:
    stem = path.stem if "#" in path.stem else f"{path.stem}####"
    return path.with_stem(re.sub(r"#+(?=[^#]*$)", lambda run: f"{frame:0{len(run[0])}}", stem))
