"""A frame range, as the viewport shows it, written as images or a video."""

import os
import re
import tempfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from numbers import Integral
from pathlib import Path
from typing import Any

from bpy.types import Object

from ..common.blender import arguments, current, jobs, playhead
from ..common.files import LockedError, replacing
from ..common.maths.arrays import Floats
from . import burn_in, capture, movie, offscreen, player, sound
from .labels.data_set import DataSet
from .playblast_options import PlayblastSettings, scene_range


class Playblast:
    """A playblast that is written a frame at a time, for callers that show progress."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        start: int | None = None,
        end: int | None = None,
        step: int | None = None,
        camera: Object | None = None,
        size: tuple[int, int] | None = None,
        **options: Any,
    ) -> None:
        scene = current.scene()
        self._path = arguments.file_path(path).absolute()
        suffix, suffixes = self._path.suffix.lower(), [*movie.VIDEO_FORMATS, *movie.IMAGE_FORMATS]
        if suffix not in suffixes:
            raise ValueError(f"path must end in one of {', '.join(suffixes)}")
        self.frames = _checked_frames(start, end, step)
        capture.checked_camera(camera)
        self._camera = camera
        self._size = capture.checked_size(size)
        self._options = arguments.checked_options(PlayblastSettings, options)
        if options.get("burn_in") is None:
            self._options["burn_in"] = scene.render.use_stamp
        self._is_video = suffix in movie.VIDEO_FORMATS
        self._is_transparent = scene.render.film_transparent and suffix in movie.WITH_ALPHA
        self._is_data_set = self._options["labels"] != "NONE" or self._options["depth"]
        if self._is_video and min(self._size) < movie.LEAST_SIDE:
            raise ValueError(f"size must be at least {movie.LEAST_SIDE} a side for a video")
        if self._is_video and self._is_data_set:
            raise ValueError("labels and depth go beside images, so path must end in .png or .jpg")
        self.written: list[Path] = []
        self._locked: list[LockedError] = []

    def steps(self, *, stoppable_encoding: bool = False) -> Generator[int | None, None, None]:
        """Yield each frame's number once it is done. Closing the generator stops the playblast.

        With `stoppable_encoding`, it also yields None many times a second while a video is encoded.
        """
        return self._video_steps(stoppable_encoding) if self._is_video else self._image_steps()

    def play(self) -> None:
        """Open what has been written in the animation player of Blender's preferences."""
        if not self.written:
            raise ValueError("the playblast has not been written yet")
        player.play(self._path if self._is_video else _with_number_signs(self._path), self.frames)

    def _image_steps(self) -> Generator[int, None, None]:
        self._locked.clear()
        with ExitStack() as stack:
            data_set = None
            if self._is_data_set:
                data_set = DataSet(
                    self._options, stack.enter_context(tempfile.TemporaryFile(buffering=0))
                )
                # Also after a stop, so that the images which stay have their labels.
                stack.callback(self._write_summary, data_set)
            for frame, pixels in stack.enter_context(closing(self._pictures(self._size, data_set))):
                with self._writing(_numbered(self._path, frame)) as (path, companions):
                    movie.write_image(pixels, path, has_alpha=self._is_transparent)
                    companions += data_set.write_beside(path, frame) if data_set else []
                if data_set:
                    data_set.keep()
                yield frame
        if locked := self._locked:
            more = f", and so are {len(locked) - 1} more frames" if locked[1:] else ""
            raise LockedError(f"{locked[0]}{more}", locked[0].kept)

    def _write_summary(self, data_set: DataSet) -> None:
        """It is named for its frames, so that the chunks of a farm keep their own."""
        if data_set.images:
            path = _numbered(self._path, self.frames[0], data_set.images[-1]["frame"])
            with self._writing(path.with_suffix(".json")) as (scratch, companions):
                companions += data_set.write_summary(scratch)

    @contextmanager
    def _writing(self, path: Path) -> Iterator[tuple[Path, list[str]]]:
        """A scratch path, and a list for the names of the files that are written beside it."""
        companions: list[str] = []
        try:
            with replacing(path) as scratch:
                yield scratch, companions
        except LockedError as error:
            # One frame that is open in a viewer need not stop the rest.
            self._locked.append(error)
            path = error.kept
        self.written += [path, *map(path.with_name, companions)]

    def _video_steps(self, stoppable: bool) -> Generator[int | None, None, None]:
        width, height = (side + side % 2 for side in self._size)  # H.264 takes even sides only
        with (
            replacing(self._path) as scratch,
            tempfile.TemporaryDirectory() as folder,
            closing(self._pictures((width, height))) as pictures,
        ):
            paths = []
            for frame, pixels in pictures:
                paths.append(Path(folder) / f"{frame}.png")
                movie.write_image(pixels, paths[-1], has_alpha=self._is_transparent)
                yield frame
            track = sound.mix_down(self.frames, paths[0]) if self._options["sound"] else None
            video = movie.Video(
                paths, (width, height), self.frames.step, track, self._is_transparent
            )
            yield from movie.write_video(video, scratch, stoppable=stoppable)
        self.written.append(self._path)

    def _pictures(
        self, size: tuple[int, int], data_set: DataSet | None = None
    ) -> Generator[tuple[int, Floats], None, None]:
        scene = current.scene()
        jobs.finish(jobs.Need.VIEW)
        with playhead.borrowed(scene):
            for frame in self.frames:
                scene.frame_set(frame)
                yield frame, self._picture(size, data_set)

    def _picture(self, size: tuple[int, int], data_set: DataSet | None) -> Floats:
        camera, options = capture.checked_camera(self._camera), self._options
        with offscreen.scene_drawn(
            capture.view_of(camera, size),
            is_transparent=self._is_transparent,
            needs_depth=self._is_data_set,
            anti_aliasing=options["anti_aliasing"],
        ) as frame:
            if data_set:
                data_set.observe(frame)
            focused = camera if options["depth_of_field"] else None
            pixels = capture.finish(frame, focused, is_transparent=self._is_transparent)
            if options["burn_in"]:
                burn_in.draw(pixels, burn_in.fields(camera, self.frames, options["note"]))
        return pixels


