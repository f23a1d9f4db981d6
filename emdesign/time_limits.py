"""The time limit of a task, and the ending of the processes that it has started."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass

in_own_worker = threading.Event()  # set where every child process is a task's
spared: set[int] = set()  # the ids of child processes that clean up after this one, and so must outlive it


@dataclass(frozen=True)
class Deadline:
    """The time limit of the task that is under way."""

    limit: float
    end: float  # by `time.monotonic`

    @property
    def error(self) -> TimeoutError:
        return TimeoutError(f"the solve passed its time limit of {self.limit:g} s.")


current_deadline: ContextVar[Deadline | None] = ContextVar("current_deadline", default=None)


@contextmanager
def time_limited(limit: float | None) -> Iterator[None]:
    """Raise `TimeoutError` in the block after `limit` seconds.

    Only the main thread can be interrupted, and not on Windows. Elsewhere a program that the block runs keeps to
    `current_deadline`, and other code is ended with its worker.
    """
    if limit is None:
        yield
        return
    deadline = Deadline(limit, time.monotonic() + limit)
    interruptible = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()

    def expire(*_: object) -> None:
        if in_own_worker.is_set():
            end_descendants(os.getpid())
        raise deadline.error

    outer = current_deadline.set(deadline)
    if interruptible:
        handler = signal.signal(signal.SIGALRM, expire)
        signal.setitimer(signal.ITIMER_REAL, limit)
    try:
        yield
    finally:
        if interruptible:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, handler)
        current_deadline.reset(outer)


def end_descendants(pid: int) -> None:
    """Kill the processes that this one has started, and theirs."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        for descendant in psutil.Process(pid).children(recursive=True):
            if descendant.pid not in spared:
                with suppress(psutil.Error):
                    descendant.kill()
