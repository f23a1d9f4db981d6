"""How far a run's cheaper models were from its last."""

import numpy as np

from emdesign.errors import InputError, SolveError
from emdesign.jobs.result import Result, ScoredDesign
from emdesign.report.page import BLUE, GREY, Grid, Picture, figure, label
from emdesign.report.values import percent
from emdesign.study.subject import Level
from emdesign.units import shown

SPARE_SECONDS = 0.06  # nominal, that a report may spend on each cheaper model
SHARE = "%"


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


def agreement(result: Result) -> list[Picture | Grid]:
    """Each cheaper model against the last, at the designs that the last one solved, the best first."""
    study = result.study
    trials = sorted((trial for trial in result.final if trial.solved), key=lambda trial: trial is not result.best)[:30]
    truths = [trial.solved.results for trial in trials if trial.solved]
    ours = {level.name: level for level in built_in(result)}
    by_unit: dict[str, dict[str, list[float]]] = {}
    rows = []
    for model in result.models[:-1]:
        spare = 1 + int(SPARE_SECONDS / max(ours[model].seconds, 0.004)) if model in ours else 0
        found = [
            _on(result, model, ours.get(model) if rank < spare else None, trial) for rank, trial in enumerate(trials)
        ]
        for name in study.wanted:
            unit = study.metrics[name]
            signed = study.is_signed(name)
            errors = [
                (cheap[name] - true[name]) / (1 if signed else abs(true[name]))
                for cheap, true in zip(found, truths, strict=True)
                if cheap and cheap.get(name) is not None and true[name]
            ]
            if np.abs(errors).max(initial=0) > (0 if signed else 1e-5):
                by_unit.setdefault(unit if signed else SHARE, {})[f"{name.replace('_', ' ')}\n{model}"] = errors
                ends = (shown(float(end), unit, 3) if signed else percent(end) for end in (min(errors), max(errors)))
                rows.append((f"{name} on {model}", shown(found[0][name], unit) if found[0] else "not solved", *ends))
    pictures = [_deviations(errors, unit, result.models[-1]) for unit, errors in by_unit.items()]
    return [*pictures, Grid("", ("", "at the answer", "deviation from", "to"), rows)] if rows else []


def _deviations(errors: dict[str, list[float]], unit: str, judge: str) -> Picture:
    text, largest = f"deviation from {judge}", max(np.abs(each).max() for each in errors.values())
    size, text = (0.01, f"{text} (%)") if unit == SHARE else label(text, unit, largest)
    made, axes = figure(height=max(2.0, 0.75 + 0.42 * len(errors)))
    made.subplots_adjust(left=0.36)
    for place, each in enumerate(errors.values()):
        axes.plot(np.array(each) / size, np.full(len(each), place), "o", color=BLUE, ms=5, alpha=0.6)
    axes.axvline(0, color=GREY)
    axes.set_yticks(range(len(errors)), list(errors), fontsize=8)
    axes.set(xlabel=text, ylim=(len(errors) - 0.5, -0.5))
    axes.locator_params("x", nbins=4)
    axes.grid(True)
    return Picture(made, "The quicker model's error at each design tried. The optimiser corrects for a steady one.")


def _on(result: Result, model: str, level: Level | None, trial: ScoredDesign) -> dict[str, float] | None:
    """A design's metrics on a cheaper model: as the run stored them, or else solved now if `level` is given."""
    study, design = result.study, trial.step.design
    solved = next((step.attempt.solved for step in result.steps if step.model == model and step.design == design), None)
    values = study.space.values(design)
    try:
        solved = solved or (level.solve(values, study.wanted) if level else None)
    except (InputError, SolveError):
        return None
    return study.subject.finish(values, solved).results if solved else None
