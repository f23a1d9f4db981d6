"""A study of one component."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from emdesign.errors import BuildError, InputError
from emdesign.geometries import Component
from emdesign.materials import Core
from emdesign.operation import duties, metrics
from emdesign.operation.builder import Builder
from emdesign.operation.duties import Operations
from emdesign.operation.field_model import FieldModel
from emdesign.operation.heating import operate
from emdesign.operation.metrics import Metric
from emdesign.operation.operating_point import OperatingPoint
from emdesign.operation.operation import Operation
from emdesign.operation.tolerances import KEYS, WORST, CoreTolerances, Corners, worst_cases
from emdesign.optimize.problem import Estimator
from emdesign.solvers import Response, registry
from emdesign.study.document import Document
from emdesign.study.parameters import Values
from emdesign.study.settings import Band
from emdesign.study.subject import Evaluation, Level, Metrics, ModelOutput, Subject

SLOW = 0.5  # nominal seconds, from which a model's metrics that take many solves are computed only on request
_OF_METER = ("impedance", "quality", "terminal_inductance")

_HOT_SPOTS = ("hot_spot_temperature", "winding_temperature", "core_temperature")
# The worst cases that are printed unasked, in a study that states a tolerance.
_UNDER_TOLERANCES = ("inductance", "common_mode_inductance", "loss", "saturation_current", "hot_spot_temperature")


def check_saturation_known(space: Any, keys: Collection[str]) -> None:
    """Of each core that these keys may hold. One with a measured μ(f) is real, and a bare `mu_r` is an ideal one."""
    for key in keys:
        for core in space.axes[key].options if key in space.axes else [space.fixed.get(key)]:
            if isinstance(core, Core) and core.dispersion and core.magnetisation is None:
                raise InputError(
                    f"[optimize] uses saturation_current, but nothing says where the core {core.name} saturates. "
                    'Give the core its saturation_flux_density, such as "380 mT", or a base from the catalogue.'
                )


class FieldLevel(Level):
    def __init__(self, builder: Builder, model: FieldModel) -> None:
        if builder.calibration is not None:
            model = replace(model, stray=builder.calibration.stray(model))
        self.builder, self.model = builder, model
        self.name, self.seconds, self.isolated = model.name, model.seconds, model.solver.isolated

    def identity(self, values: Values) -> str:
        component, points = self.builder.component(values), self._points(values)
        tolerances = self.builder.tolerances(values)
        stated = " ".join(map(repr, points))
        if tolerances != CoreTolerances():
            stated += repr(tolerances)
        return f"{self.name} {self.model.solver.version} {metrics.VERSION} {component!r} {stated} {self.model.stray}"

    def _points(self, values: Values) -> list[OperatingPoint]:
        return [self.builder.point(values, index) for index in range(len(self.builder.points))]

    def corners(self, values: Values) -> Corners:
        component, tolerances = self.builder.component(values), self.builder.tolerances(values)
        nominal = Operations([operate(component, point, self.model) for point in self._points(values)])
        return Corners(nominal, component, tolerances, partial(operate, model=self.model))

    def operation(self, values: Values) -> Operation:
        """At the operating point with the most loss."""
        return self.corners(values).nominal.hardest

    def solve(self, values: Values, wanted: Collection[str]) -> ModelOutput:
        found = self.corners(values)
        cheap = [name for name, each in found.nominal.known.items() if not each.costly]
        results = {name: found.nominal.value(name) for name in cheap}
        results |= {name: found.value(name) for name in wanted if name not in results and name in found.known}
        if missing := [name for name in wanted if name not in results]:
            raise InputError(f"{self.name} has no {missing[0]} for this design.")
        return ModelOutput(results, tuple(found.nominal.warnings))


@dataclass
class ComponentEvaluation(Evaluation):
    """The evaluation of a wound component. With several operating points, its fields are those with the most loss."""

    operation: Operation = field(repr=False)
    corners: Corners = field(repr=False)

    def extremes(self, metric: str) -> tuple[Any, Any]:
        """The least and the most that a metric comes to within the tolerances, in its SI unit."""
        return self.corners.extremes(metric)

    @property
    def model(self) -> str:
        """The name of the model that was used. It is a better one than was asked for, where saturation needs that."""
        return self.operation.model.name

    @property
    def component(self) -> Component:
        """The geometry and materials that were solved."""
        return self.operation.component

    @property
    def response(self) -> Response:
        """The windings' impedance matrix, and the fields."""
        return self.operation.response


