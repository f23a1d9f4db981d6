"""How components and results are drawn in a notebook."""

from emdesign.geometries import Component
from emdesign.jobs.result import Result
from emdesign.operation.subject import ComponentEvaluation
from emdesign.report import run, search
from emdesign.report.component import pictures
from emdesign.report.curves import over_its_frequencies
from emdesign.report.headline import Headline
from emdesign.report.lead import with_lead
from emdesign.report.objective_map import objective_map
from emdesign.report.page import Picture, Section, attempted, render, styled
from emdesign.report.perspective import perspective
from emdesign.report.subjects import subject_sections
from emdesign.report.values import stated
from emdesign.study.subject import Evaluation


def svg(component: Component) -> str:
    with styled():
        return Picture(perspective(component.assembly), "").svg


def html(shown: Evaluation | Result) -> str:
    return _result_html(shown) if isinstance(shown, Result) else _evaluation_html(shown)


def _evaluation_html(evaluation: Evaluation) -> str:
    subject, costly = evaluation.subject, evaluation.subject.costly(evaluation.level)
    metrics = {name: evaluation.metrics[name] for name in evaluation.metrics if name not in costly}
    grids = [
        run.values_grid(
            "Design", stated(evaluation.values), {name: each.unit for name, each in subject.parameters.items()}
        ),
        run.values_grid(f"Metrics on {evaluation.model}", metrics, subject.metrics(evaluation.values)),
    ]
    with styled():
        if isinstance(evaluation, ComponentEvaluation):
            drawn = [attempted("", lambda: over_its_frequencies(evaluation) or pictures(evaluation.operation))]
        else:
            drawn = subject_sections(evaluation)
        return render("", [*drawn, Section("", grids)], warnings=evaluation.warnings, whole=False)


def _result_html(result: Result) -> str:
    with styled():
        drawn = attempted("", lambda: run.front(result) or [*objective_map(result), search.convergence(result)])
        headline = Headline.of(result)
        sections = [*with_lead(headline, []), drawn, run.all_figures(result)]
        return render(
            "", sections, headline.summary, result.warnings, whole=False, verdict=headline.verdict(searched=True)
        )
