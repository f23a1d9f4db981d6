"""By how much a filter passes, on the page and in the terminal alike."""

from emdesign.filters.evaluation import FilterEvaluation
from emdesign.filters.metrics import STABILITY, WORST
from emdesign.report.values import in_words


def worst_margins(design: FilterEvaluation) -> dict[str, float | None]:
    """In decibels, at the worst of the stated tolerances."""
    figures = design.subject.figures
    names = figures.margins + [STABILITY] * bool(figures.impedance)
    prefix = WORST if figures.has_tolerances(design.values) else ""
    return {name: design.metrics[prefix + name] for name in names}


def passing(design: FilterEvaluation) -> str:
    """A sentence on the least margin, or none if the filter is held to no limit."""
    if not (margins := worst_margins(design)):
        return ""
    known = {name: margin for name, margin in margins.items() if margin is not None}
    least = min(known, key=known.__getitem__, default=None)
    if least is None or (known[least] >= 0 and len(known) < len(margins)):
        return "It cannot be said to pass: a margin is not known."
    outcome = f"It {'fails' if known[least] < 0 else 'passes'} by {abs(known[least]):.1f} dB"
    if len(margins) > 1 and least != "margin":
        outcome += f" ({in_words(least)})"
    if design.subject.figures.has_tolerances(design.values):
        return f"{outcome} at the worst of the stated tolerances."
    return f"{outcome} with nominal parts; no tolerances are stated."
