"""One rung of the hierarchy for all of a filter's modelled parts, each with the currents that the netlist gives it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

import numpy as np

from emdesign.arrays import Array
from emdesign.filters.board import CORRECTION
from emdesign.filters.loads import line_shares, load_currents
from emdesign.filters.metrics import FilterMetrics
from emdesign.filters.switching import ModalRipple, QuickPart, at_crest, ripples_of
from emdesign.geometries import Component
from emdesign.operation import metrics
from emdesign.operation.currents import AlternatingCurrent, WindingCurrents
from emdesign.operation.field_model import FieldModel
from emdesign.operation.heating import operate
from emdesign.operation.operating_point import OperatingPoint
from emdesign.operation.operation import Operation
from emdesign.operation.subject import FieldLevel
from emdesign.processes import require_worker
from emdesign.solvers import Resolution
from emdesign.solvers.layout import VERSION as LAYOUT_VERSION
from emdesign.study.parameters import Values
from emdesign.study.subject import Level, ModelOutput

DEFAULT = "default"  # the model that stands for each part's own default
# Raise it when a stored behaviour changes its meaning.
VERSION = 2
CHECK = "fe3d"  # the model that checks a layout unless another is named
CHECKING = {CHECK: 1.5, "ngsolve": 30.0}  # the models that solve a layout, and the nominal seconds that it takes
_RESOLUTIONS: tuple[Resolution, ...] = get_args(Resolution)
_KEPT = 3  # one design on each model of a hierarchy
_latest: dict[str, dict[str, Operation]] = {}  # by the identity of the parts' solves


@dataclass(frozen=True)
class PartInCircuit:
    """A modelled part, with all that its solve hangs on of the circuit round it."""

    component: Component
    point: OperatingPoint
    shares: Array | None  # (W, lines): of each line's current
    ripples: tuple[ModalRipple, ...] = ()

    @property
    def identity(self) -> str:
        return f"{None if self.shares is None else self.shares.tolist()} {self.ripples}"

    @cached_property
    def rewired(self) -> WindingCurrents | None:
        return None if self.shares is None else load_currents(self.shares, self.point, self.component.role)

    @property
    def load(self) -> WindingCurrents:
        return self.rewired or self.point.currents(self.component.role)

    def operation(self, model: FieldModel) -> Operation:
        """A choke's operation is at its load's crest by itself, but an inductor's would take the mean of its cycle."""
        component, point = self.component, self.point
        if point.converter:
            plain = operate(component, point, model)
            crest = plain.winding_currents.peak_current * component.role.load.real
            idle = AlternatingCurrent(component.role.load, 0.0, crest)
            currents = replace(plain.winding_currents, ripple=plain.winding_currents.ripple_current)
            return Operation(
                plain.component, point, model, replace(currents, alternating=(idle, *currents.alternating))
            )
        saturates = any(core.material.magnetisation for core in component.assembly.cores)
        if self.ripples or (saturates and component.role.common_load is None):
            point, currents = at_crest(component, point, self.load, self.ripples)
            return operate(component, point, model, currents)
        return operate(component, point, model, self.rewired)