class ComponentSubject(Subject):
    def __init__(self, document: Document, folder: Path, band: Band) -> None:
        super().__init__(document, folder, band)
        self.builder = Builder(document["component"], document.get("operating_point", {}), folder)
        if "calibration" in document:
            self.builder.calibrate(document["calibration"])
        self.calibration = self.builder.calibration
        self.parameters, self.given = self.builder.parameters, self.builder.given
        self.default_model = registry.default_model(self.builder.typical)
        self.models = tuple(registry.solvers_for(self.builder.typical))
        self.default_levels = ("analytic", self.default_model) if "analytic" in self.models else (self.default_model,)

    def metrics(self, values: Values) -> dict[str, str]:
        return {name: each.unit for name, each in self.traits(values).items()}

    def traits(self, values: Values) -> dict[str, Metric]:
        role = self.builder.role(values)
        return duties.numbered(role, len(self.builder.points)) | worst_cases(role)

    def limits(self, written: str, values: Values, varied: Collection[str]) -> list[str]:
        if len(self.builder.points) == 1:
            return [written]
        own = [{name: point[name] for name in point if name not in varied} for point in self.builder.points]
        return duties.at_each_point(written, metrics.metrics_of(self.builder.role(values)), own, self.parameters)

    def check_limit(self, smaller: str, larger: str) -> None:
        """A worst case is one end of a metric's range, and says nothing of the other."""
        for side, wrong_end, limit in ((smaller, "least", "an upper"), (larger, "most", "a lower")):
            written = side.strip().casefold()
            name = written.removeprefix(WORST)
            if name != written and name in self._possible and self._possible[name].worst == wrong_end:
                raise InputError(
                    f"{side} is the {wrong_end} {name} within the tolerances, so {limit} limit on it would let the "
                    f"other end through. Put that limit on {name}, with room for the tolerances."
                )

    def implied(self, values: Values) -> dict[str, Any]:
        point = self.builder.point(values)
        implied: dict[str, Any] = {"temperature": point.ambient}
        if len(self.builder.points) > 1:
            indices = range(1, len(self.builder.points))
            return {"the list of operating points": (point, *(self.builder.point(values, k) for k in indices))}
        with suppress(BuildError):  # A capture that does not repeat is still itself.
            implied |= {"current_rms": point.amplitude, "current_peak_to_peak": None, "dc_bias": point.bias}
        return implied

    def level(self, name: str) -> FieldLevel:
        return FieldLevel(self.builder, FieldModel.named(name, self.builder.typical))

    @cached_property
    def _possible(self) -> dict[str, Metric]:
        """The metrics of any component, and of the windings that this one names."""
        return metrics.METRICS | metrics.of_windings(self.builder.named_windings)

    def costly(self, level: Level) -> dict[str, bool]:
        if not isinstance(level, FieldLevel):
            return {}
        names = [name for name, metric in self._possible.items() if metric.costly]
        costly = {name: level.seconds < SLOW or name.endswith(_OF_METER) for name in names}
        if not any("ambient_temperature" in keys for keys in (self.given, *self.builder.points)):
            costly |= dict.fromkeys(_HOT_SPOTS, False)
            # The field needs a mesh, and models that need none must work where gmsh cannot be installed.
            costly["temperature_rise"] &= level.model.family == "analytic" or find_spec("gmsh") is not None
        else:
            costly |= dict.fromkeys(("temperature_rise", *_HOT_SPOTS), True)
        costly |= {duties.name_at(name, k): False for name in costly for k in range(len(self.builder.points))}
        shown = _UNDER_TOLERANCES if level.seconds < SLOW and any(key in self.given for key in KEYS) else ()
        return costly | {WORST + name: name in shown for name in self._possible}

    def complete(self, given: Collection[str]) -> None:
        self.builder.complete(given)

    def check_goals(self, wanted: Collection[str], level: Level, space: Any) -> None:
        if isinstance(level, FieldLevel) and any("saturation_current" in name for name in wanted):
            check_saturation_known(space, self.parameters)

    def check(self, values: Values) -> None:
        self.builder.component(values)
        for index in range(len(self.builder.points)):
            _ = self.builder.point(values, index).circuit

    def margins(self, values: Values) -> dict[str, float]:
        return self.builder.margins(values)

    def estimator(self, wanted: tuple[str, ...], space: Any) -> Estimator | None:
        if not {"shape", "core"} & set(space.axes):
            return None
        from emdesign.operation.sizing.estimator import HandFormulas

        formulas = HandFormulas(self.builder, space, wanted)
        return formulas if formulas.apply else None

    def evaluate(self, values: Values, level: Level) -> Evaluation:
        if not isinstance(level, FieldLevel):
            self.check(values)
            return super().evaluate(values, level)
        found = level.corners(values)
        lazy = Metrics(found.known, found.value, costly=[name for name, each in found.known.items() if each.costly])
        return ComponentEvaluation(self, values, level, lazy, found.nominal.warnings, found.nominal.hardest, found)

    def design(self, values: Values, level: Level) -> Any:
        """The component as a circuit, with a port on each end of a winding."""
        from emdesign.operation.circuit_export import Design

        if not isinstance(level, FieldLevel):
            raise InputError(f"{level.name} gives no S-parameters. Choose a built-in model.")
        return Design.of_component(level.operation(values), self.band)

    def network(self, values: Values, level: Level) -> Any:
        return self.design(values, level).network()

    def exporters(self) -> dict[str, Callable[[Values, Any, Path, str], None]]:
        from emdesign.operation.export import exporters

        return exporters(self)
