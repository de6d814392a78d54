"""Progress reports of long work, passed to listeners as a share from 0 to 1."""

from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from contextvars import ContextVar
from typing import TypeVar

Result = TypeVar("Result")
Listener = Callable[[float], object]

_listener: ContextVar[Listener] = ContextVar("listener", default=lambda _: None)


def report(share: float) -> None:
    """Report how much of the innermost `part` is done."""
    _listener.get()(share)


def part(start: float, end: float, *, of: float = 1) -> AbstractContextManager[None]:
    """Map the block's progress onto the range from `start` to `end` of the enclosing work."""
    outer = _listener.get()
    return _reporting_to(lambda share: outer((start + (end - start) * share) / of))


def part_in_steps(
    start: float, end: float, steps: Generator[None, None, Result]
) -> Generator[None, None, Result]:
    """`part`, for a generator, between whose steps other work may run."""
    with closing(steps):
        while True:
            with part(start, end):
                try:
                    next(steps)
                except StopIteration as stop:
                    return stop.value
            yield


def heard_by(listener: Listener | None) -> AbstractContextManager[None]:
    """Add a listener for the block's progress. The shares that it is given never decrease."""
    outer, farthest = _listener.get(), 0.0

    def tell(share: float) -> None:
        nonlocal farthest
        farthest = max(farthest, min(share, 1))
        outer(farthest)
        if listener:
            listener(farthest)

    return _reporting_to(tell)


@contextmanager
def _reporting_to(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        listener(0)
        yield
    finally:
        _listener.reset(token)
