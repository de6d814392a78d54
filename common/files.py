"""Writing files so that a failure costs the user neither the older ones nor finished work."""

import itertools
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

# What Windows forbids in a name, which includes the separators of every system.
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f]')
# File systems allow 255 bytes, and a number and a suffix are still to come.
_MOST_NAME_BYTES = 200


class LockedError(PermissionError):
    """An older file could not be replaced. The finished work is at `kept`."""

    def __init__(self, message: str, kept: Path) -> None:
        super().__init__(message)
        self.kept = kept


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path of the same name in a scratch folder beside `path`.

    If the block succeeds, all that it wrote in that folder moves into `path`'s folder. If one of
    the older files there cannot be replaced, none is, and the error is a `LockedError`.
    """
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write '{path}': its folder does not exist")
    _refuse_unwritable(path)
    # Not from `tempfile`, whose folders are private: on Windows, files keep that when moved out.
    scratch = path.parent / f".perilune-{secrets.token_hex(4)}"
    with ExitStack() as cleanup:
        try:
            scratch.mkdir()
            cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
            yield scratch / path.name
            # The main file goes last, so that it never names a file that has yet to arrive.
            written = sorted(scratch.iterdir(), key=lambda file: (file.name == path.name, file))
            for file in written:
                _flush(file)
        except OSError as error:
            if not error.strerror:
                raise
            raise type(error)(f"cannot write '{path}': {error.strerror}") from error
        try:
            _move_all(written, path.parent)
        except OSError as error:
            cleanup.pop_all()
            kept = _keep(scratch, written, path)
            older = path.with_name(Path(error.filename or path).name)
            locked = f"cannot replace '{older}': {error.strerror}. Is it open in another program?"
            reason = locked if error.strerror else f"{error}."
            raise LockedError(f"{reason} The new one is saved as '{kept}'", kept) from error


def companion_name(path: Path, label: str, suffix: str, taken: Iterable[str]) -> str:
    """A name for a file that goes with `path`, which any system accepts, whatever the label holds.

    It starts as `path`'s does. So it is not one that Windows reserves, nor another export's.
    """
    stem = _FORBIDDEN.sub("_", f"{path.stem} {label}")
    stem = stem.encode(errors="replace")[:_MOST_NAME_BYTES].decode(errors="ignore")
    # Windows and macOS ignore case.
    used = {name.casefold() for name in taken}
    stems = itertools.chain([stem], (f"{stem} {number}" for number in itertools.count(2)))
    return next(name for stem in stems if (name := stem + suffix).casefold() not in used)


def _refuse_unwritable(path: Path) -> None:
    if path.is_dir():
        raise IsADirectoryError(f"cannot write '{path}': it is a folder")
    # Moving a file into its place would need no right to write to it.
    if path.exists() and not path.stat().st_mode & 0o222:
        raise PermissionError(f"cannot write '{path}': it is read-only")


def _flush(path: Path) -> None:
    """A network drive may not tell that it is full until it is asked to store the data."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _move_all(files: list[Path], folder: Path) -> None:
    """Move all the files into the folder, or leave everything where it was."""
    with ExitStack() as undo:
        for file in files:
            target = folder / file.name
            _refuse_unwritable(target)
            if file != files[-1] and target.exists():
                older = target.replace(file.with_name(secrets.token_hex(8)))
                undo.callback(older.replace, target)
            file.replace(target)
            undo.callback(target.replace, file)
        undo.pop_all()


def _keep(scratch: Path, written: list[Path], path: Path) -> Path:
    """Give finished files a place beside `path`. Several name each other, so they get a folder."""
    labels = itertools.chain(["new"], (f"new {number}" for number in itertools.count(2)))
    suffix = path.suffix if len(written) == 1 else ""
    places = (path.with_name(f"{path.stem} ({label}){suffix}") for label in labels)
    place = next(place for place in places if not place.exists())
    try:
        if len(written) > 1:
            return scratch.rename(place) / path.name
        written[0].rename(place)
    except OSError:
        return scratch / path.name
    shutil.rmtree(scratch, ignore_errors=True)
    return place
