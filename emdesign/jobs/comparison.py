"""`compare`: the study's models on one sample, each judged against the last, and which variables matter."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from emdesign import sampling, surrogates
from emdesign.arrays import Array
from emdesign.errors import InputError, SolveError
from emdesign.jobs.frames import frame
from emdesign.jobs.ledger import TriedDesign
from emdesign.jobs.solving import Options, working
from emdesign.jobs.workers import Work
from emdesign.study.definition import Definition
from emdesign.study.document import naming
from emdesign.surrogates.measures import correlation, errors

if TYPE_CHECKING:
    import pandas as pd

MOST_POINTS = 1_000


@dataclass
class Comparison:
    """Several models on one sample of designs.

    Attributes:
        models: A row for each model and metric: the median `seconds` of a solve, the designs that `failed`, and
            against the last model the `correlation` and the fields of `surrogates.Errors`.
        variables: A row for each model, metric and variable: its share of the squared `gradient`, and of the
            variance by itself (`sobol_first`) and with its interactions (`sobol_total`).
        samples: A row for each model and design, as a sweep gives it.
        evaluations: The solves that this call made, by model.
        warnings: What to know before trusting the numbers.
        seconds: The time that the comparison took, without the report.
        report: The path of the HTML report, if `out` named a folder.
    """

    study: Definition
    models: "pd.DataFrame"
    variables: "pd.DataFrame"
    samples: "pd.DataFrame"
    evaluations: dict[str, int]
    warnings: list[str]
    seconds: float
    report: Path | None = None


def compare(study: Definition, options: Options, models: Sequence[Any] = (), points: int | None = None) -> Comparison:
    import pandas as pd

    start, axes = time.perf_counter(), study.space.axes
    with naming(study.path):
        levels = study.models.hierarchy(models) if models else study.levels()
        study.require_variables("vary")
        unit = _plan(len(axes), points, study.optimize.seed)
        wanted = study.swept_metrics
        if not wanted:
            raise InputError('name the metrics to compare: in [optimize], or as [sweep] metrics = ["loss"].')
    rows = study.space.spread(unit)
    designs, steps = [study.space.design(row) for row in rows.tolist()], list[list[TriedDesign]]()
    with working(study, "sweep", options, ([level.name for level in levels], len(designs))) as solving:
        solving.prepare(levels, wanted, study.optimize.time_limit)
        for level in levels:
            if options.progress:
                options.progress(len(designs) * len(steps), len(designs) * len(levels), "")
            steps.append(solving.solve(Work(level, wanted, study.optimize.time_limit), designs))
        solving.end("every design was tried")

        samples = frame(study, [step for each in steps for step in each])
        values = samples.reindex(columns=wanted).to_numpy(float).reshape(len(levels), len(designs), -1)
        if np.isfinite(values[-1]).all(axis=1).sum() < len(axes) + 2:
            cause = next((step.attempt.failure for step in steps[-1] if step.attempt.failure), "a metric has no value.")
            raise SolveError(f"too few designs were solved on {levels[-1].name} to compare with. For example, {cause}")
        failures = ([step for step in each if step.attempt.failure] for each in steps)
        warnings = [
            f"{len(each)} designs failed on {each[0].model}. The first: {each[0].attempt.failure}"
            for each in failures
            if each
        ]
        judged, shares = [], []
        for column, metric in enumerate(wanted):
            found = [_shares(unit, each[:, column]) for each in values]
            for level, attempts, own, share in zip(levels, steps, values, found, strict=True):
                names, seconds = (
                    {"model": level.name, "metric": metric},
                    [s.attempt.seconds for s in attempts if s.attempt.solved],
                )
                cost = {"seconds": np.median(seconds or np.nan), "failed": len(designs) - len(seconds)}
                judged.append(names | cost | _agreement(values[-1][:, column], own[:, column]))
                share["gradient_error"] = surrogates.sensitivity_error(found[-1]["gradient"], share["gradient"])
                shares.append(pd.DataFrame(names | {"variable": list(axes)} | share))
            if (miss := found[-1]["fit_nrege"]) > 0.1:
                warnings.append(
                    f"The sensitivities of {metric} are rough: their fit is {miss:.0%} off. Ask for more points."
                )
    tables = pd.DataFrame(judged), pd.concat(shares, ignore_index=True), samples
    return Comparison(study, *tables, dict(solving.evaluations), warnings, time.perf_counter() - start)


def _plan(dimensions: int, points: int | None, seed: int) -> Array:
    points = 10 * dimensions + 10 if points is None else points
    if not dimensions + 3 <= points <= MOST_POINTS:
        raise InputError(f"points = {points} must be from {dimensions + 3} to {MOST_POINTS:,}.")
    return sampling.plan("maximin", points, dimensions, seed)


def _agreement(true: Array, own: Array) -> dict[str, Any]:
    both = np.isfinite(true) & np.isfinite(own)
    if not both.any():
        true, own, both = np.array([np.nan]), np.array([np.nan]), np.array([True])
    return asdict(errors(true[both], own[both])) | {"correlation": correlation(true[both], own[both])}


def _shares(unit: Array, values: Array) -> dict[str, Any]:
    """From kriging of the sample. Each variable is measured in its own range, so that units do not count."""
    good, box = np.isfinite(values), np.tile([0, 1], (unit.shape[1], 1))
    if good.sum() < len(box) + 2:
        return dict.fromkeys(("gradient", "sobol_first", "sobol_total"), np.full(len(box), np.nan)) | {
            "fit_nrege": np.nan
        }
    predict = surrogates.Kriging().fit(unit[good], values[good]).predict
    indices = surrogates.sobol_indices(predict, box, points=1024)
    return {
        "gradient": surrogates.gradient_sensitivities(predict, box, points=512),
        "sobol_first": indices.first,
        "sobol_total": indices.total,
        "fit_nrege": surrogates.validate(surrogates.Kriging(), unit[good], values[good]).nrege,
    }