def playblast(
    path: str | os.PathLike[str],
    *,
    start: int | None = None,
    end: int | None = None,
    step: int | None = None,
    camera: Object | None = None,
    size: tuple[int, int] | None = None,
    **options: Any,
) -> list[Path]:
    """Write frames `start` to `end` as `capture` draws them, and return the files.

    The suffix picks the format: .mp4, .mov, .mkv or .webm for a video; .png or .jpg for images,
    numbered at the name's last run of # or else at its end. The frames, camera, size, sound,
    burn-in and transparency follow the scene. `labels` is "COCO", "YOLO" or "CSV". The other
    options are `depth`, `min_pixels`, `min_visible`, `sound`, `burn_in`, `note`, `depth_of_field`
    and `anti_aliasing`.
    """
    job = Playblast(path, start=start, end=end, step=step, camera=camera, size=size, **options)
    for _ in job.steps():
        pass
    return job.written


def _checked_frames(start: object, end: object, step: object) -> range:
    defaults = scene_range()
    first, last, stride = (
        _checked_frame(name, defaults[name] if value is None else value)
        for name, value in (("start", start), ("end", end), ("step", step))
    )
    if last < first:
        raise ValueError(f"end ({last}) comes before start ({first})")
    if stride < 1:
        raise ValueError(f"step must be at least 1, not {stride}")
    return range(first, last + 1, stride)


def _checked_frame(name: str, frame: object) -> int:
    if not isinstance(frame, Integral):
        raise TypeError(f"{name} must be a whole frame number")
    if abs(int(frame)) > arguments.LAST_FRAME:
        raise ValueError(f"{name} must be within {arguments.LAST_FRAME:,} frames of 0")
    return int(frame)


def _with_number_signs(path: Path) -> Path:
    return path if "#" in path.stem else path.with_stem(f"{path.stem}####")


def _numbered(path: Path, *frames: int) -> Path:
    def digits(run: re.Match[str]) -> str:
        return "-".join(f"{frame:0{len(run[0])}}" for frame in frames)

    return path.with_stem(re.sub(r"#+(?=[^#]*$)", digits, _with_number_signs(path).stem))
