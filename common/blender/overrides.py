"""Settings that are borrowed for a moment."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any


@contextmanager
def overridden(owner: Any, **values: Any) -> Iterator[None]:
    """Set attributes in order, and put them back in reverse."""
    with ExitStack() as undo:
        for name, value in values.items():
            before = getattr(owner, name)
            if before != value:
                setattr(owner, name, value)
                undo.callback(setattr, owner, name, before)
        yield
