"""Work that waits for an edit to end, and then runs in slices between redraws."""

import time
from collections import Counter
from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass
from enum import Flag, auto

import bpy
from bpy.types import Object

from .. import progress
from . import cursor, faults, roles, state, threads, undo_guard

# A job may be a generator, which lets the interface run at each `yield`. It is closed if it
# is replaced or cancelled, so its `finally` blocks must clean up.
Steps = Generator[None, None, None]
Work = Callable[[], Steps | None]


class Need(Flag):
    """Which output has to wait for a job. Saving a file waits for every job."""

    VIEW = auto()
    RENDER = auto()
    ALL = VIEW | RENDER


@dataclass
class _Job:
    label: str
    work: Work
    need: Need
    steps: Steps | None = None
    share: float = 0


@dataclass(frozen=True)
class _ObjectWork:
    """Holds no reference to its object, which may be deleted before the job starts."""

    function: Callable[[Object], None]
    role: roles.Role | None
    uid: int

    def __call__(self) -> None:
        found = roles.with_uid(self.uid)
        if found and self.role and roles.role_of(found) == self.role and found.users_collection:
            self.function(found)


# Jobs that keep requesting each other must not keep a file from being saved.
_MOST_STARTS = 100


def _cancel_all(queue: dict[Hashable, _Job]) -> None:
    for key in list(queue):
        cancel(key)


_jobs: state.Slot[dict[Hashable, _Job]] = state.Slot(dict, close=_cancel_all)
# The keys of the jobs that are in the middle of a step.
_running: state.Slot[set[Hashable]] = state.Slot(set)
# Listeners that are called on each request. The lifecycle starts its timer from here.
on_request: list[Callable[[], None]] = []
# Listeners that `finish` calls first, to look for edits that Blender never reported.
on_finish: list[Callable[[], None]] = []


def request(key: Hashable, label: str, work: Work, need: Need = Need.VIEW) -> None:
    """Do `work` once the user pauses. It replaces the job with the same key, even a started one.

    A job cannot request itself again while it runs. A replacement keeps its place in the queue,
    or else the first jobs would run again after each of the others.
    """
    if key in _running():
        return
    if (replaced := _jobs().get(key)) and replaced.steps:
        replaced.steps.close()
    _jobs()[key] = _Job(label, work, need)
    _announce()


def renew(key: Hashable) -> bool:
    """If this job has yet to start, count it as requested again, and say so."""
    if (job := _jobs().get(key)) and not job.steps and key not in _running():
        _announce()
        return True
    return False


def _announce() -> None:
    for listener in on_request:
        listener()


def request_for(
    obj: Object, label: str, work: Callable[[Object], None], need: Need, *, name: Hashable = None
) -> None:
    """`request` work on one of our objects, if it is still there and still ours by then.

    `hasten` finds the job by its `name`, which is the function `work` unless one is given.
    """
    uid = obj.session_uid
    request((name or work, uid), label, _ObjectWork(work, roles.role_of(obj), uid), need)


def hasten(obj: Object, work: Hashable) -> None:
    """Do now the work of this name or function, if it has been requested for the object."""
    job = _jobs().get(key := (work, obj.session_uid))
    if job and isinstance(job.work, _ObjectWork):
        job.work.function(obj)
        cancel(key)


def cancel(key: Hashable) -> None:
    if key not in _running() and (job := _jobs().pop(key, None)) and job.steps:
        job.steps.close()


def is_pending(key: Hashable) -> bool:
    return key in _jobs()


def any_pending(need: Need = Need.ALL) -> bool:
    return any(job.need & need for job in _jobs().values())


def is_running() -> bool:
    """Whether the caller is inside a job's step."""
    return bool(_running())


def share_done(key: Hashable) -> float | None:
    """How far a job has come, or None if there is no such job."""
    return _jobs()[key].share if key in _jobs() else None


def advance(seconds: float, need: Need = Need.ALL) -> bool:
    """Work for about this long, and say whether any work is left."""
    deadline, starts = time.perf_counter() + seconds, Counter[Hashable]()
    while _jobs() and not _running() and time.perf_counter() < deadline and not threads.is_busy():
        bpy.context.evaluated_depsgraph_get()  # runs the handlers for a script's last edits
        due = next((item for item in _jobs().items() if item[1].need & need), None)
        if not due:
            break
        key, job = due
        starts[key] += job.steps is None
        with faults.recorded(job.label):
            if starts[key] > _MOST_STARTS:
                cancel(key)
                raise RuntimeError("Stopped, because it kept starting again")
            _step(key, job)
    return bool(_jobs())


def finish(need: Need = Need.ALL) -> None:
    """Do all the waiting work now: before a save or a picture, or where no timer runs."""
    if threads.is_busy():
        if any_pending(need):
            threads.refuse_while_busy()
    elif not _running():
        with undo_guard.watching():
            for listener in on_finish:  # Blender reports no edit that `frame_set` evaluates
                listener()
        advance(float("inf"), need)


def _step(key: Hashable, job: _Job) -> None:
    finished = True
    _running().add(key)

    def set_share(share: float) -> None:
        # A step that ends before its first report has reported only the start of its part.
        job.share = max(job.share, share)

    try:
        with cursor.progress_shown(), progress.heard_by(set_share), undo_guard.watching():
            job.steps = job.steps or job.work()
            if job.steps:
                finished = next(job.steps, True) is True
    finally:
        _running().discard(key)
        if finished:
            _jobs().pop(key, None)
