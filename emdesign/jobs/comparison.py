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
from emdesign.study.subject import Level
from emdesign.surrogates.measures import correlation, errors

if TYPE_CHECKING:
    import pandas as pd

MOST_POINTS = 1_000
_ROUGH = (
    0.1  # of a metric's range: the validation error of its kriging, above which its sensitivities come with a warning
)
# Samples of that kriging, for Sobol's indices and for the gradient. More would not tell a reader more.
_SOBOL_POINTS, _GRADIENT_POINTS = 1024, 512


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
    """As `Study.compare`."""
    import pandas as pd

    start = time.perf_counter()
    variables = list(study.space.axes)
    with naming(study.path):
        levels = study.models.hierarchy(models) if models else study.levels()
        study.require_variables("vary")
        unit = _plan(len(variables), points, study.optimize.seed)
        wanted = study.swept_metrics
        if not wanted:
            raise InputError('name the metrics to compare: in [optimize], or as [sweep] metrics = ["loss"].')
    tried, evaluations = _solved(study, options, levels, unit)
    samples = frame(study, [step for steps in tried for step in steps])
    # (models, designs, metrics)
    values = samples.reindex(columns=wanted).to_numpy(float).reshape(len(levels), len(unit), -1)
    if np.isfinite(values[-1]).all(axis=1).sum() < _fewest(unit):
        cause = next(iter(_failures(tried[-1])), "a metric has no value.")
        raise SolveError(f"too few designs were solved on {levels[-1].name} to compare with. For example, {cause}")

    warnings = []
    for level, steps in zip(levels, tried, strict=True):
        if failures := _failures(steps):
            warnings.append(f"{len(failures)} designs failed on {level.name}. The first: {failures[0]}")
    judged, sensitivities = [], []
    for metric, by_model in zip(wanted, np.moveaxis(values, -1, 0), strict=True):
        shares = [_shares(unit, own) for own in by_model]
        for level, steps, own, share in zip(levels, tried, by_model, shares, strict=True):
            names = {"model": level.name, "metric": metric}
            judged.append(names | _cost(steps) | _agreement(by_model[-1], own))
            share["gradient_error"] = surrogates.sensitivity_error(shares[-1]["gradient"], share["gradient"])
            sensitivities.append(pd.DataFrame(names | {"variable": variables} | share))
        if (miss := shares[-1]["fit_nrege"]) > _ROUGH:
            warnings.append(
                f"The sensitivities of {metric} are rough: their fit is {miss:.0%} off. Ask for more points."
            )
    tables = pd.DataFrame(judged), pd.concat(sensitivities, ignore_index=True), samples
    return Comparison(study, *tables, evaluations, warnings, time.perf_counter() - start)


def _solved(
    study: Definition, options: Options, levels: list[Level], unit: Array
) -> tuple[list[list[TriedDesign]], dict[str, int]]:
    """Each model's results for a plan in the unit box, and the count of new solves by model."""
    designs = [study.space.design(row) for row in study.space.spread(unit).tolist()]
    wanted, time_limit = study.swept_metrics, study.optimize.time_limit
    tried = []
    with working(study, "sweep", options, ([level.name for level in levels], len(designs))) as runner:
        runner.prepare(levels, wanted, time_limit)
        for done, level in enumerate(levels):
            if options.progress:
                options.progress(len(designs) * done, len(designs) * len(levels), "")
            tried.append(runner.solve(Work(level, wanted, time_limit), designs))
        runner.end("every design was tried")
    return tried, dict(runner.evaluations)


def _failures(steps: list[TriedDesign]) -> list[str]:
    return [step.attempt.failure for step in steps if step.attempt.failure]


def _cost(steps: list[TriedDesign]) -> dict[str, Any]:
    seconds = [step.attempt.seconds for step in steps if step.attempt.solved]
    return {"seconds": np.median(seconds or np.nan), "failed": len(steps) - len(seconds)}


def _fewest(unit: Array) -> int:
    """Solved designs that a fit needs: enough for a plane, and one more to judge it by."""
    return int(unit.shape[1]) + 2


def _plan(dimensions: int, points: int | None, seed: int) -> Array:
    points = 10 * dimensions + 10 if points is None else points
    if not dimensions + 3 <= points <= MOST_POINTS:
        raise InputError(f"points = {points} must be from {dimensions + 3} to {MOST_POINTS:,}.")
    return sampling.plan("maximin", points, dimensions, seed)


def _agreement(true: Array, own: Array) -> dict[str, Any]:
    """Over the designs that both models solved. Without any, each measure is NaN."""
    both = np.isfinite(true) & np.isfinite(own)
    true, own = (true[both], own[both]) if both.any() else np.full((2, 1), np.nan)
    return asdict(errors(true, own)) | {"correlation": correlation(true, own)}


def _shares(unit: Array, values: Array) -> dict[str, Any]:
    """From kriging of the sample. Each variable is measured in its own range, so that units do not count."""
    good = np.isfinite(values)
    box = np.tile([0, 1], (unit.shape[1], 1))
    if good.sum() < _fewest(unit):
        unknown = np.full(len(box), np.nan)
        return {"gradient": unknown, "sobol_first": unknown, "sobol_total": unknown, "fit_nrege": np.nan}
    x, y = unit[good], values[good]
    predict = surrogates.Kriging().fit(x, y).predict
    indices = surrogates.sobol_indices(predict, box, _SOBOL_POINTS)
    return {
        "gradient": surrogates.gradient_sensitivities(predict, box, _GRADIENT_POINTS),
        "sobol_first": indices.first,
        "sobol_total": indices.total,
        "fit_nrege": surrogates.validate(surrogates.Kriging(), x, y).nrege,
    }