class FilterLevel(Level):
    """A part that has no model of this name is solved on its default one.

    A layout is no part of a solve, since the quick model couples the parts afterwards. Only the models that solve
    whole assemblies in three dimensions take it in, and give what they find beyond the quick model.
    """

    def __init__(self, name: str, figures: FilterMetrics) -> None:
        parts, self.netlist, self.stresses = figures.parts, figures.netlist, figures.stresses
        self.parts, self.nodes, self.tolerance, self.spread = parts, figures.nodes, figures.permeability, figures.spread
        self.layout = figures.layout
        family, *suffixes = (word.strip().casefold() for word in name.split(":"))
        self.checks = family in CHECKING and bool(self.layout.wound) and self.layout.couples
        self._family = family
        self._resolution: Resolution = next((each for each in _RESOLUTIONS if each in suffixes), "normal")
        offering = [part for part in parts if family in part.subject.models]
        if not offering and family != DEFAULT and not (self.checks and {*suffixes} <= {*_RESOLUTIONS}):
            offering = parts  # They will say what is wrong with the name.
        self.levels: dict[str, FieldLevel] = {
            part.name: part.subject.level(name if part in offering else part.subject.default_model) for part in parts
        }
        self.name = self.levels[offering[0].name].name if offering else DEFAULT if parts else "circuit"
        self.seconds = sum(level.seconds for level in self.levels.values()) + 2e-3 * len(parts) + 1e-5
        self.isolated = self.checks or any(level.isolated for level in self.levels.values())
        if self.checks:
            self.name = self.name if offering else ":".join([family, *suffixes])
            self.seconds += CHECKING[family]

    def identity(self, values: Values) -> str:
        if not self.checks:
            return self._of_parts(values) + f" on a board {LAYOUT_VERSION}" * bool(self.layout)
        mounting, poses = self.layout.of_design(values)
        board = mounting.assembly(poses, range(len(poses)))
        return f"{self._of_parts(values)} {LAYOUT_VERSION} {board!r} {mounting.placed} {mounting.plane}"

    def _of_parts(self, values: Values) -> str:
        placed = self._in_circuit(values)
        parts = [(p.stored, self.levels[p.name].identity(p.own(values)), placed[p.name].identity) for p in self.parts]
        return f"filter {VERSION} {self.name} {parts} {self.nodes.tolist()} {self.tolerance}"

    def operations(self, values: Values) -> dict[str, Operation]:
        """With a layout the latest are kept, so that moving a part solves nothing anew."""
        if not self.layout:
            return self._operated(values)
        if (key := self._of_parts(values)) not in _latest:
            _latest[key] = self._operated(values)
            if len(_latest) > _KEPT:
                del _latest[next(iter(_latest))]
        return _latest[key]

    def _operated(self, values: Values) -> dict[str, Operation]:
        return {name: part.operation(self.levels[name].model) for name, part in self._in_circuit(values).items()}

    def _in_circuit(self, values: Values) -> dict[str, PartInCircuit]:
        if not self.parts:
            return {}
        components = {part.name: part.subject.builder.component(part.own(values)) for part in self.parts}
        points = {part.name: part.subject.builder.point(part.own(values)) for part in self.parts}
        netlist, own = self.netlist.chosen(values)
        shares = line_shares(netlist, own, components)
        placed = {name: PartInCircuit(components[name], points[name], shares.get(name)) for name in components}
        if self.stresses is None or any(point.converter for point in points.values()):
            return placed
        quick = {p.name: QuickPart(components[p.name], p.quickest, placed[p.name].load) for p in self.parts}
        ripples = ripples_of(netlist, own, quick, self.stresses)
        return {name: replace(part, ripples=ripples[name]) for name, part in placed.items()}

    def solve(self, values: Values, wanted: Collection[str]) -> ModelOutput:
        return self.solved(values, wanted, self.operations(values))

    def solved(self, values: Values, wanted: Collection[str], operations: Mapping[str, Operation]) -> ModelOutput:
        """The metrics under tolerances are only noted as wanted: they depend on the circuit too."""
        results: dict[str, object] = {name: None for name in wanted if name in self.spread}
        tolerance = self.tolerance if results else 0.0
        for part in self.parts:
            at, known = operations[part.name], part.metrics(values)
            results |= {
                name: metrics.value(each, at) for name, each in known.items() if not each.costly or name in wanted
            }
            results[part.stored] = part.vectors(at, self.nodes, tolerance) if len(self.nodes) else np.empty((1, 0))
            if part.name in self.layout.wound.values():
                results[part.stored_share] = np.array([part.permeability_share(at)])
        if self.checks:
            require_worker()
            mounting, poses = self.layout.of_design(values)
            results[CORRECTION] = mounting.correction(self._family, self._resolution, poses)
        elif self.layout.wound and self._family != "analytic":
            results[CORRECTION] = np.zeros((self.layout.windings,) * 2)
        return ModelOutput(results, tuple(warnings_of(operations)))

    def covers(self, solved: ModelOutput, wanted: Collection[str]) -> bool:
        costly = {part.metric_key(name) for part in self.parts for name in metrics.COSTLY}
        return all(name in solved.results for name in wanted if name in costly or name in self.spread)


def warnings_of(operations: Mapping[str, Operation]) -> list[str]:
    named = len(operations) > 1
    return [f"{name}: {text}" if named else text for name, at in operations.items() for text in at.warnings]
