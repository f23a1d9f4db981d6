"""`sweep`: many designs, on one model or several."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from emdesign.jobs import format1
from emdesign.jobs.designs import sweep_designs
from emdesign.jobs.frames import csv_bytes, frame
from emdesign.jobs.ledger import FILE as LEDGER
from emdesign.jobs.ledger import Ledger, TriedDesign
from emdesign.jobs.solving import Options, working
from emdesign.jobs.workers import Work
from emdesign.study.definition import Definition
from emdesign.study.document import naming
from emdesign.writing import FileInUseError, ForeignFileError, check_replaceable, write_file

if TYPE_CHECKING:
    import pandas as pd

TABLE = "results.csv"
MOST_TABLES = 20  # names to try while others are in use
MOST_WARNINGS = 5  # different ones, beside the table, which has them all
BLOCK = 4000  # designs in hand at once, which bounds the memory


@dataclass
class Sweep:
    """What a sweep found.

    Attributes:
        table: A row for each model and design, in the SI units that `attrs["units"]` names.
        evaluations: The solves that this call made, by model.
        seconds: The time that the sweep took, without the report.
        finished: False for a stored sweep that was cut short.
        report: The path of the HTML report, if `out` named a folder.
        file: The path of the table's CSV file, likewise.
    """

    study: Definition
    table: "pd.DataFrame"
    evaluations: dict[str, int] = field(default_factory=dict)
    seconds: float = 0.0
    finished: bool = True
    report: Path | None = None
    file: Path | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def failed(self) -> int:
        """How many rows have no metrics."""
        return int(self.table["failure"].notna().sum())

    @property
    def warnings(self) -> list[str]:
        """The first few of the designs' warnings, and the first failure."""
        found = [*self.notes, *self.table["warnings"].dropna().unique()[:MOST_WARNINGS]]
        if self.failed:
            found.append(f"{self.failed} of the designs failed. The first: {self.table['failure'].dropna().iloc[0]}")
        return found


def sweep(study: Definition, options: Options) -> Sweep:
    """Solve the designs of the study's [sweep]."""
    start = time.perf_counter()
    with naming(study.path):
        columns = sweep_designs(study)
        levels = study.models.hierarchy(study.sweep.model or [study.subject.default_model])
    if options.out is not None:
        check_replaceable(options.out / TABLE, options.force, partial(_is_in_ledger, options.out))
    wanted = study.swept_metrics
    count, done = len(next(iter(columns.values()))), 0

    def tick(more: int) -> None:
        nonlocal done
        done += more
        if options.progress:
            options.progress(done, count * len(levels), "")

    def steps() -> Iterator[TriedDesign]:
        for level in levels:
            for first in range(0, count, BLOCK):
                rows = zip(*(column[first : first + BLOCK] for column in columns.values()), strict=True)
                designs = [dict(zip(columns, row, strict=True)) for row in rows]
                yield from runner.solve(Work(level, wanted, study.sweep.time_limit), designs, tick)

    with working(study, "sweep", options) as runner:
        runner.prepare(levels, wanted, study.sweep.time_limit)
        table = frame(study, steps())
        runner.end("every design was tried")
    evaluations = {level.name: runner.evaluations[level.name] for level in levels} | runner.evaluations
    swept = Sweep(study, table, evaluations)
    if options.out is not None:
        _write_table(swept, options.out, options.force)
    swept.seconds = time.perf_counter() - start
    return swept


def _is_in_ledger(folder: Path, content: bytes) -> bool:
    if not (folder / LEDGER).exists():
        return False
    with closing(Ledger(folder, read_only=True)) as ledger:
        return _wrote(ledger, content)


def _wrote(ledger: Ledger, content: bytes) -> bool:
    return ledger.was_written(content) or format1.wrote_table(ledger, content)


def _write_table(swept: Sweep, folder: Path, force: bool) -> None:
    """Under another name, if the last table is open in a spreadsheet or has been edited while the sweep ran."""
    content, first = csv_bytes(swept.table), folder / TABLE
    others = [first.with_stem(f"{first.stem}-{number}") for number in range(2, MOST_TABLES + 1)]
    with closing(Ledger(folder)) as ledger:
        ledger.note_written(content)
        for path in (first, *others):
            try:
                swept.file = write_file(path, content, force and path == first, partial(_wrote, ledger))
            except (FileInUseError, ForeignFileError):
                if path == others[-1]:
                    raise
            else:
                break
    if swept.file != first:
        swept.notes.append(f"{first} is open or edited, and holds an older sweep. This one is in {swept.file}.")
