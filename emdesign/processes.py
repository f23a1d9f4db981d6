"""Worker processes, in which a crash or a hang costs one task.

Studies and `emdesign.minimize` both solve through a `WorkerPool`.
"""

import atexit
import faulthandler
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

from emdesign.errors import InputError
from emdesign.time_limits import end_descendants, in_own_worker

Task = TypeVar("Task")
Answer = TypeVar("Answer")

GRACE = 2.0  # seconds past the time limit, after which a task that cannot be interrupted loses its process
_WATCH_INTERVAL = 0.2  # seconds between a worker's looks at its driver: too short to notice, and nearly free
_IDLE = 300  # seconds after which a worker without work ends, as those of joblib's pool do
_WORKER_DIED = ("TerminatedWorkerError", "KilledWorker")  # the exceptions of joblib and of Dask


class WorkerNeeded(BaseException):
    """A task in the driver has come to a step that may crash. No `except Exception` within the task may catch this."""


_is_driver: ContextVar[bool] = ContextVar("is_driver", default=False)


@contextmanager
def as_driver() -> Iterator[None]:
    """In the block, `require_worker` raises `WorkerNeeded`."""
    outer = _is_driver.set(True)
    try:
        yield
    finally:
        _is_driver.reset(outer)


def require_worker() -> None:
    """To be called before a step that may take the process down."""
    if _is_driver.get():
        raise WorkerNeeded


def check_jobs(jobs: int | None) -> None:
    if jobs is not None and jobs < 1 and jobs != -1:
        raise InputError(f"jobs = {jobs} must be at least 1, or -1 for every core.")


@dataclass(frozen=True)
class WorkerPool(Generic[Task, Answer]):
    """Works on batches of tasks in other processes.

    Attributes:
        work: gives the answers to a batch. It deals with its own exceptions, and keeps each task `time_limited`.
        crashed: gives the answer to a task that took its process down, from the task and a sentence that says so.
        count: the number of processes, or -1 for all of a cluster's.
        time_limit: seconds for one task.
        client: a Dask client whose workers take the place of this machine's.
        quick: whether a batch is so short that the trip to a worker matters.
    """

    work: Callable[[Sequence[Task]], list[Answer]]
    crashed: Callable[[Task, str], Answer]
    count: int
    time_limit: float | None = None
    client: Any = None
    quick: bool = False

    def answers(self, batches: Sequence[Sequence[Task]]) -> Iterator[list[Answer]]:
        """Each batch's answers, as they finish.

        When a worker dies, the tasks that were under way are tried one at a time to find the one that crashes.
        """
        suspects: list[Task] = []
        waiting = dict(enumerate(batches))
        while waiting or suspects:
            count = 1 if suspects else self.count
            pending: dict[int, Sequence[Task]] = {0: [suspects.pop(0)]} if suspects else waiting
            sent: list[int] = []
            alone = count == 1 and self.client is None
            try:
                for number, answers in self._send_to_one(pending, sent) if alone else self._send(pending, sent, count):
                    del pending[number]
                    yield answers
            except Exception as error:
                if type(error).__name__ not in _WORKER_DIED:
                    raise
                lost = [task for number in sent if number in pending for task in pending.pop(number)]
                if len(lost) == 1 and count == 1:
                    late = "" if self.time_limit is None else ", or hung past the time limit and was ended"
                    yield [self.crashed(lost[0], f"the solver's process crashed{late}.")]
                else:
                    suspects += lost

    def _send_to_one(self, batches: dict[int, Sequence[Task]], sent: list[int]) -> Iterator[tuple[int, Any]]:
        """As `_send`. joblib has no pool of one, and a second worker would import and cache everything again."""
        for number, batch in list(batches.items()):
            sent.append(number)
            worker = _lone_worker()
            try:
                answer = worker.submit(_in_worker, self.work, number, batch, self.time_limit).result()
            except BaseException:
                _lone_worker.cache_clear()
                worker.shutdown(kill_workers=True)
                raise
            yield answer

    def _send(self, batches: dict[int, Sequence[Task]], sent: list[int], count: int) -> Iterator[tuple[int, Any]]:
        """Numbered answers. `sent` gains each batch's number as it leaves."""
        from joblib import Parallel, delayed, parallel_config

        def calls(numbered: list[tuple[int, Sequence[Task]]]) -> Iterator[Any]:
            for number, batch in numbered:
                sent.append(number)
                yield delayed(_in_worker)(self.work, number, batch, self.time_limit)

        local = {"backend": "loky", "inner_max_num_threads": 1, "initializer": _follow, "initargs": (os.getpid(),)}
        with parallel_config(**({"backend": "dask", "client": self.client} if self.client else local)):
            # joblib runs a single job in this very process, so one of a cluster's workers means two, fed in turn.
            size = 2 if count == 1 else count
            # A batch waiting at each worker hides the trip there.
            ahead = 1 if count == 1 else "2*n_jobs" if self.quick else "n_jobs"
            pool = Parallel(size, return_as="generator_unordered", batch_size=1, pre_dispatch=ahead)
            yield from pool(calls(list(batches.items())))


@cache
def _lone_worker() -> Any:
    from joblib import ParallelBackendBase
    from joblib.externals.loky import ProcessPoolExecutor

    one_thread = dict.fromkeys(ParallelBackendBase.MAX_NUM_THREADS_VARS, "1")
    return ProcessPoolExecutor(1, timeout=_IDLE, initializer=_follow, initargs=(os.getpid(),), env=one_thread)


# loky logs the end of an executor, which fails once the interpreter has begun to clear its modules.
atexit.register(_lone_worker.cache_clear)


def _in_worker(work: Callable[[Any], Any], number: int, batch: Sequence[Any], limit: float | None) -> tuple[int, Any]:
    if limit is not None:
        faulthandler.dump_traceback_later(len(batch) * limit + GRACE, exit=True)
    try:
        return number, work(batch)
    except SystemExit:
        # joblib would raise it again in the driver. A task that asks to end its process ends only this one.
        os._exit(1)
    finally:
        faulthandler.cancel_dump_traceback_later()


def _follow(driver_pid: int) -> None:
    """End this worker, and all that it has started, when its driver has gone, even by `kill -9`."""
    import psutil

    def watch() -> None:
        # `os.getppid` cannot tell: on Windows it keeps giving the id of a parent that has ended.
        with suppress(psutil.NoSuchProcess):
            driver = psutil.Process(driver_pid)
            while driver.is_running() and driver.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_WATCH_INTERVAL)
        end_descendants(os.getpid())
        os._exit(1)

    in_own_worker.set()
    threading.Thread(target=watch, daemon=True).start()
