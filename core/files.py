"""Writing files so that a failure never costs the user the one that was there."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path of the same name in a scratch folder beside `path`.

    If the block succeeds, all that it wrote in that folder moves into `path`'s folder.
    """
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write '{path}': its folder does not exist")
    if path.is_dir():
        raise IsADirectoryError(f"cannot write '{path}': it is a folder")
    # Moving a file into its place would need no right to write to it.
    if path.exists() and not path.stat().st_mode & 0o222:
        raise PermissionError(f"cannot write '{path}': it is read-only")
    try:
        scratch = tempfile.TemporaryDirectory(prefix=".perilune-", dir=path.parent)
    except OSError as error:
        raise OSError(f"cannot write '{path}': {error.strerror}") from error
    with scratch as folder:
        yield Path(folder) / path.name
        for written in list(Path(folder).iterdir()):
            written.replace(path.parent / written.name)
