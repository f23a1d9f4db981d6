"""What the spread of permeability, gap, temperature and load does to a component.

Permeability and gap act through one figure, the reluctance of the magnetic path. So they deviate together, the high
permeability with the short gap, and three ranges are left. Their corners are at most eight, and serve every metric.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from typing import Annotated, Any

from emdesign.errors import BuildError, InputError, SolveError
from emdesign.geometries import Component
from emdesign.geometries.roles import Role
from emdesign.keys.key import Within
from emdesign.materials import Core
from emdesign.operation import metrics
from emdesign.operation.duties import Operations, worst_of
from emdesign.operation.metrics import Metric
from emdesign.operation.operating_point import OperatingPoint
from emdesign.operation.operation import Operation
from emdesign.study.parameters import Parameter, parameters_of
from emdesign.units import Length

WORST = "worst_case_"
KEYS = ("permeability_tolerance", "gap_tolerance", "temperature_tolerance", "load_tolerance")
# Of the gap. Gapped cores are ground to an A_L, commonly within ±3 % (Magnetics, "Gapped Cores").
USUAL_GAP_TOLERANCE = 0.03


@dataclass(frozen=True)
class CoreTolerances:
    """Further keys of [component], each ±. By default they are the material's `spread`, and 3 % of the gap."""

    permeability_tolerance: Annotated[float, Within(0, 0.99)] | None = None
    gap_tolerance: Annotated[Length, Within(0, 1)] | None = None

    @classmethod
    def parameters(cls, kind: type[Component]) -> dict[str, Parameter]:
        """Those that a kind of component can have."""
        has_gap = "gap" in parameters_of(kind)
        return {name: each for name, each in parameters_of(cls).items() if has_gap or name != "gap_tolerance"}

    def deviated(self, component: Component, way: int) -> Component:
        """With the most inductance for `way` = 1, and the least for −1."""
        if hasattr(component, "gap"):
            # A set that is gapped by its spacer alone has the tolerance in that.
            key = "spacer" if getattr(component, "spacer", 0.0) and not component.gap else "gap"
            length = getattr(component, key)
            tolerance = USUAL_GAP_TOLERANCE * length if self.gap_tolerance is None else self.gap_tolerance
            component = replace(component, **{key: max(length - way * tolerance, 0.0)})
        return with_deviated_permeability(component, way, self.permeability_tolerance)


def with_deviated_permeability(component: Component, way: int, tolerance: float | None) -> Component:
    """At the upper end for `way` = 1, and the lower for −1. Without a `tolerance`, each core has its own spread."""

    def deviated(core: Core) -> Core:
        share = core.spread if tolerance is None else tolerance
        return core.scaled(1 + way * share) if share else core

    return component.with_materials(core=deviated)


@cache
def worst_cases(role: Role) -> dict[str, Metric]:
    """One for each of the role's metrics that tolerances can move."""
    return {WORST + name: replace(each, costly=True) for name, each in metrics.metrics_of(role).items() if each.worst}


class Corners:
    """A design at the ends of its tolerances, at all its operating points. They are solved when first read.

    Args:
        nominal: The design as it is written, solved.
        component: The same, with its materials as the study gives them.
        tolerances: Of its cores. Those of temperature and load come with each operating point.
        operate: Solves a component at a point.
    """

    def __init__(
        self,
        nominal: Operations,
        component: Component,
        tolerances: CoreTolerances,
        operate: Callable[[Component, OperatingPoint], Operation],
    ) -> None:
        self.nominal, self.component, self.tolerances, self._operate = nominal, component, tolerances, operate

    @cached_property
    def known(self) -> dict[str, Metric]:
        return self.nominal.known | worst_cases(self.component.role)

    @cached_property
    def operations(self) -> list[Operation]:
        """The nominal ones first."""
        found = list(self.nominal.each)
        for component, point in self._cases():
            try:
                corner = self._operate(component, point)
            except (BuildError, SolveError) as error:
                raise type(error)(f"at an end of the tolerances, {error}") from None
            found[0].warn(*(f"At an end of the tolerances: {each}" for each in self._new(corner.warnings)))
            found.append(corner)
        return found

    def _new(self, warnings: list[str]) -> list[str]:
        return [each for each in warnings if each not in self.nominal.warnings]

    def _cases(self) -> Iterator[tuple[Component, OperatingPoint]]:
        low, high = (self.tolerances.deviated(self.component, way) for way in (-1, 1))
        components = [low] if low == high else [low, high]
        for at in self.nominal.each:
            points = at.point.corners()
            if len(components) * len(points) > 1:
                yield from product(components, points)

    def value(self, name: str) -> Any:
        """Of a nominal metric, or of a worst case."""
        if not name.startswith(WORST):
            return self.nominal.value(name)
        return worst_of(self.known[name], self.operations)

    def extremes(self, name: str) -> tuple[Any, Any]:
        """The least and the most that a metric comes to, or None twice if it has no value anywhere."""
        if name not in self.nominal.known or WORST + name not in self.known:
            raise InputError(f"{name} is no metric that tolerances move.")
        least, most = (worst_of(replace(self.known[name], worst=end), self.operations) for end in ("least", "most"))
        return least, most
