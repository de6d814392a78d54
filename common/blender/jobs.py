"""Work that waits for an edit to end, and then runs in slices between redraws."""

import time
from collections import Counter
from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass
from enum import Flag, auto
from functools import partial

import bpy
from bpy.types import Object

from .. import progress
from . import cursor, faults, roles, threads, undo_guard

# A job may be a generator, which hands the interface a turn at each `yield`. It is closed if it
# is superseded, so its `finally` blocks must clean up.
Steps = Generator[None, None, None]
Work = Callable[[], Steps | None]


class Need(Flag):
    """What cannot go ahead without a job. A save waits for them all."""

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
        for found in roles.find(self.role) if self.role else ():
            if found.session_uid == self.uid and found.users_collection:
                self.function(found)


# Jobs that set each other off for ever must not keep a file from being saved.
_MOST_STARTS = 100

_jobs: dict[Hashable, _Job] = {}
_running: set[Hashable] = set()
# Lets the lifecycle start its timer.
on_request: list[Callable[[], None]] = []
# Lets the parts look for work that they were never told of.
on_finish: list[Callable[[], None]] = []


def request(key: Hashable, label: str, work: Work, need: Need = Need.VIEW) -> None:
    """Do `work` once the user pauses. It replaces the job with the same key, even a started one.

    A request that a job's own step sets off is dropped. A replacement keeps the place in the queue,
    or the first jobs would run again after each of the others.
    """
    if key in _running:
        return
    if (replaced := _jobs.get(key)) and replaced.steps:
        replaced.steps.close()
    _jobs[key] = _Job(label, work, need)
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
    job = _jobs.get(key := (work, obj.session_uid))
    if job and isinstance(job.work, _ObjectWork):
        job.work.function(obj)
        cancel(key)


def cancel(key: Hashable) -> None:
    if key not in _running and (job := _jobs.pop(key, None)) and job.steps:
        job.steps.close()


def is_pending(key: Hashable) -> bool:
    return key in _jobs


def any_pending(need: Need = Need.ALL) -> bool:
    return any(job.need & need for job in _jobs.values())


def is_running() -> bool:
    """Whether the caller is inside a job's step."""
    return bool(_running)


def share_done(key: Hashable) -> float | None:
    """How far a job has come, or None if there is no such job."""
    return _jobs[key].share if key in _jobs else None


def advance(seconds: float, need: Need = Need.ALL) -> bool:
    """Work for about this long, and say whether any work is left."""
    deadline, starts = time.perf_counter() + seconds, Counter[Hashable]()
    while _jobs and not _running and time.perf_counter() < deadline and not threads.is_busy():
        bpy.context.evaluated_depsgraph_get()  # tells the parts of a script's last edits
        due = [item for item in _jobs.items() if item[1].need & need]
        if not due:
            break
        key, job = due[0]
        starts[key] += job.steps is None
        with faults.recorded(job.label):
            if starts[key] > _MOST_STARTS:
                cancel(key)
                raise RuntimeError("Stopped, because it kept starting again")
            _step(key, job)
    return bool(_jobs)


def finish(need: Need = Need.ALL) -> None:
    """Do all the waiting work now: before a save or a picture, or where no timer runs."""
    if threads.is_busy():
        if any_pending(need):
            threads.refuse_while_busy()
    elif not _running:
        with undo_guard.watching():
            for listener in on_finish:  # an edit that a change of frame evaluated went unheard
                listener()
        advance(float("inf"), need)


def forget() -> None:
    for key in list(_jobs):
        cancel(key)


def _step(key: Hashable, job: _Job) -> None:
    finished = True
    _running.add(key)
    try:
        hear = partial(setattr, job, "share")
        with cursor.progress_shown(), progress.heard_by(hear), undo_guard.watching():
            job.steps = job.steps or job.work()
            if job.steps:
                finished = next(job.steps, True) is True
    finally:
        _running.discard(key)
        if finished:
            del _jobs[key]
