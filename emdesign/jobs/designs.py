"""The designs of a sweep: from a sampling plan over the variables, or from a user's table."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from emdesign import sampling
from emdesign.arrays import Array
from emdesign.errors import BuildError, InputError
from emdesign.jobs.design_table import Columns, given_designs, read_design_table, table_designs
from emdesign.study.axis import Axis
from emdesign.study.definition import Definition
from emdesign.study.parameters import spelling

MOST_DESIGNS = 1_000_000
DEFAULT_POINTS = 100


def sweep_designs(study: Definition) -> Columns:
    source, results = study.sweep.table, {*study.metrics, "model", "failure", "warnings"}
    if source is None:
        return _planned(study)
    if isinstance(source, str | Path):
        columns = table_designs(study, read_design_table(study, study.space.folder / source), results)
    else:
        columns = given_designs(study, source, results)
    if len(next(iter(columns.values()))) > MOST_DESIGNS:
        raise InputError(f"the table has more than the limit of {MOST_DESIGNS:,} designs.")
    return columns


def _planned(study: Definition) -> Columns:
    settings, axes = study.sweep, study.space.axes
    study.require_variables("sweep")
    points = DEFAULT_POINTS if settings.points is None else _points(settings.points, axes)
    gridded = settings.plan.strip().casefold() == "grid"
    if gridded and isinstance(points, int) and points <= MOST_DESIGNS:
        points = _grid_counts(list(axes.values()), points)
    unit = sampling.plan(settings.plan, points, len(axes), settings.seed)
    rows = study.space.spread(unit)
    if gridded:
        # A variable with few values repeats them along a fine grid.
        first_of_each = np.unique(rows, axis=0, return_index=True)[1]
        rows = rows[np.sort(first_of_each)]
    _check_some_buildable(study, rows)
    return {
        name: [axis.value(x) for x in column]
        for (name, axis), column in zip(axes.items(), rows.T.tolist(), strict=True)
    }


def _points(written: Any, variables: Collection[str]) -> int | list[int]:
    """The designs in all, or a count for each variable, from a number, a list or a table by their names."""
    if isinstance(written, dict):
        counts = {spelling("variable in points:", name, variables): count for name, count in written.items()}
        written = [counts.get(name) for name in variables]
    if isinstance(written, list | tuple):
        return [_count(each) for each in written]
    return _count(written)


def _count(written: Any) -> int:
    if not (isinstance(written, int | float | np.integer) and written >= 1 and written % 1 == 0):
        raise InputError("[sweep] points must be a whole number of designs, or a list with a count for each variable.")
    return int(written)


def _check_some_buildable(study: Definition, rows: Array) -> None:
    """A plan without one design that can be built is a slip in the study, such as a million turns."""
    for row in rows:
        try:
            return study.subject.check(study.space.values(study.space.design(row.tolist())))
        except BuildError as error:
            fault = str(error)
    raise InputError(f"no design of the plan can be built. For example, {fault}")


def _grid_counts(axes: list[Axis], points: int) -> list[int]:
    """About `points` in all. A variable with few values takes them all, and leaves the rest to the others."""
    counts = [1] * len(axes)
    left = float(points)
    fewest_first = sorted(enumerate(axes), key=lambda numbered: numbered[1].count)
    for rank, (index, axis) in enumerate(fewest_first):
        share = round(left ** (1 / (len(axes) - rank)))
        share = max(share, min(points, 2))  # Both ends of a range, at least.
        counts[index] = int(axis.count if axis.labels else min(share, axis.count))
        left /= counts[index]
    return counts
