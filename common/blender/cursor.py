"""Shows progress at the cursor, which is all that Blender can draw while it waits for us."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

from .. import progress
from . import current

# Quicker work would only make the cursor flicker.
_DELAY_SECONDS = 0.25

_is_watched = ContextVar("is_watched", default=False)


@contextmanager
def progress_shown(*, at_once: bool = False) -> Iterator[None]:
    """Show the block's progress. Nested in another such block, it does not advance the figure."""
    if _is_watched.get():
        with progress.part(0, 0):
            yield
        return
    due, shown = time.monotonic() + (0 if at_once else _DELAY_SECONDS), -1

    def show(share: float) -> None:
        nonlocal shown
        if int(share * 100) > shown and time.monotonic() >= due:
            manager = current.window_manager()
            if shown < 0:
                undo.callback(manager.progress_end)
            # Each time, because Blender's exporters begin and end one of their own.
            manager.progress_begin(0, 1)
            manager.progress_update(share)
            shown = int(share * 100)

    with ExitStack() as undo, progress.heard_by(show):
        undo.callback(_is_watched.reset, _is_watched.set(True))
        yield
