"""Named values as an engineer writes them, for the terminal and the page alike."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from emdesign.materials.wire_sizes import SERIES
from emdesign.units import shown

if TYPE_CHECKING:
    from emdesign.study.definition import Objective

UNNAMED = "objective"
_LONGEST_NAME = 36  # characters, which fit along an axis


def written(name: str, value: Any, unit: str, digits: int = 5) -> str:
    if isinstance(value, float):
        if unit == "m" and name.endswith(("wire_radius", "strand_radius")):
            sizes = {size for series in SERIES.values() for size in series if math.isclose(series[size], value)}
            return " ".join([shown(value, unit, digits), *(f"({size})" for size in sizes)])
        if not unit and name.endswith(("tolerance", "yield")):
            return f"{100 * value:.3g} %"
        if unit == "m³/F":
            return f"{value:.{digits}g} cm³/µF"
    return shown(value, unit, digits)


def rows_of(values: Mapping[str, Any], units: Mapping[str, str]) -> list[tuple[str, str]]:
    """A mutual inductance has a name for either order of its parts, and is listed under the first."""
    rows: dict[Any, tuple[str, str]] = {}
    for name, value in values.items():
        key = (*sorted(name.split("_")), repr(value)) if name.endswith("_mutual_inductance") else name
        rows.setdefault(key, (name, written(name, value, units.get(name, ""))))
    return list(rows.values())


def stated(values: Mapping[str, Any]) -> dict[str, Any]:
    """Those that a number or a word can state, materials by their names."""
    named = {name: getattr(value, "name", value) for name, value in values.items()}
    return {name: value for name, value in named.items() if isinstance(value, int | float | str) and value != ""}


def in_words(expression: str) -> str:
    return expression.replace("_", " ").replace("*", "×")


def objective_name(objective: "Objective") -> str:
    """Its expression, unless that is too long for a heading or an axis."""
    text = objective.expression.text
    return in_words(text) if len(text) <= _LONGEST_NAME else UNNAMED


def goal(objective: "Objective") -> str:
    return f"the {'least' if objective.sign > 0 else 'highest'} {objective_name(objective)}"


def percent(share: float) -> str:
    """A signed difference, to no more digits than matter."""
    places = 3 if abs(share) < 1e-3 else 2 if abs(share) < 0.1 else 0
    return f"{round(100 * share, 3) + 0.0:+.{places}f} %"


def counted(counts: Mapping[str, int], form: str) -> str:
    """Solves by model. A search is free to pass a model over."""
    used = ", ".join(form.format(count, model) for model, count in counts.items() if count)
    return used or "none"
