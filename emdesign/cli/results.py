"""An optimisation's result in the terminal, and as JSON."""

from typing import TYPE_CHECKING, Any

from emdesign.cli import output
from emdesign.errors import InputError, SolveError

if TYPE_CHECKING:
    from emdesign.jobs.result import Result


def print_result(result: "Result") -> None:
    from emdesign.report import prospects
    from emdesign.report.headline import Headline

    headline = Headline.of(result)
    output.print_sentences(headline.verdict(searched=True), _passing(result), headline.summary)
    output.print_rows(f"On {headline.model}", headline.deciding)
    output.print_rows("Best design" if result.feasible else "Closest design", headline.chosen)
    if len(result.study.objectives) > 1 and result.feasible:
        output.print_rows("Pareto front", _front_rows(result))
    output.print_rows("Runners-up", prospects.runners_up(result))
    output.print_sentences(*prospects.sentences(result))


def _passing(result: "Result") -> str:
    """Of a filter, whose constraints may hold for nominal parts and yet fail within their tolerances."""
    from emdesign.operation.subject import ComponentSubject

    if isinstance(result.study.subject, ComponentSubject):  # It need not wait for the filters' imports.
        return ""
    from emdesign.filters.evaluation import FilterEvaluation
    from emdesign.report.margins import passing

    design = result.evaluated
    try:
        return passing(design) if isinstance(design, FilterEvaluation) else ""
    except (InputError, SolveError) as error:
        return f"Its worst case is not known: {error}"


def best_design(result: "Result") -> dict[str, Any]:
    """For `--json`."""
    return {"design": result.design, "metrics": result.metrics.known, "feasible": result.feasible}


def whole_result(result: "Result") -> dict[str, Any]:
    """For `--json`: the best design, what else the search found, and what it took."""
    content = best_design(result)
    if len(result.study.objectives) > 1:
        content["front"] = [
            {"design": each.step.design, "metrics": each.solved and each.solved.results} for each in result.pareto
        ]
    if result.prospects:
        content |= result.prospects.table()
    return content | output.job_facts(result)


def _front_rows(result: "Result") -> list[list[str]]:
    from emdesign.report.values import written

    study = result.study
    names = [*study.space.axes, *study.wanted]
    units = study.space.units | study.metrics
    rows = [names]
    for each in result.pareto:
        values = each.step.design | (each.solved.results if each.solved else {})
        rows.append([written(name, values[name], units.get(name, "")) for name in names])
    return rows
