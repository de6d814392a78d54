"""Collects the exceptions of redraws, handlers and jobs, which have no caller to catch them."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from . import state

_messages: state.Slot[dict[str, str]] = state.Slot(dict)


@contextmanager
def recorded(source: str) -> Iterator[None]:
    """Keep a failure for the panel, and print its traceback the first time only."""
    try:
        yield
    except Exception as error:
        message = str(error) or type(error).__name__
        if _messages().get(source) != message:
            _messages()[source] = message
            traceback.print_exception(error)


def messages() -> list[str]:
    return [f"{source}: {message}" for source, message in _messages().items()]
