"""How far to trust a run's numbers: the answer on another mesh, and the quick models against the last."""

from dataclasses import replace

import numpy as np

from emdesign.errors import InputError, SolveError
from emdesign.jobs.result import Result, ScoredDesign
from emdesign.operation import metrics
from emdesign.operation.operation import Operation
from emdesign.report.page import Grid
from emdesign.report.values import in_words, percent
from emdesign.study.subject import Level
from emdesign.units import shown

ACCURACY = "Accuracy"  # the section's title
_SLOW = 1.0  # nominal seconds, above which the mesh error comes from a coarser mesh and not a finer one
_SPARE_SECONDS = 0.06  # nominal, that a report may spend on each quick model
_LEAST_SECONDS = 0.004  # that any solve takes
_MOST_DESIGNS = 30
_SAME = 1e-5  # the share below which two models differ by rounding alone


def mesh_error(at: Operation, result: Result) -> Grid:
    """The leading metrics, and those that the study names, on the next finer mesh or else the next coarser."""
    if at.model.resolution != "normal":
        other = replace(at.model, resolution="normal")
    else:
        other = replace(at.model, resolution="coarse" if at.model.seconds > _SLOW else "fine")
    again, rows = at.again(model=other), []
    for name, metric in metrics.metrics_of(at.role).items():
        is_wanted = name in result.study.wanted and "volume" not in name
        if not metric.costly and (is_wanted or name.endswith("inductance") or name == "resistance"):
            ours, theirs = metrics.value(metric, at), metrics.value(metric, again)
            is_signed = metric.signed or not theirs
            change = shown(ours - theirs, metric.unit, 3) if is_signed else percent((ours - theirs) / abs(theirs))
            rows.append((in_words(name), shown(ours, metric.unit), shown(theirs, metric.unit), change))
    mesh = "finer mesh" if other.seconds > at.model.seconds else "coarser mesh, which overstates the error"
    return Grid(f"Mesh error: the answer on a {mesh}", ("", at.model.name, other.name, "difference"), rows)


def built_in(result: Result) -> list[Level]:
    """Those of the run's models that are ours."""
    levels = []
    for name in result.models:
        try:
            if name not in result.study.models.tables:
                levels.append(result.study.level(name))
        except InputError:
            continue  # a Python function
    return levels


def agreement(result: Result) -> Grid:
    """Each quick model against the last, at the designs that the last one solved."""
    solved = [trial for trial in result.final if trial.solved]
    trials = sorted(solved, key=lambda trial: trial is not result.best)[:_MOST_DESIGNS]
    ours = {level.name: level for level in built_in(result)}
    rows = [row for model in result.models[:-1] for row in _deviations(result, trials, model, ours.get(model))]
    caption = f"How well the quick models agreed with {result.models[-1]}"
    return Grid(caption, ("", "at the answer", "smallest difference", "largest difference"), rows)


def _deviations(result: Result, trials: list[ScoredDesign], model: str, level: Level | None) -> list[tuple[str, ...]]:
    """A row for each metric in which the `model` differs. The first of the `trials` is the answer."""
    study, rows = result.study, []
    spare = 1 + int(_SPARE_SECONDS / max(level.seconds, _LEAST_SECONDS)) if level else 0
    found = [_on(result, model, level if rank < spare else None, trial) for rank, trial in enumerate(trials)]
    truths = [trial.solved.results for trial in trials if trial.solved]
    for name in study.wanted:
        unit, is_signed = study.metrics[name], study.is_signed(name)
        errors = [
            (quick[name] - true[name]) / (1 if is_signed else abs(true[name]))
            for quick, true in zip(found, truths, strict=True)
            if quick and quick.get(name) is not None and true[name]
        ]
        if np.abs(errors).max(initial=0) > (0 if is_signed else _SAME):
            ends = (min(errors, key=abs), max(errors, key=abs))
            texts = [shown(float(end), unit, 2) if is_signed else percent(end) for end in ends]
            at_answer = shown(found[0][name], unit, 4) if found[0] else "not solved"
            rows.append((f"{in_words(name)} on {model}", at_answer, *texts))
    return rows


def _on(result: Result, model: str, level: Level | None, trial: ScoredDesign) -> dict[str, float] | None:
    """A design's metrics on a quick model: as the run stored them, or else solved now if `level` is given."""
    study, design = result.study, trial.step.design
    solved = next((step.attempt.solved for step in result.steps if step.model == model and step.design == design), None)
    values = study.space.values(design)
    try:
        solved = solved or (level.solve(values, study.wanted) if level else None)
    except (InputError, SolveError):
        return None
    return study.subject.finish(values, solved).results if solved else None
