"""The sections about one component."""

from emdesign.jobs.result import Result
from emdesign.operation.field_model import FieldModel
from emdesign.operation.operation import Operation
from emdesign.operation.subject import ComponentEvaluation
from emdesign.report.accuracy import ACCURACY, mesh_error
from emdesign.report.curves import against_current, over_frequency
from emdesign.report.fields import field_pictures
from emdesign.report.losses import losses
from emdesign.report.page import Picture, Section, attempted, joined
from emdesign.report.perspective import is_cut_away, perspective
from emdesign.report.temperature import temperature_map
from emdesign.solvers.registry import default_model
from emdesign.study.subject import Evaluation


def sections(evaluation: Evaluation, result: Result | None) -> list[Section]:
    if not isinstance(evaluation, ComponentEvaluation):
        return []
    at, band = evaluation.operation, evaluation.subject.band.frequency
    known = result.metrics.known if result and result.models[-1] == at.model.name else {}
    found = [_at_the_operating_point(at)]
    if at.component.alone is at.component:
        found.append(attempted("Over frequency", lambda: over_frequency(at, band) + against_current(at, known)))
    else:
        found.append(attempted("One part alone, over frequency", lambda: over_frequency(_alone(at), band)))
    if result is not None and at.model.family != "analytic":
        found.append(attempted(ACCURACY, lambda: [mesh_error(at, result)]))
    return found


def pictures(at: Operation) -> list[Picture]:
    cut_away = " and cut away" if is_cut_away(at.assembly) else ""
    caption = f"The part, to scale{cut_away}. Each turn is drawn as a closed loop."
    return [Picture(perspective(at.assembly), caption, portrait=True), *field_pictures(at)]


def _at_the_operating_point(at: Operation) -> Section:
    field = attempted("The field", lambda: pictures(at))
    if len(at.frequency) > 1:
        return field
    loss = attempted("Loss", lambda: losses(at))
    if at.temperatures is not None and (heat := temperature_map(at)):
        return joined("Loss, field and temperature", [loss, field, Section("Temperature", [heat])])
    return joined("Loss and field", [loss, field])


def _alone(at: Operation) -> Operation:
    """A pair's sweep takes ten times as long as one choke's, and the neighbour hardly changes these curves.

    A model that solves the real pair takes each choke alone from that one's default model, and so does this.
    """
    alone = at.component.alone
    name = default_model(alone.assembly) if at.model.solver.accurate else at.model.name
    return at.again(alone, FieldModel.named(name, alone.assembly))
