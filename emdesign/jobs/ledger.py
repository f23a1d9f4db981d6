"""What an output folder remembers: every job, and every solve.

A *job* is one optimisation or sweep, and its *steps* are the designs that it tried, in order. A *solve* is found by
the hash of everything that it depends on, and may serve the steps of many jobs.
"""

import base64
import io
import json
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from emdesign.jobs.ledger_file import guarded, open_copy, open_to_write, transaction
from emdesign.study.subject import ModelOutput, digest
from emdesign.writing import content_digest

FILE = "ledger.sqlite"
_OUTCOME = "results, warnings, failure, final, seconds"


@dataclass(frozen=True, slots=True)
class SolveRecord:
    """A model's output, or why there is none. A failure is `final` if trying again cannot help."""

    solved: ModelOutput | None
    failure: str | None = None
    final: bool = True
    seconds: float = 0.0


@dataclass(frozen=True, slots=True)
class TriedDesign:
    """One step of a job. A filter's `metrics` are kept beside its solve, which holds only its parts' behaviour."""

    design: dict[str, Any]
    model: str
    attempt: SolveRecord
    metrics: dict[str, Any] | None = None


class StepRow(NamedTuple):
    position: int
    key: str  # of its solve
    step: TriedDesign
    new: bool  # whether the solve is to be stored too


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    path: Path
    document: dict[str, Any]
    files: dict[str, str] | None  # the digest of each file that the study names; format 1 kept none
    horizon: int  # the last solve that was there when the job first started
    ending: str | None  # why it stopped, once it has
    prospects: dict[str, Any] | None  # what an optimisation then believed of other designs


