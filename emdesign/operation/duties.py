"""Several operating points of one part: how a study lists them, and the worst of their metrics."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from emdesign.errors import InputError
from emdesign.geometries.roles import Role
from emdesign.operation import metrics
from emdesign.operation.metrics import Metric
from emdesign.operation.operation import Operation
from emdesign.study.parameters import Parameter, Values

MOST_POINTS = 64
_NUMBERED = re.compile(r".+_at_(\d+)")
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")


def listed_points(written: Values, read: Callable[[Values], dict[str, Any]]) -> tuple[Values, list[Values]]:
    """The keys that all points share, and each point's own. One point has none of its own.

    Args:
        written: [operating_point]. Its `points` are the tables of [[operating_point]], and a list stands for each
            of its values, in every combination.
        read: Gives the values of one table.
    """
    shared = {key: value for key, value in written.items() if key.casefold() != "points"}
    tables: Any = next((value for key, value in written.items() if key.casefold() == "points"), [{}])
    if not (isinstance(tables, list) and tables and all(isinstance(table, Mapping) for table in tables)):
        raise InputError("write each operating point as a table, under [[operating_point]].")
    expanded: list[dict[str, Any]] = []
    for table in tables:
        # What is set for all points replaces each one's own.
        replaced = {key.casefold() for key in shared}
        merged = {key: each for key, each in table.items() if key.casefold() not in replaced} | shared
        choices = [each if isinstance(each, list) and each else [each] for each in merged.values()]
        if len(expanded) + math.prod(map(len, choices)) > MOST_POINTS:
            raise InputError(f"the operating points number more than the limit of {MOST_POINTS}.")
        expanded += [dict(zip(merged, values, strict=True)) for values in product(*choices)]
    alike = {key: each for key, each in expanded[0].items() if all(other.get(key) == each for other in expanded)}
    own = [{key: table[key] for key in table if key not in alike} for table in expanded]
    return read(alike), [read(table) for table in own]


def name_at(metric: str, index: int) -> str:
    """What a metric is called at one point of several: `loss_at_2` at the index 1."""
    return f"{metric}_at_{index + 1}"


@cache
def numbered(role: Role, count: int) -> dict[str, Metric]:
    """The role's metrics and, with several points, those at each of them."""
    known = metrics.metrics_of(role)
    indices = range(count if count > 1 else 0)
    return known | {name_at(name, index): each for index in indices for name, each in known.items() if each.worst}


class Operations:
    """One part at each of its operating points. A metric without a point's number is the worst of them."""

    def __init__(self, operations: list[Operation]) -> None:
        self.each = operations
        self.known = numbered(operations[0].role, len(operations))
        self.warnings = operations[0].warnings
        for other in operations[1:]:
            operations[0].warn(*other.warnings)
            other.warnings = self.warnings

    @property
    def hardest(self) -> Operation:
        """The one with the most loss."""
        if len(self.each) == 1:
            return self.each[0]
        return max(self.each, key=lambda at: (at.winding_loss + at.core_loss).max())

    def value(self, name: str) -> Any:
        metric = self.known[name]
        if len(self.each) == 1 or metric.worst is None:
            return metrics.value(metric, self.each[0])
        if match := _NUMBERED.fullmatch(name):
            return metrics.value(metric, self.each[int(match[1]) - 1])
        return worst_of(metric, self.each)


def worst_of(metric: Metric, operations: list[Operation]) -> Any:
    """Where a metric has no value, it lies beyond any."""
    values = [value for value in (metrics.value(metric, at) for at in operations) if value is not None]
    if not values or (metric.worst == "most" and len(values) < len(operations)):
        return None
    worst = (np.max if metric.worst == "most" else np.min)(values, axis=0)
    return worst if worst.ndim else float(worst)


def at_each_point(
    limit: str, known: Mapping[str, Metric], points: Iterable[Values], parameters: Mapping[str, Parameter]
) -> list[str]:
    """A constraint once for each point, with that point's metrics and its own figures."""
    points = list(points)
    figures = {name: parameters[name] for point in points for name in point if parameters[name].numeric}

    def at(index: int, point: Values) -> str:
        def renamed(match: re.Match[str]) -> str:
            name = match[0].casefold()
            if name in known and known[name].worst:
                return name_at(name, index)
            if name in figures and isinstance(value := point.get(name, figures[name].default), float):
                return f"({value:.12g} {figures[name].unit})"
            return match[0]

        return _NAME.sub(renamed, limit)

    return list(dict.fromkeys(at(index, point) for index, point in enumerate(points)))
