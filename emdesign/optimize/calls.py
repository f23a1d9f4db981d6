"""Calls of a user's function, here or in workers. A call that fails costs only its own design."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.processes import WorkerPool, check_jobs
from emdesign.time_limits import time_limited


@dataclass(frozen=True)
class Failure:
    reason: str


@dataclass(frozen=True)
class Caller:
    """Uses workers if there are several jobs or there is a time limit, as a study does for a Python function."""

    jobs: int = 1
    time_limit: float | None = None

    @classmethod
    def of(cls, jobs: int, time_limit: float | None) -> "Caller":
        """From the user's arguments."""
        check_jobs(jobs)
        if time_limit is not None and not 0 < time_limit < math.inf:
            raise InputError(f"time_limit = {time_limit} must be a positive number of seconds.")
        if jobs == -1:
            from joblib import cpu_count

            jobs = cpu_count()
        return cls(jobs, time_limit)

    def map(self, function: Callable[[Array], Any], designs: Sequence[Array], cheap: bool = False) -> list[Any]:
        """The function's value at each design, or a `Failure`. Cheap designs travel in one batch for each worker."""
        work = partial(self._call, function)
        numbered = list(enumerate(designs))
        if self.jobs == 1 and self.time_limit is None:
            return [value for _, value in work(numbered)]
        size = math.ceil(len(designs) / self.jobs) if cheap else 1
        batches = [numbered[start : start + size] for start in range(0, len(designs), size)]
        pool = WorkerPool(work, _crashed, self.jobs, self.time_limit)
        values = {index: value for batch in pool.answers(batches) for index, value in batch}
        return [values[index] for index in range(len(designs))]

    def _call(self, function: Callable[[Array], Any], batch: Sequence[tuple[int, Array]]) -> list[tuple[int, Any]]:
        values = []
        for index, design in batch:
            try:
                with time_limited(self.time_limit):
                    value = function(design)
            except Exception as error:
                value = Failure(repr(error))
            values.append((index, value))
        return values


def _crashed(design: tuple[int, Array], reason: str) -> tuple[int, Any]:
    return design[0], Failure(reason.removesuffix("."))
