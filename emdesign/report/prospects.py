"""What is left to gain, the runners-up and what each limit costs, in words for the terminal and the page alike."""

import math

from emdesign.jobs.prospects import EASING, Alternative
from emdesign.jobs.result import Result
from emdesign.report.values import in_words, objective_name, written
from emdesign.study.expressions import DECIBEL_SIZE, Constraint
from emdesign.units import rounded, shown

_FINEST = 0.1  # per cent or decibels: the search tells nothing smaller apart
_MANY_TIMES = 10  # the ratio from which a percentage is hard to read


def sentences(result: Result) -> list[str]:
    """How sure the search is of its answer, and what would allow a better one."""
    return [each for each in (verdict(result), *easing(result), at_bounds(result)) if each]


def verdict(result: Result) -> str:
    """How sure the search is of its answer. Nothing, if its method cannot tell."""
    if result.prospects is None:
        return ""
    if not result.feasible:
        if result.bound is None:
            return "No design within [variables] is likely to meet the constraints."
        return "A design that meets the constraints may still exist."
    if result.bound is None:
        return ""
    best = _best(result)
    if result.bound == 0 and best > 0:
        return "A design at which the objective is zero may exist."
    return f"No design is likely to be better by more than {_amount(result, abs(result.bound - best), best)}."


def at_bounds(result: Result) -> str:
    """Which variables' ranges hold the design back, if any do."""
    bounds = [text for text in result.active if text.endswith(" bound")]
    return f"A wider range may give a better design: {', '.join(bounds)}." if bounds else ""


def runners_up(result: Result) -> list[list[str]]:
    """A header and a row for each, or nothing."""
    space = result.study.space

    def row(each: Alternative) -> list[str]:
        cells = [written(name, each.design[name], space.units.get(name, ""), 4) for name in space.axes]
        source = "solved" if each.solved else f"estimated, ±{_amount(result, each.deviation, each.objective)}"
        return [_against_best(result, each.objective), *cells, source]

    header = [objective_name(result.study.objectives[0]), *map(in_words, space.axes), ""]
    return [header, *map(row, result.runners_up)] if result.runners_up else []


def easing(result: Result) -> list[str]:
    """A sentence for each constraint that holds the design back."""
    objective = result.study.objectives[0]

    def sentence(constraint: Constraint) -> str:
        amount = f"{EASING * DECIBEL_SIZE:g} dB" if constraint.measured.unit == "dB" else f"{100 * EASING:g} %"
        eased = _against_best(result, _best(result) - objective.sign * result.easing[constraint.text])
        return f'Relaxing "{constraint.text}" by {amount} would bring the {objective_name(objective)} to about {eased}.'

    return [sentence(each) for each in result.study.constraints if each.text in result.easing]


def _best(result: Result) -> float:
    return result.study.objectives[0].sign * result.best.objectives[0]


def _has_ratios(result: Result) -> bool:
    """Whether a share of the answer's objective means anything."""
    return not result.study.objectives[0].expression.unit.startswith(("dB", "°C")) and _best(result) != 0


def _amount(result: Result, difference: float, of: float) -> str:
    """Rounded up, and as a share `of` an objective if that means anything."""
    unit = result.study.objectives[0].expression.unit
    if _has_ratios(result) and of:
        difference, unit = 100 * difference / abs(of), "%"
    elif unit != "dB":
        return shown(difference, unit.replace("°C", "K"), 1)
    if not math.isfinite(difference):
        return shown(difference, unit)
    digits = 1 if difference < 10 else 2
    return f"{rounded(max(difference, _FINEST), math.ceil, digits):g} {unit}"


def _against_best(result: Result, value: float) -> str:
    """An objective, and how it compares with the answer's."""
    best, text = _best(result), shown(value, result.study.objectives[0].expression.unit, 3)
    if not _has_ratios(result):
        return text
    if value / best >= _MANY_TIMES:
        return f"{text} ({shown(value / best, '', 2)} times)"
    return f"{text} ({round(100 * (value - best) / abs(best), 1) + 0.0:+.1f} %)"
