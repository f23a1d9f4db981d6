"""The report of one finished design."""

from emdesign.report import FinishedDesign
from emdesign.report.headline import Headline
from emdesign.report.lead import verdict_of, with_lead
from emdesign.report.page import Section, render
from emdesign.report.run import values_grid
from emdesign.report.subjects import subject_sections
from emdesign.report.values import stated


def design_page(design: FinishedDesign) -> str:
    study, evaluation = design.study, design.evaluation
    metrics = {**design.metrics, **{name: evaluation.metrics.get(name) for name in study.wanted}}
    varied = {name: value for name, value in evaluation.design.items() if name in study.space.parameters}
    headline, drawn = Headline(study, varied, metrics, evaluation.model), subject_sections(evaluation)
    grids = [
        values_grid(f"Metrics on {evaluation.model}", metrics, study.metrics),
        values_grid("Design", stated(evaluation.values), study.space.units),
    ]
    sections = [*with_lead(headline, drawn), Section("All values", grids)]
    warnings = list(dict.fromkeys([*design.warnings, *evaluation.warnings]))
    return render(
        study.title, sections, headline.summary, warnings, verdict=verdict_of(headline, drawn, searched=False)
    )
