"""Where solves run: in this process, in joblib's workers, or on a Dask cluster. No bad design ends the job."""

import math
import time
from collections.abc import Collection, Generator, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np

from emdesign.errors import BuildError, InputError, SolveError
from emdesign.jobs.ledger import SolveRecord
from emdesign.processes import WorkerNeeded, WorkerPool, as_driver, check_jobs
from emdesign.study.parameters import Values
from emdesign.study.subject import Level
from emdesign.threads import one_thread
from emdesign.time_limits import time_limited

# Nominal seconds: of the solves that travel and are stored together, of the cheapest solve worth sending,
# and of the work that pays for starting workers.
BATCH, WORTH_SENDING, WORTH_STARTING = 0.06, 0.002, 2.0
_CONNECTION_TIMEOUT = 15  # seconds: a scheduler that runs answers far sooner
QUICK = 5 * BATCH  # below which the trip to a worker is a noticeable part of a solve

Designs = list[tuple[int, Values]]
Batch = list[tuple[int, SolveRecord]]


@dataclass(frozen=True)
class Work:
    level: Level
    wanted: Collection[str]
    time_limit: float | None

    def __call__(self, designs: Sequence[tuple[int, Values]]) -> Batch:
        with one_thread(len(designs) * self.level.seconds):
            return [(index, self._attempt(values)) for index, values in designs]

    def _attempt(self, values: Values) -> SolveRecord:
        start = time.perf_counter()
        try:
            with time_limited(self.time_limit):
                solved = self.level.solve(values, self.wanted)
            for name, value in solved.results.items():
                if value is not None and not _is_finite(value):
                    raise SolveError(f"{self.level.name} gave no finite {name}.")
            return SolveRecord(solved, seconds=time.perf_counter() - start)
        except Exception as error:
            ours = isinstance(error, InputError | SolveError | TimeoutError)
            reason = str(error) if ours else f"{type(error).__name__}: {error}"
            return SolveRecord(None, reason, isinstance(error, BuildError), time.perf_counter() - start)


def _is_finite(value: Any) -> bool:
    """A number is spared NumPy's overhead, which an analytic solve would notice."""
    return math.isfinite(value) if type(value) is float else bool(np.isfinite(value).all())


class Workers:
    """`jobs` of None takes as many as pay. The results never depend on it."""

    def __init__(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        check_jobs(jobs)
        self.jobs, self.scheduler = jobs, scheduler
        self._client: Any = None
        self._open = ExitStack()
        self._started = False

    def __enter__(self) -> "Workers":
        if self.scheduler is not None:
            self._client = self._open.enter_context(_connect(self.scheduler))
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def solve(self, work: Work, designs: Sequence[Values]) -> Generator[Batch]:
        """Batches of (index, attempt), as they finish."""
        size = max(1, int(BATCH / work.level.seconds))
        numbered = list(enumerate(designs))
        batches = [numbered[start : start + size] for start in range(0, len(designs), size)]
        count = self._count(work, len(batches), len(designs))
        if not count:
            batches = yield from _solve_here(work, batches)
            count = self._most() if batches[1:] else 1
        if batches:
            quick = work.level.seconds < QUICK
            yield from WorkerPool(work, _crashed, count, work.time_limit, self._client, quick).answers(batches)

    def _count(self, work: Work, batches: int, designs: int) -> int:
        """How many workers to use; none means this process."""
        level = work.level
        # With `jobs`, the user's own function never runs here, even for a lone design, since it may crash.
        sent_away = level.local and self.jobs not in (None, 1)
        isolated = level.isolated or sent_away or work.time_limit is not None
        if not designs or (level.seconds < WORTH_SENDING and not level.isolated):
            return 0
        if self._client is not None:
            return -1
        pays = not level.local and (self._started or designs * level.seconds >= WORTH_STARTING)
        if self.jobs == 1 or batches == 1 or (self.jobs is None and not pays):
            return int(isolated)
        self._started = True
        count = self._most()
        return count if count > 1 else int(isolated)

    def _most(self) -> int:
        from joblib import cpu_count

        return int(cpu_count()) if self.jobs is None or self.jobs == -1 else self.jobs


def _solve_here(work: Work, batches: list[Designs]) -> Generator[Batch, None, list[Designs]]:
    """Returns the designs that need a worker after all, as one that goes on to `fe3d` does, each as a batch."""
    left: list[Designs] = []
    for batch in batches:
        try:
            # A user's function runs where its user chose, whatever it calls.
            with nullcontext() if work.level.local else as_driver():
                solved = work(batch)
        except WorkerNeeded:
            left += [[design] for design in batch]
        else:
            yield solved
    return left


def _crashed(design: tuple[int, Values], reason: str) -> tuple[int, SolveRecord]:
    return design[0], SolveRecord(None, reason, final=False)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask. In the clone, run: pip install ".[cluster]"') from None
    try:
        return Client(address, timeout=_CONNECTION_TIMEOUT)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
