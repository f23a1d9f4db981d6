"""The report of an optimisation."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from emdesign.errors import InputError, SolveError
from emdesign.jobs.result import Result, ScoredDesign
from emdesign.report import prospects, search
from emdesign.report.accuracy import ACCURACY, agreement, built_in
from emdesign.report.headline import Headline
from emdesign.report.lead import verdict_of, with_lead
from emdesign.report.objective_map import objective_map
from emdesign.report.page import Grid, Picture, Section, attempted, joined, render
from emdesign.report.subjects import subject_sections
from emdesign.report.values import counted, in_words, rows_of, stated
from emdesign.report.wording import counted_noun
from emdesign.study.subject import Evaluation
from emdesign.units import shown

MOST_ROWS = 60
# By more than this, as a share or in decibels, a stored number and a fresh one contradict each other.
DRIFT, DRIFT_DB = 2e-3, 0.05


def run_page(result: Result) -> str:
    """The run's own numbers, with plots that are solved now. Where the two disagree, the page says so."""
    drawn, drift = _about_the_design(result)
    may_draw = not (drift and result.files_unproven)
    drawn = drawn if may_draw else []
    warnings = list(result.warnings)
    if drift:
        plots = "The plots are today's" if may_draw else "Plots of the design are left out"
        warnings.append(
            f"The models, the materials or the study's files have changed since this run: {'; '.join(drift[:4])}. "
            f"The tables of the answer and the solves are the run's own. {plots}. For today's answer, run it again."
        )
    headline = Headline.of(result)
    lead, *about_the_design = with_lead(headline, [each for each in drawn if each.title != ACCURACY])
    accuracy = [each for each in drawn if each.title == ACCURACY]
    if not drift:
        accuracy.append(attempted(ACCURACY, lambda: [agreement(result)]))
    sections = [
        lead,
        Section("The Pareto front", front(result)),
        *about_the_design,
        _other_designs(result),
        joined(ACCURACY, accuracy),
        _search(result, may_draw),
        all_figures(result),
    ]
    verdict = verdict_of(headline, drawn, searched=True)
    return render(result.study.title, sections, headline.summary, warnings, verdict=verdict)


def _search(result: Result, may_draw: bool) -> Section:
    pictures = attempted("", lambda: objective_map(result) if may_draw else [])
    progress = [search.convergence(result)] if search.made_progress(result) else []
    grids = [_solves(result), failures(step.attempt.failure for step in result.steps)]
    return joined("The search", [pictures, Section("", [*progress, *grids], [effort(result)])])


def effort(result: Result) -> str:
    counts = Counter(step.model for step in result.steps if step.attempt.seconds or step.model == result.models[-1])
    tried = counted({model: counts[model] for model in result.models}, "{} on {}")
    return f"Designs tried: {tried}. The search stopped because {result.reason}."


def all_figures(result: Result) -> Section:
    study = result.study
    fixed = stated({name: value for name, value in study.space.fixed.items() if name not in result.design})
    grids = [
        values_grid(f"Metrics on {result.models[-1]}", result.metrics.known, study.metrics),
        values_grid("Design", result.design | fixed, study.space.units),
    ]
    return Section("All values", grids)


def _other_designs(result: Result) -> Section:
    header, *rows = prospects.runners_up(result) or [[]]
    return Section("Other designs", [Grid("Runners-up", header, rows)], prospects.sentences(result))


def values_grid(caption: str, values: Mapping[str, Any], units: Mapping[str, str]) -> Grid:
    return Grid(caption, (), rows_of(values, units))


def failures(reasons: Iterable[str | None]) -> Grid:
    """Reasons that differ only in their numbers count as one."""
    kinds = defaultdict(list)
    for reason, count in Counter(filter(None, reasons)).items():
        kinds[re.sub(r"\b\d[\d.,e+-]* \w+", "", reason)].append((count, reason))
    totals = sorted(((sum(count for count, _ in kind), max(kind)[1]) for kind in kinds.values()), reverse=True)
    caption = f"Refused or failed: {counted_noun(sum(count for count, _ in totals), 'design')}"
    return Grid(caption, ("designs", "for example"), [(str(count), reason) for count, reason in totals[:8]])


def _about_the_design(result: Result) -> tuple[list[Section], list[str]]:
    """Sections on the answer, and how it has drifted.

    On the last of our own models: a user's may be slow, and a report must never run their code.
    """
    model = next(reversed(built_in(result)), None)
    try:
        if model is None and not result.study.subject.parameters:
            return [], []
        evaluation = result.evaluation(model or result.study.subject.default_model)
        return subject_sections(evaluation, result), _drift(result, evaluation)
    except (InputError, SolveError) as error:
        return [Section("The design", notes=[f"It could not be drawn: {error}"])], []


def _drift(result: Result, fresh: Evaluation) -> list[str]:
    """The answer's stored metrics that the same model no longer gives. Those that take further solves are not tried."""
    study, stored = result.study, result.best.solved
    if stored is None or fresh.model != result.models[-1]:
        return []
    costly, found = study.subject.costly(fresh.level), []
    for name in dict.fromkeys([*study.wanted, *stored.results]):
        if name in costly or name not in fresh.metrics:
            continue
        then, now, unit = stored.results.get(name), fresh.metrics[name], study.metrics.get(name, "")
        tolerance = {"abs_tol": DRIFT_DB} if unit == "dB" else {"rel_tol": DRIFT}
        if isinstance(then, float) and isinstance(now, float) and not math.isclose(then, now, **tolerance):
            found.append(f"{name} was {shown(then, unit, 4)}, and is {shown(now, unit, 4)} today")
    return found


def designs_grid(caption: str, result: Result, trials: Sequence[ScoredDesign]) -> Grid:
    study, units = result.study, result.study.space.units | result.study.metrics
    names, rows = [*study.space.axes, *study.wanted], []
    numbers = {id(trial): number for number, trial in enumerate(result.final, 1)}
    ahead = set(map(id, result.pareto)) if study.objectives[1:] else set()
    for trial in trials:
        values = trial.step.design | (trial.solved.results if trial.solved else {})
        state = "failed" if not trial.solved else "infeasible" if trial.violation else "feasible"
        if state == "feasible":
            state = "front" if id(trial) in ahead else "best" if trial is result.best else state
        cells = (shown(values[name], units.get(name, ""), 4) if name in values else "" for name in names)
        rows.append([str(numbers[id(trial)]), state, *cells])
    return Grid(caption, ["", "", *map(in_words, names)], rows)


def front(result: Result) -> list[Picture | Grid]:
    pictures = search.pareto(result)
    trials = result.pareto[:: 1 + len(result.pareto) // MOST_ROWS]
    return [*pictures, designs_grid("The front", result, trials)] if pictures else []


def _solves(result: Result) -> Grid:
    caption = f"Designs solved on {result.models[-1]}" + f", the last {MOST_ROWS}" * (len(result.final) > MOST_ROWS)
    return designs_grid(caption, result, result.final[-MOST_ROWS:])
