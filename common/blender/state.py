"""The one owner of run-time state: caches, GPU objects, queued jobs and flags.

A module declares what it keeps with a `Slot` or `cached`, and holds no value itself. Loading a
file, undo and disabling the extension call `reset`, so nothing outlives the data that it refers to.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Generic, ParamSpec, TypeVar

T = TypeVar("T")
P = ParamSpec("P")

_values: dict["Slot[Any]", Any] = {}


@dataclass(frozen=True, eq=False)
class Slot(Generic[T]):
    """Call it for its value, which is made on first use and again after each reset."""

    make: Callable[[], T]
    # Called with the value as it is dropped.
    close: Callable[[T], None] | None = None
    # True for what must bridge an undo. Loading a file and disabling still drop it.
    outlasts_undo: bool = False

    def __call__(self) -> T:
        if self in _values:
            return _values[self]
        # If two threads get here at once, both must end up with the same value.
        return _values.setdefault(self, self.make())

    def drop(self) -> None:
        if self in _values:
            if self.close:
                self.close(_values[self])
            _values.pop(self, None)


def cached(function: Callable[P, T]) -> Callable[P, T]:
    """As `functools.cache`, until the next reset. For GPU objects, which must not outlive us."""
    results: Slot[dict[Hashable, T]] = Slot(dict)

    @wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> T:
        known, key = results(), (arguments, *keywords.items())
        if key not in known:
            known[key] = function(*arguments, **keywords)
        return known[key]

    return call


def filled() -> list[Slot[Any]]:
    """The slots that hold a value now."""
    return list(_values)


def reset(*, for_undo: bool = False) -> None:
    """Drop every value. For an undo, those that outlast it stay."""

    def due() -> list[Slot[Any]]:
        return [slot for slot in filled() if not (for_undo and slot.outlasts_undo)]

    # What has to be closed goes first, because closing it may use other slots, and so fill them.
    closed: set[Slot[Any]] = set()
    while slot := next((slot for slot in due() if slot.close and slot not in closed), None):
        closed.add(slot)
        slot.drop()
    for slot in due():
        del _values[slot]
