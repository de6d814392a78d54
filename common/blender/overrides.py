"""Temporary changes to properties."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def overridden(owner: object, **values: object) -> Iterator[None]:
    """Set attributes in order, and put them back in reverse."""
    with ExitStack() as undo:
        for name, value in values.items():
            before = getattr(owner, name)
            if before != value:
                setattr(owner, name, value)
                undo.callback(setattr, owner, name, before)
        yield