class Ledger:
    """The ledger of `folder`. With `read_only`, it is as it stands now, and the folder is never written to."""

    def __init__(self, folder: Path, read_only: bool = False) -> None:
        self.path = folder / FILE
        self._db = open_copy(self.path) if read_only else open_to_write(self.path)

    def close(self) -> None:
        self._db.close()

    def begin(self, task: str, kind: str, path: Path, document: dict[str, Any], files: Mapping[str, bytes]) -> Job:
        """Start a job, or take it up again if its task and files are those of an earlier one.

        Args:
            task: All that tells the job from others of its kind, but for the files.
            kind: "run", "sweep", "ask" or "told".
            path: Of the study.
            document: The study's tables.
            files: The contents of the files that it names, by their names in it.
        """
        digests = {name: content_digest(content) for name, content in files.items()}
        key = digest(f"{kind} {task} {digests}")
        with self._writing():
            for name, content in files.items():
                if not self._db.execute("SELECT 1 FROM files WHERE digest = ?", (digests[name],)).fetchone():
                    self._db.execute("INSERT INTO files VALUES (?, ?)", (digests[name], zlib.compress(content, 1)))
            self._db.execute(
                """INSERT INTO jobs (key, kind, path, study, files, horizon, started) VALUES (?, ?, ?, ?, ?,
                (SELECT coalesce(max(id), 0) FROM solves), (SELECT coalesce(max(started), 0) + 1 FROM jobs))
                ON CONFLICT (key) DO UPDATE
                SET (path, study, started) = (excluded.path, excluded.study, excluded.started)""",
                (key, kind, str(path.resolve()), encode(document), encode(digests)),
            )
            return self._jobs("WHERE key = ?", key)[0]

    def end(self, job: Job, steps: int, ending: str, prospects: dict[str, Any] | None = None) -> None:
        with self._writing():
            self._db.execute("DELETE FROM steps WHERE job = ? AND position >= ?", (job.id, steps))
            self._db.execute(
                "UPDATE jobs SET ending = ?, prospects = ? WHERE id = ?",
                (ending, prospects and encode(prospects), job.id),
            )

    def jobs(self) -> list[Job]:
        """The latest first."""
        return self._jobs("ORDER BY started DESC")

    def find(self, key: str) -> SolveRecord | None:
        row = self._db.execute(f"SELECT {_OUTCOME} FROM solves WHERE key = ?", (key,)).fetchone()
        return row and _attempt(*row)

    def record(self, job: Job, rows: Iterable[StepRow]) -> None:
        """Store steps in one commit. A solve that crashed never replaces one that did not."""
        with self._writing():
            for row in rows:
                self._store(job, row)

    def append(self, job: Job, steps: Iterable[TriedDesign]) -> None:
        """Store told results, each as a solve of its own, so that none ever overwrites another."""
        with self._writing():
            last = self._db.execute("SELECT coalesce(max(id), 0) FROM solves").fetchone()[0]
            for number, step in enumerate(steps, last + 1):
                self._store(job, StepRow(number, f"told {number}", step, new=True))

    def steps(
        self, job: Job, model: str | None = None, horizon: int | None = None
    ) -> Iterator[tuple[str, TriedDesign]]:
        """A job's steps in order, with their solves' keys: all, or those of one model up to a horizon."""
        condition = "job = :job AND (:model IS NULL OR (model = :model AND id <= :horizon)) ORDER BY position"
        for _, key, step in self._steps(condition, {"job": job.id, "model": model, "horizon": horizon}):
            yield key, step

    def told(self) -> list[tuple[int, str, TriedDesign]]:
        """Every told result in the order of telling, with its job's id and its key."""
        return list(self._steps("job IN (SELECT id FROM jobs WHERE kind = 'told') ORDER BY solve", {}))

    def contents(self, digest: str) -> bytes:
        """Of a file that a job's study named."""
        return zlib.decompress(self._db.execute("SELECT contents FROM files WHERE digest = ?", (digest,)).fetchone()[0])

    def note_written(self, content: bytes) -> None:
        """Remember a table that is about to be written, since a CSV file has no room for a stamp."""
        with self._writing():
            self._db.execute("INSERT OR IGNORE INTO written VALUES (?)", (content_digest(content),))

    def was_written(self, content: bytes) -> bool:
        return bool(self._db.execute("SELECT 1 FROM written WHERE digest = ?", (content_digest(content),)).fetchone())

    def _store(self, job: Job, row: StepRow) -> None:
        step, attempt = row.step, row.step.attempt
        if row.new:
            solved = attempt.solved or ModelOutput({})
            outcome = encode(solved.results), encode(solved.warnings), attempt.failure, attempt.final, attempt.seconds
            self._db.execute(
                f"""INSERT INTO solves (key, model, {_OUTCOME}) VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (key)
                DO UPDATE SET ({_OUTCOME}) = (?3, ?4, ?5, ?6, ?7) WHERE failure IS NOT NULL OR ?5 IS NULL""",
                (row.key, step.model, *outcome),
            )
        self._db.execute(
            """INSERT OR REPLACE INTO steps (job, position, design, metrics, solve)
            SELECT ?, ?, ?, ?, id FROM solves WHERE key = ?""",
            (job.id, row.position, encode(step.design), encode(step.metrics) if step.metrics else None, row.key),
        )

    def _steps(self, condition: str, values: dict[str, Any]) -> Iterator[tuple[int, str, TriedDesign]]:
        columns = f"job, key, design, model, metrics, {_OUTCOME}"
        rows = self._db.execute(f"SELECT {columns} FROM steps JOIN solves ON solve = id WHERE {condition}", values)
        for job, key, design, model, metrics, *outcome in rows:
            yield job, key, TriedDesign(_decode(design), model, _attempt(*outcome), _optional(metrics))

    def _jobs(self, clause: str, *values: object) -> list[Job]:
        columns = "id, kind, path, study, files, horizon, ending, prospects"
        rows = self._db.execute(f"SELECT {columns} FROM jobs {clause}", values)
        return [
            Job(number, kind, Path(path), _decode(study), _optional(files), horizon, ending, _optional(prospects))
            for number, kind, path, study, files, horizon, ending, prospects in rows
        ]

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with guarded(self.path), transaction(self._db):
            yield


def _attempt(results: str, warnings: str, failure: str | None, final: int, seconds: float) -> SolveRecord:
    solved = ModelOutput(_decode(results), tuple(json.loads(warnings))) if failure is None else None
    return SolveRecord(solved, failure, bool(final), seconds)


def _optional(text: str | None) -> Any:
    return text and _decode(text)


def _pack(value: Any) -> Any:
    if isinstance(value, np.generic | complex):
        value = np.asarray(value)
    if not isinstance(value, np.ndarray):
        return repr(value)
    if value.ndim == 0 and value.dtype.kind != "c":
        return value.item()
    np.save(buffer := io.BytesIO(), value, allow_pickle=False)
    return {"npy": base64.b64encode(buffer.getvalue()).decode()}


def _unpack(table: dict[str, Any]) -> Any:
    return np.load(io.BytesIO(base64.b64decode(table["npy"])), allow_pickle=False) if table.keys() == {"npy"} else table


encode = json.JSONEncoder(default=_pack, separators=(",", ":")).encode
_decode = json.JSONDecoder(object_hook=_unpack).decode
